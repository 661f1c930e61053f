//kconfig: config APPLET_STATUS
//kconfig:	bool "status: the collector's state and health"
//kconfig:	default y
//kconfig: config FEATURE_STATUS_DATE
//kconfig:	bool "status: the local date and time at which a collector ended"
//kconfig:	depends on APPLET_STATUS
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, status says how long ago that was, and needs no time zones.
#include "applets/app.h"
#include "applets/steering.h"
#include "core/base/calendar.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define VALUE_COLUMN 11

struct status_request {
	const char *format, *session_dir;
};

struct status {
	struct session session;
	struct session_state state;
	char saved[sizeof(((struct err *)0)->text) + 1]; /* after a space, or "" */
};

static void describe_saved(struct status *status)
{
	struct settings settings = { 0 };
	struct err err;
	char *text;

	if (settings_load(&settings, &status->session, &text, &err))
		TEXT_FORMAT(status->saved, " %s", err.text);
	else
		settings_format(&settings, false, status->saved, sizeof(status->saved));
	options_free(settings_options, &settings);
	sys_free(text);
}

static void write_row(const char *label, const char *value)
{
	if (!*value)
		return;
	out_printf(&standard_output, "%-*s", VALUE_COLUMN, label);
	out_wrapped(&standard_output, value, VALUE_COLUMN, VALUE_COLUMN);
}

struct ending {
	const char *code, *words;
};

/* Why the sampling ended; NULL while it goes on, and where the profile does not tell. */
static const struct ending *ending_of(const struct session_state *state)
{
	static const struct ending endings[] = {
		[END_UNKNOWN] = { "killed", "it was killed or lost power, after its last write" },
		[END_TARGET] = { "target", "its target ended" },
		[END_DURATION] = { "duration", "its duration was over" },
		[END_SIGNAL] = { "stop", "it was stopped, by 'opbox stop' or a signal" },
		[END_SIZE] = { "size-limit", "the profile reached its size limit" },
		[END_FAILURE] = { "failure", "it failed" },
	};
	u8 end = state->reply.run.ended_by;

	if (!state->has_profile || (state->pid && !state->holding) || end >= ARRAY_LEN(endings) ||
	    (end == END_UNKNOWN && !finding_of(&state->findings, FINDING_UNCLEAN_STOP)))
		return NULL;
	return &endings[end];
}

static u64 seconds_since(u64 moment)
{
	u64 now = sys_clock(CLOCK_REALTIME);

	return (now - MIN(moment, now)) / SECOND;
}

static void write_ending(const struct session_state *state)
{
	const struct ending *ending = ending_of(state);
	const struct profile_run *run = &state->reply.run;
	char text[192], when[CALENDAR_BYTES];

	if (!state->has_profile || (state->pid && !state->holding))
		return;
	if (ENABLED(FEATURE_STATUS_DATE))
		calendar_format(when, profile_run_end_ns(run));
	else
		TEXT_FORMAT(when, "%llu s ago", seconds_since(profile_run_end_ns(run)));
	TEXT_FORMAT(text, "%s%s%s", when, ending ? ": " : "", ending ? ending->words : "");
	if (run->command_end == COMMAND_EXITED || run->command_end == COMMAND_SIGNALLED)
		TEXT_APPEND(text, " (%s %u)",
			    run->command_end == COMMAND_EXITED ? "status" : "signal",
			    run->command_code);
	write_row("Ended", text);
}

static const char *activity(const struct session_state *state)
{
	if (state->holding)
		return "stopped, but holding samples that the disk has no room for";
	if (!state->answered)
		return "running but not answering";
	if (ENABLED(FEATURE_FOLLOW) && state->reply.waiting)
		return "running, and waiting for its process";
	return state->reply.sampling ? "running" : "paused";
}

