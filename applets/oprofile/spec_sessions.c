//build: FEATURE_OPROFILE_SPEC

/* Finds the sessions that a specification names, and reads them. */

#include <fnmatch.h>
#include <limits.h>

#include "applets/oprofile/common.h"
#include "applets/oprofile/events.h"
#include "applets/oprofile/spec_terms.h"
#include "core/base/headroom.h"
#include "core/base/text.h"
#include "core/session/session.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

static const char *last_value(const struct op_spec *spec, enum op_tag tag)
{
	const char *last = NULL;

	vec_each(&spec->terms, term)
		if (op_term_value(spec, term, tag))
			last = op_term_value(spec, term, tag);
	return last;
}

/* OProfile keeps a file for each image, under these directories. */
static bool holds_oprofile_samples(const char *session)
{
	char root[PATH_MAX], kernel[PATH_MAX];

	TEXT_FORMAT(root, "%s/{root}", session);
	TEXT_FORMAT(kernel, "%s/{kern}", session);
	return !sys_access(root, F_OK) || !sys_access(kernel, F_OK);
}

/* Copies a word without its backslashes, and returns what follows it. */
static const char *take_word(const char *text, char word[SETTING_BYTES])
{
	for (; *text && *text != ' '; text++) {
		text += *text == '\\' && text[1];
		*word++ = *text;
	}
	*word = 0;
	return text_skip_space(text);
}

bool op_setting(const struct profile_run *run, const char *name, char *value, size_t size)
{
	char word[SETTING_BYTES];

	/* The words after "--" are the command's. */
	for (const char *text = run->settings; *text && !text_after(text, "-- ");) {
		const char *rest;

		text = take_word(text, word);
		rest = text_after(word, name);
		if (rest && (!*rest || *rest == '='))
			return text_copy(value, size, rest + (*rest == '='));
	}
	return false;
}

unsigned op_recorded_separation(const struct profile_run *run)
{
	char list[64] = "kernel";

	op_setting(run, "--separate", list, sizeof(list));
	if (names_include(list, "all"))
		return OP_ALL_SEPARATION;
	return (names_include(list, "lib") ? OP_LIB : 0U) |
	       (names_include(list, "kernel") ? OP_LIB | OP_KERNEL : 0U) |
	       (names_include(list, "thread") ? OP_TID | OP_TGID : 0U) |
	       (names_include(list, "cpu") ? OP_CPU : 0U);
}

static void take_settings(struct op_spec *spec, const struct profile *profile)
{
	spec->backend = op_backend(profile->run.cpu, profile->run.isa);
	*spec->images = *spec->vmlinux = 0;
	op_setting(&profile->run, "--image", spec->images, sizeof(spec->images));
	op_setting(&profile->run, "--vmlinux", spec->vmlinux, sizeof(spec->vmlinux));
	spec->separation = op_recorded_separation(&profile->run);
}

static int read_session(struct op_spec *spec, const char *session, struct report *report,
			struct err *err)
{
	struct profile profile = { 0 };
	char path[PATH_MAX];
	u32 *id;
	int rc;

	TEXT_FORMAT(path, "%s/" OPROFILE_FILE, session);
	if (sys_access(path, F_OK) == -ENOENT) {
		if (holds_oprofile_samples(session))
			return err_set(err,
				       "%s holds OProfile's own sample files, which opbox cannot "
				       "read; use OProfile's opreport, or record again",
				       session);
		return err_set(err,
			       "No sample found: %s holds no profile; record with operf or "
			       "opcontrol, or give --session-dir",
			       session);
	}
	headroom_keep();
	rc = store_read(&profile, path, err);
	if (!rc) {
		take_settings(spec, &profile);
		if (*spec->vmlinux)
			symbolizer_use_vmlinux(report->symbolizer, spec->vmlinux);
		rc = report_add(report, &profile, path, err);
	}
	profile_free(&profile);
	if (rc)
		return -1;
	id = vec_push(&spec->file_ids);
	if (id)
		*id = strings_intern(&spec->strings, path);
	return id && *id != NONE ? 0 : err_memory(err);
}

static int read_named(struct op_spec *spec, const char *samples, const char *name,
		      struct report *report, struct err *err)
{
	char session[PATH_MAX];

	vec_each(&spec->terms, term) {
		const char *pattern = op_term_value(spec, term, TAG_SESSION_EXCLUDE);

		if (pattern && !fnmatch(pattern, name, 0))
			return 0;
	}
	if (*name == '.' || *name == '/')
		TEXT_COPY(session, name);
	else
		TEXT_FORMAT(session, "%s/%s", samples, name);
	return read_session(spec, session, report, err);
}

