#include "core/report/ending.h"

#include "core/base/text.h"

static bool has_code(const struct profile_run *run)
{
	return run->command_end == COMMAND_EXITED || run->command_end == COMMAND_SIGNALLED;
}

const char *ending_format(char text[ENDING_BYTES], const struct profile_run *run)
{
	if (!has_code(run))
		return run->command_end == COMMAND_INTERRUPTED ? "was still running"
							       : "ended in an unknown way";
	text_format(text, ENDING_BYTES, "%s %d",
		    run->command_end == COMMAND_EXITED ? "exited with status" : "died of signal",
		    run->command_code);
	return text;
}

void ending_write_json(const struct profile_run *run, const char *key, struct json *json)
{
	if (!run->command_end) {
		json_text(json, key, NULL);
		return;
	}
	json_open(json, key, '{');
	json_bool(json, "ended", has_code(run));
	if (has_code(run))
		json_integer(json, run->command_end == COMMAND_EXITED ? "status" : "signal",
			     run->command_code);
	json_close(json, '}');
}

bool ending_is_failure(const struct profile_run *run)
{
	return has_code(run) && run->command_code;
}

bool endings_differ(const struct profile_run *old, const struct profile_run *new)
{
	/* An older profile does not say, but its command will hardly have failed. */
	if (!old->command_end || !new->command_end)
		return ending_is_failure(new) || ending_is_failure(old);
	return old->command_end != new->command_end ||
	       (has_code(new) && old->command_code != new->command_code);
}
