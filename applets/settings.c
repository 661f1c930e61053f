#include "applets/settings.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/session/text_file.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define SETTINGS_VERSION 1
#define AT(member) offsetof(struct settings, recording.member)

const struct option settings_options[] = {
	OPTIONS_OF(recording_options, struct settings, recording),
	OPTION_IF(FEATURE_ROTATE, DURATION, 0, "rotate", struct settings, rotate_ns, "DURATION",
		  "begin a new profile this often"),
	OPTION_IF(FEATURE_ROTATE, COUNT, 0, "keep", struct settings, keep, "N",
		  "old profiles to keep (default 24)"),
	OPTIONS_END,
};

const struct option session_options[] = {
	{ .type = OPTION_TEXT,
	  .is_listed = true,
	  .words = "session-dir\0DIR\0" OPTION_HELP("where the session is kept") },
	OPTIONS_END,
};

static const void *field_of(const struct settings *settings, const struct option_walk *walk)
{
	return (const char *)settings + walk->offset;
}

/* A new target replaces the whole of the old one, and so does a new way to set the rate. */
static bool is_overridden(const struct settings *given, const struct option_walk *walk)
{
	const struct recording *recording = &given->recording;
	const struct target_request *target = &recording->target;
	size_t at = walk->offset;

	if (at == AT(target.system) || at == AT(target.processes) || at == AT(target.threads) ||
	    at == AT(target.cpus) || at == AT(target.app) || at == AT(target.wait) ||
	    at == AT(target.follow_names))
		return target->system || target->processes.len || target->threads.len ||
		       target->cpus || target->app;
	if (at == AT(rate_hz) || at == AT(period) || at == AT(interval))
		return recording->rate_hz || recording->period || recording->interval ||
		       (at == AT(interval) && recording->fixed_period);
	return option_is_set(walk, given) || (at == AT(fixed_period) && recording->interval);
}

static int take_pair(struct settings *settings, const struct settings *given,
		     const struct pair_walk *pair, struct err *err)
{
	struct option_walk walk = { .next = settings_options };
	const char *value = pair->value;
	u64 version;

	if (names_equal(pair->name, "version"))
		return parse_u64(value, &version) && version == SETTINGS_VERSION
			       ? 0
			       : err_set(err, "the file has version %s, which needs a newer opbox",
					 value);
	do {
		if (!option_next(&walk))
			return err_set(err, "'%s' is no setting", pair->name);
	} while (!names_equal(walk.name, pair->name + strspn(pair->name, "-")));
	if (is_overridden(given, &walk))
		return 0;
	if (walk.row->type == OPTION_FLAG && *value && !names_include("yes,true,on,1", value)) {
		*((bool *)settings + walk.offset) = false; /* the last line wins */
		return names_include("no,false,off,0", value)
			       ? 0
			       : err_set(err, "%s takes yes or no", walk.name);
	}
	if (walk.row->type != OPTION_FLAG && !*value)
		return err_set(err, "%s needs a value", walk.name);
	return option_set(&walk, settings, value, err);
}

int settings_parse(struct settings *settings, char *text, struct err *err)
{
	const struct settings given = *settings;
	struct pair_walk pair = { .rest = text };

	while (pair_next(&pair))
		if (take_pair(settings, &given, &pair, err))
			return err_set(err, "line %u: %s", pair.line, err->text);
	return 0;
}

int settings_load(struct settings *settings, const struct session *session, char **text,
		  struct err *err)
{
	*text = text_file_read(session, SETTINGS_FILE, err);
	if (!*text)
		return -1;
	if (!settings_parse(settings, *text, err))
		return 0;
	return err_set(err, "%s/" SETTINGS_FILE ", %s; mend it, or run 'opbox setup --reset'",
		       session->path, err->text);
}

bool settings_file_is_foreign(const struct session *session)
{
	struct settings trial = { 0 };
	struct err err;
	char *text = text_file_read(session, SETTINGS_FILE, &err);
	struct pair_walk pair = { .rest = text };
	bool foreign = text ? *text : !err.code;

	/* One setting that opbox knows is enough, as a mistake in another is what --reset is for. */
	while (text && foreign && pair_next(&pair))
		foreign = take_pair(&trial, &(struct settings){ 0 }, &pair, &err);
	options_free(settings_options, &trial);
	sys_free(text);
	return foreign;
}

int settings_check(const struct settings *settings, struct err *err)
{
	if (!ENABLED(FEATURE_ROTATE))
		return settings->rotate_ns || settings->keep
			       ? err_lacks(err, "--rotate", "FEATURE_ROTATE")
			       : 0;
	if (!settings->rotate_ns)
		return settings->keep ? err_usage(err, "--keep is for a series; add --rotate") : 0;
	if (settings->rotate_ns < SECOND || settings->rotate_ns > INT64_MAX ||
	    settings->keep > MAX_KEEP)
		return err_usage(err, "give --rotate at least 1 second, and --keep at most %d",
				 MAX_KEEP);
	return 0;
}

static void format_number(char *text, size_t size, u8 type, u64 number)
{
	const char *unit = "";

	if (type == OPTION_DURATION) {
		unit = number % SECOND ? number % MILLISECOND ? "ns" : "ms" : "s";
		number /= *unit == 's' ? SECOND : *unit == 'm' ? MILLISECOND : 1;
	} else if (type == OPTION_SIZE && number % 1024 == 0) {
		unit = number % (1 << 20) ? "K" : "M";
		number >>= *unit == 'K' ? 10 : 20;
	}
	text_format(text, size, "%llu%s", number, unit);
}

static bool add_pair(char *text, size_t size, bool as_file, const char *name, const char *value)
{
	const char *quote;

	if (!value)
		return text_append(text, size, as_file ? "%s=yes\n" : " --%s", name);
	quote = pair_quote(value);
	return quote && text_append(text, size, as_file ? "%s=%s%s%s\n" : " --%s %s%s%s", name,
				    quote, value, quote);
}

bool settings_format(const struct settings *settings, bool as_file, char *text, size_t size)
{
	struct option_walk walk = { .next = settings_options };
	bool fits = text_copy(text, size, as_file ? "version=" TEXT_OF(SETTINGS_VERSION) "\n" : "");

	while (option_next(&walk)) {
		const void *field = field_of(settings, &walk);
		const char *value = NULL;
		char number[32];

		if (walk.row->is_second_name || !option_is_set(&walk, settings))
			continue;
		if (walk.row->type == OPTION_LIST) {
			vec_each((const word_list *)field, word)
				fits &= add_pair(text, size, as_file, walk.name, *word);
			continue;
		}
		if (walk.row->type == OPTION_TEXT) {
			value = *(const char *const *)field;
		} else if (walk.row->type != OPTION_FLAG) {
			format_number(number, sizeof(number), walk.row->type, *(const u64 *)field);
			value = number;
		}
		fits &= add_pair(text, size, as_file, walk.name, value);
	}
	return fits;
}

int settings_save(const struct settings *settings, const struct session *session, struct err *err)
{
	char text[MAX_SETTINGS_BYTES];

	if (!settings_format(settings, true, text, sizeof(text)))
		return err_usage(err, "these settings cannot be saved; keep them under 16 KiB, "
				      "with no line break and only one kind of quote in a value");
	return text_file_write(session, SETTINGS_FILE, text, err);
}
