#pragma once

/* Command lines. One table of rows serves the parser, --help, the man page and completion. */

#include "core/base/err.h"
#include "core/base/out.h"
#include "core/base/vec.h"

enum option_type {
	OPTION_END,
	OPTION_FLAG,     /* bool */
	OPTION_TEXT,     /* const char * */
	OPTION_LIST,     /* word_list: each use adds a word */
	OPTION_NUMBER,   /* u64, 0 included */
	OPTION_COUNT,    /* u64 above 0: 4000, 4k */
	OPTION_SIZE,     /* u64 bytes above 0: 16M */
	OPTION_DURATION, /* u64 nanoseconds above 0; a bare number is seconds */
	OPTION_GROUP,    /* the rows of another table, for a struct within the request */
};

struct option {
	u8 type;
	char letter;            /* or 0 */
	u16 offset : 14;        /* in the request */
	u16 is_listed : 1;      /* by --help, also in a build without help texts */
	u16 is_second_name : 1; /* another row has the same field */
	union {
		const char *words; /* "name\0VALUE\0help" in one string */
		const struct option *group;
	};
};

#ifdef CONFIG_FEATURE_OPTION_HELP
#define OPTION_HELP(text) text
#else
#define OPTION_HELP(text)
#endif

#define OPTION_ROW(kind, letter_, request, field, ...)                                             \
	{                                                                                          \
		.type = OPTION_##kind, .letter = (letter_), .offset = offsetof(request, field),    \
		__VA_ARGS__                                                                        \
	}
/* With a help of "", the option is taken but not listed. */
#define OPTION(kind, letter, name, request, field, value, help)                                    \
	OPTION_ROW(kind, letter, request, field, .is_listed = sizeof(help) > 1,                    \
		   .words = name "\0" value "\0" OPTION_HELP(help))
/* A build without the feature does not list the option, but still knows it well enough to refuse. */
#define OPTION_IF(feature, kind, letter, name, request, field, value, help)                        \
	OPTION_ROW(kind, letter, request, field, .is_listed = ENABLED(feature),                    \
		   .words = ENABLED(feature) ? name "\0" value "\0" OPTION_HELP(help)              \
					     : name "\0" value "\0")
#define OPTION_SECOND_NAME(kind, letter, name, request, field, value)                              \
	OPTION_ROW(kind, letter, request, field, .is_second_name = true,                           \
		   .words = name "\0" value "\0")
#define OPTIONS_OF(table, request, field) OPTION_ROW(GROUP, 0, request, field, .group = (table))
#define OPTIONS_END                                                                                \
	{                                                                                          \
		0                                                                                  \
	}

/* Steps through a table, groups flattened. Start with `{ .next = table }`. */
struct option_walk {
	const struct option *next, *outer[3];
	u32 depth;
	size_t base;
	size_t offset; /* of the current row's field in the request */
	const struct option *row;
	const char *name, *value, *help;
};

bool option_next(struct option_walk *walk);
bool option_is_set(const struct option_walk *walk, const void *request);
/* Sets the current row's field from `text`, which must outlive the request. */
int option_set(const struct option_walk *walk, void *request, const char *text, struct err *err);

enum option_style {
	OPTIONS_THEN_COMMAND = 1,  /* the first operand ends the options */
	OPTIONS_WITH_OPERANDS = 2, /* operands may stand among the options; else they are errors */
	OPTIONS_BY_PREFIX = 4,     /* a long name may be shortened while it is unique */
};

enum { OPTIONS_HELP = 1 };

/*
 * Parses argv[1...] into the request, and leaves the operands there, ended by NULL. Returns 0, -1,
 * or OPTIONS_HELP for a --help or -h that the table does not claim.
 */
int options_parse(const struct option *table, unsigned style, char **argv, void *request,
		  struct err *err);
void options_free(const struct option *table, void *request);
void options_write_names(const struct option *table, struct out *out);
void options_write_help(const struct option *table, struct out *out);
