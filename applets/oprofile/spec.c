//kconfig: config FEATURE_OPROFILE_SPEC
//kconfig:	bool
//kconfig:	select FEATURE_OPROFILE_NAMES

/* Parses profile specifications, and matches samples against them. */

#include <fnmatch.h>
#include <limits.h>

#include "applets/oprofile/common.h"
#include "applets/oprofile/events.h"
#include "applets/oprofile/spec_terms.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/file.h"

#define BOTH_SIDES (1 << SIDE_NEW | 1 << SIDE_OLD)

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct op_spec, field, value, help)

const struct option op_spec_options[] = {
	ROW(TEXT, 0, "session-dir", session_dir, "DIR", "where the samples are"),
	ROW(LIST, 'p', "image-path", image_paths, "DIRS", "where to search for missing binaries"),
	ROW(TEXT, 'R', "root", root, "DIR", "the root of the device's files"),
	ROW(LIST, 'V', "verbose", verbosity, "LIST", "accepted, and has no effect"),
	ROW(FLAG, 'v', "version", version, "", "show the version"),
	OPTIONS_END,
};

static char command_line[1024];

int op_spec_main(const struct applet *self, char **argv)
{
	TEXT_FORMAT(command_line, "%s ", self->name);
	for (char **word = argv + 1; *word; word++) {
		if (!strcmp(*word, "-?") || !strcmp(*word, "--usage")) {
			applet_write_help(self, &standard_output);
			return EXIT_DONE;
		}
		TEXT_APPEND(command_line, "%s ", *word);
	}
	return op_main(self, argv);
}

const char *op_command_line(void)
{
	return command_line;
}

static const char tag_names[][17] = {
	[TAG_IMAGE] = "image:",
	[TAG_LIB_IMAGE] = "lib-image:",
	[TAG_IMAGE_EXCLUDE] = "image-exclude:",
	[TAG_EVENT] = "event:",
	[TAG_COUNT] = "count:",
	[TAG_UNIT_MASK] = "unit-mask:",
	[TAG_TGID] = "tgid:",
	[TAG_TID] = "tid:",
	[TAG_CPU] = "cpu:",
	[TAG_SESSION] = "session:",
	[TAG_SESSION_EXCLUDE] = "session-exclude:",
	[TAG_ARCHIVE] = "archive:",
};

static int add_term(struct op_spec *spec, u8 tag, u8 sides, const char *value, struct err *err)
{
	struct op_term *term = vec_push(&spec->terms);

	if (!term)
		return err_memory(err);
	*term = (struct op_term){ strings_intern(&spec->strings, value), tag, sides };
	return term->value == NONE ? err_memory(err) : 0;
}

static int add_item(struct op_spec *spec, u8 tag, u8 sides, const char *item, struct err *err)
{
	char absolute[PATH_MAX];
	u64 number;

	if (tag >= TAG_COUNT && tag <= TAG_CPU && strcmp(item, "all") != 0 &&
	    !parse_u64(item, &number))
		return err_usage(err, "%s cannot be '%s'; give a number or all", tag_names[tag],
				 item);
	/* The word itself stays too, as the file here may be a copy of the one that ran. */
	if (tag <= TAG_IMAGE_EXCLUDE && !sys_realpath(item, absolute) &&
	    add_term(spec, tag, sides, absolute, err))
		return -1;
	return add_term(spec, tag, sides, item, err);
}

static int add_word(struct op_spec *spec, u8 sides, const char *word, struct err *err)
{
	u8 tag = TAG_ARCHIVE;
	char item[PATH_MAX];
	u32 before = spec->terms.len;

	while (tag != TAG_NONE && !text_after(word, tag_names[tag]))
		tag--;
	word += strlen(tag_names[tag]);
	if (*word && (tag == TAG_NONE || tag == TAG_ARCHIVE))
		return add_item(spec, tag, sides, word, err);
	while (text_next_item(&word, item, sizeof(item)))
		if (add_item(spec, tag, sides, item, err))
			return -1;
	if (tag != TAG_NONE && spec->terms.len == before)
		return err_usage(err, "%s has no value; put one after the colon", tag_names[tag]);
	return 0;
}

int op_spec_parse(struct op_spec *spec, char **operands, struct err *err)
{
	/* By the number of braces passed. */
	static const u8 sides[] = { BOTH_SIDES, 1 << SIDE_OLD, BOTH_SIDES, 1 << SIDE_NEW,
				    BOTH_SIDES };
	u32 braces = 0;

	for (; *operands; operands++) {
		if (!strcmp(*operands, "{") || !strcmp(*operands, "}")) {
			if (braces == 4 || **operands != "{}"[braces % 2])
				break;
			braces++;
		} else if (add_word(spec, sides[braces], *operands, err)) {
			return -1;
		}
	}
	if (*operands || braces % 4)
		return err_usage(err,
				 "the braces do not make a comparison; write { SPEC } { SPEC }");
	spec->compares = braces;
	return 0;
}