static int read_side(struct op_spec *spec, struct report *report, struct err *err)
{
	const char *archive = last_value(spec, TAG_ARCHIVE);
	const char *dir = spec->session_dir ? spec->session_dir : op_default_session_dir();
	char samples[PATH_MAX], absolute[PATH_MAX];

	if (archive)
		TEXT_FORMAT(samples, "%s" OPCONTROL_SESSION_DIR "/samples", archive);
	else
		TEXT_FORMAT(samples, "%s/samples", sys_realpath(dir, absolute) ? dir : absolute);
	if (!spec->session_dir && (archive || spec->side == SIDE_NEW))
		applet_say("Using %s/ for samples directory.", samples);
	if (!last_value(spec, TAG_SESSION))
		return read_named(spec, samples, "current", report, err);
	vec_each(&spec->terms, term) {
		const char *name = op_term_value(spec, term, TAG_SESSION);

		if (name && read_named(spec, samples, name, report, err))
			return -1;
	}
	return 0;
}

static bool add_word(word_list *list, const char *word)
{
	const char **slot = vec_push(list);

	if (slot)
		*slot = word;
	return slot;
}

static int add_binary_dir(struct op_spec *spec, const char *option, const char *dir,
			  struct err *err)
{
	int rc = sys_access(dir, F_OK);
	size_t size = strlen(dir) + 1;
	char *copy;

	if (rc)
		return err_sys(err, rc, "use %s%s", option, dir);
	copy = sys_alloc(size);
	if (copy && add_word(&spec->symfs, copy)) {
		text_copy(copy, size, dir);
		return 0;
	}
	sys_free(copy);
	return err_memory(err);
}

static int list_binary_dirs(struct op_spec *spec, struct err *err)
{
	char dir[PATH_MAX];

	vec_each(&spec->terms, term)
		if (term->tag == TAG_ARCHIVE &&
		    add_binary_dir(spec, "archive:", strings_get(&spec->strings, term->value), err))
			return -1;
	/* Scripts list every place where some device of theirs keeps its modules. */
	vec_each(&spec->image_paths, list)
		for (const char *rest = *list; text_next_item(&rest, dir, sizeof(dir));) {
			if (!add_binary_dir(spec, "--image-path ", dir, err))
				continue;
			if (err->code != -ENOENT)
				return -1;
			applet_say("warning: %s", err->text);
		}
	return spec->root ? add_binary_dir(spec, "--root ", spec->root, err) : 0;
}

bool op_spec_shows(const struct report_event *event)
{
	return event->busy.samples && !(event->flags & EVENT_IS_TIMING);
}

static int load_side(struct op_spec *spec, const char *command, struct report *report,
		     struct err *err)
{
	bool filtered = false;

	report->side = spec->side;
	if (read_side(spec, report, err))
		return err_set(err, "%s error: %s", command, err->text);
	vec_each(&report->events, event) {
		if (report_shows(report, event) && op_spec_shows(event))
			return 0;
		filtered |= report_shows(report, event) && event->unselected.samples;
	}
	if (filtered || !spec->file_ids.len)
		return err_set(err,
			       "error: no sample files found: profile specification too strict ?");
	op_show_findings(&report->findings);
	return err_set(err,
		       "%s error: No sample found: the profile is empty; record for longer, or "
		       "with a lower count",
		       command);
}

static int load(struct op_spec *spec, const char *command, struct report *report, struct err *err)
{
	report->select = op_spec_selects;
	report->filter = spec;
	if (!list_binary_dirs(spec, err))
		report->symbolizer = symbolizer_new(&spec->symfs, err);
	if (!report->symbolizer)
		return -1;
	for (u32 side = spec->compares ? SIDES : 1; side--;) {
		spec->side = side;
		if (load_side(spec, command, report, err))
			return -1;
	}
	vec_each(&spec->file_ids, id)
		if (!add_word(&spec->files, strings_get(&spec->strings, *id)))
			return err_memory(err);
	return 0;
}

/* OProfile's words for a missing binary stand in for the finding. */
static void warn(struct report *report)
{
	vec_each(&report->images, image)
		if (symbolizer_binary(report->symbolizer, image->key.binary).is_missing)
			applet_say("warning: %s could not be found.",
				   report_text(report, image->key.path));
	vec_each(&report->findings.list, finding)
		finding->shown |= !strcmp(finding->code, finding_code_name(FINDING_IMAGE_MISSING));
	op_show_findings(&report->findings);
}

int op_spec_read(struct op_spec *spec, const char *command, struct report *report, struct err *err)
{
	if (load(spec, command, report, err)) {
		applet_say("%s", err->text);
		return EXIT_FAILED;
	}
	warn(report);
	return EXIT_DONE;
}

void op_spec_free(struct op_spec *spec, struct report *report)
{
	symbolizer_free(report->symbolizer);
	report_free(report);
	vec_free(&spec->terms);
	vec_free(&spec->files);
	vec_free(&spec->file_ids);
	vec_each(&spec->symfs, dir)
		sys_free((char *)*dir);
	vec_free(&spec->symfs);
	strings_free(&spec->strings);
}