static void write_text(const struct status *status)
{
	const struct session_state *state = &status->state;
	const struct control_reply *reply = &state->reply;
	char text[192] = "not running", seconds[DECIMAL_BYTES];

	if (state->pid)
		TEXT_FORMAT(text, "%s, pid %d", activity(state), state->pid);
	write_row("Collector", text);
	write_ending(state);
	write_row("Error", reply->error);
	write_row("Next start", status->saved + (*status->saved != 0));
	write_row("Session", status->session.path);
	if (!state->has_profile)
		return;
	write_row("Settings", reply->run.settings);
	write_row("Event", reply->events);
	TEXT_FORMAT(text, "%llu in %s s%s, %llu lost", reply->samples,
		    text_decimal(seconds, (double)reply->run.duration_ns / SECOND, 1),
		    span_of_figures(&reply->run), reply->run.lost);
	write_row("Samples", text);
	TEXT_FORMAT(text, "%llu of them; %s", reply->unwritten, HOLDING_ADVICE);
	write_row("Unwritten", state->pid && reply->unwritten ? text : "");
	write_row("Verdict", findings_verdict(&state->findings));
	vec_each(&state->findings.list, finding)
		finding_write(finding, &standard_output);
}

static void write_json(const struct status *status)
{
	const struct session_state *state = &status->state;
	const struct ending *ending = ending_of(state);
	struct json json = { .out = &standard_output };

	json_open(&json, NULL, '{');
	json_bool(&json, "running", state->pid != 0);
	if (state->pid)
		json_integer(&json, "pid", state->pid);
	else
		json_text(&json, "pid", NULL);
	json_bool(&json, "answering", state->pid && state->answered);

	json_text(&json, "session", *status->session.path ? status->session.path : NULL);
	json_bool(&json, "holding", state->holding);
	json_text(&json, "ended_by", ending ? ending->code : NULL);
	if (ending)
		json_number(&json, "ended_at",
			    (double)profile_run_end_ns(&state->reply.run) / SECOND, 3);
	else
		json_text(&json, "ended_at", NULL);
	json_text(&json, "error", *state->reply.error ? state->reply.error : NULL);
	json_text(&json, "saved_settings", status->saved + (*status->saved != 0));
	json_text(&json, "settings", state->reply.run.settings);
	json_text(&json, "event", state->has_profile ? state->reply.events : NULL);
	json_number(&json, "seconds", (double)state->reply.run.duration_ns / SECOND, 3);
	json_integer(&json, "samples", (i64)state->reply.samples);
	json_integer(&json, "lost", (i64)state->reply.run.lost);
	json_integer(&json, "unwritten", state->pid ? (i64)state->reply.unwritten : 0);
	findings_write_json(&state->findings, &json);
	json_close(&json, '}');
}

static int gather(struct status *status, const char *session_dir, struct err *err)
{
	if (session_open(&status->session, session_dir, false, err)) {
		*status->session.path = 0;
		return err->code == -ENOENT ? 0 : -1;
	}
	describe_saved(status);
	return session_status(&status->session, SESSION_PROFILE, &status->state, err);
}

static int run_status(void *parsed, char **operands, struct err *err)
{
	const struct status_request *request = parsed;
	struct status status = { 0 };
	bool json;
	int rc;

	(void)operands;
	if (applet_wants_json(request->format, &json, err))
		return -1;
	if (ENABLED(FEATURE_APP) &&
	    (rc = app_steer(request->session_dir,
			    (const char *[]){ "status", json ? "--format=json" : NULL, NULL }, NULL,
			    err)) != APP_IS_LOCAL)
		return rc;
	rc = gather(&status, request->session_dir, err);
	if (!rc)
		(json ? write_json : write_text)(&status);
	findings_free(&status.state.findings);
	session_close(&status.session);
	return rc ? rc : status.state.pid ? EXIT_DONE : EXIT_NOT_RUNNING;
}

static const struct option status_options[] = {
	OPTION(TEXT, 0, "format", struct status_request, format, "FORMAT", "text or json"),
	OPTIONS_OF(session_options, struct status_request, session_dir),
	OPTIONS_END,
};

APPLET(status, .name = "status", .summary = "Show the collector's state and health.",
       .usage = "[OPTIONS]", .example = "opbox status --format json", .options = status_options,
       .request_bytes = sizeof(struct status_request), .run = run_status);