const char *op_term_value(const struct op_spec *spec, const struct op_term *term, enum op_tag tag)
{
	return term->tag == tag && term->sides & 1 << spec->side
		       ? strings_get(&spec->strings, term->value)
		       : NULL;
}

static bool path_matches(const char *pattern, const char *path)
{
	return !strcmp(pattern, path) || !strcmp(pattern, path_base(path)) ||
	       !fnmatch(pattern, path, 0) || !fnmatch(pattern, path_base(path), 0);
}

void op_module_path(const char *image, char *path, size_t size)
{
	text_format(path, size, "/%.*s", (int)strcspn(image + 1, "]"), image + 1);
}

/* The kernel and its modules answer to every name that opreport may give them. */
static bool image_matches(const struct op_spec *spec, const char *pattern,
			  const struct report_sample *sample)
{
	const char *image = sample->image;
	char module[128];

	if (!image)
		return false;
	if (!sample->in_kernel)
		return path_matches(pattern, image);
	if (path_matches(pattern, "/no-vmlinux"))
		return true;
	if (!strcmp(image, "[kernel]"))
		return text_after(path_base(pattern), "vmlinux") ||
		       path_matches(pattern, "/proc/kallsyms") ||
		       (*spec->vmlinux && path_matches(pattern, spec->vmlinux));
	op_module_path(image, module, sizeof(module));
	return path_matches(pattern, module);
}

/* Unless they were separated, a library and the kernel are applications of their own. */
static bool app_matches(const struct op_spec *spec, const char *pattern,
			const struct report_sample *sample)
{
	const char *image = sample->image ? sample->image : "";

	if (*image == '/' ? !(spec->separation & OP_LIB)
			  : !(spec->separation & OP_KERNEL) && sample->in_kernel)
		return false;
	return path_matches(pattern, sample->program);
}

static bool number_matches(const char *value, u64 number)
{
	u64 wanted;

	return !parse_u64(value, &wanted) || wanted == number;
}

static bool event_matches(const struct op_spec *spec, enum op_tag tag, const char *value,
			  const struct profile_event *event)
{
	struct op_event described;

	if (event->flags & EVENT_IS_TIMING || !strcmp(value, "all"))
		return true;
	if (tag == TAG_EVENT)
		return op_event_matches(spec->backend, value, event->name);
	if (tag == TAG_COUNT)
		return number_matches(value, event->period);
	op_event_describe(&described, spec->backend, event->name);
	return number_matches(value, described.unit_mask);
}

static bool term_matches(const struct op_spec *spec, enum op_tag tag, const char *value,
			 const struct report_sample *sample)
{
	switch (tag) {
	case TAG_NONE:
	case TAG_IMAGE:
	case TAG_IMAGE_EXCLUDE:
		return app_matches(spec, value, sample) || image_matches(spec, value, sample);
	case TAG_LIB_IMAGE:
		return image_matches(spec, value, sample);
	case TAG_TGID:
		return number_matches(value, (u64)sample->pid);
	case TAG_TID:
		return number_matches(value, (u64)sample->tid);
	case TAG_CPU:
		return number_matches(value, sample->cpu);
	default:
		return event_matches(spec, tag, value, sample->event);
	}
}

static bool was_asked_for(const struct op_spec *spec, const struct report_sample *sample)
{
	const char *images = spec->images;
	char path[PATH_MAX];

	if (!*images)
		return true;
	while (text_next_item(&images, path, sizeof(path)))
		if (term_matches(spec, TAG_IMAGE, path, sample))
			return true;
	return false;
}

/* Every tag that was given must hold, by any one of its values. */
bool op_spec_selects(const void *user, const struct report_sample *sample)
{
	const struct op_spec *spec = user;
	u32 given = 0, held = 0, exclusion = 1U << TAG_IMAGE_EXCLUDE;

	vec_each(&spec->terms, term) {
		const char *value = op_term_value(spec, term, term->tag);

		if (!value || term->tag > TAG_CPU)
			continue;
		given |= 1U << term->tag;
		held |= (u32)term_matches(spec, term->tag, value, sample) << term->tag;
	}
	return held == (given & ~exclusion) && was_asked_for(spec, sample);
}
