#pragma once

/*
 * OProfile's profile specifications and sessions, as a request to the report engine. An applet's
 * Kconfig entry gets this with `select FEATURE_OPROFILE_SPEC`.
 */

#include "applets/applet.h"
#include "core/event/tables.h"
#include "core/report/diff.h"

#define SETTING_BYTES sizeof(((struct profile_run *)0)->settings)

enum op_separation {
	OP_LIB = 1 << 0,    /* libraries are charged to the application */
	OP_KERNEL = 1 << 1, /* and the kernel */
	OP_TID = 1 << 2,
	OP_TGID = 1 << 3,
	OP_CPU = 1 << 4,
	OP_ALL_SEPARATION = OP_LIB | OP_KERNEL | OP_TID | OP_TGID | OP_CPU,
};

struct op_term {
	u32 value; /* one item of a comma list, in `strings` */
	u8 tag;
	u8 sides; /* a bit for each side of a comparison that it applies to */
};

struct op_spec {
	/* From op_spec_options. */
	const char *session_dir, *root;
	word_list image_paths, verbosity;
	bool version; /* the applet should call op_write_version */

	/* From op_spec_parse. */
	bool compares; /* `{ A } { B }`: the events of A have SIDE_OLD, those of B SIDE_NEW */

	/* From op_spec_read. */
	const struct cpu_backend *backend; /* of the recording's CPU, or NULL */
	word_list files;                   /* the profiles that were read */

	VEC(struct op_term) terms;
	struct strings strings;
	id_list file_ids;
	word_list symfs;
	u32 side;

	/* Of the session being read. */
	char images[SETTING_BYTES], vmlinux[SETTING_BYTES];
	unsigned separation;
};

/* --session-dir, -p, -R, -v and -V, for OPTIONS_OF. */
extern const struct option op_spec_options[];

/* As op_main, but it also takes -? and --usage, and keeps the words for op_command_line. */
int op_spec_main(const struct applet *self, char **argv);
const char *op_command_line(void);

int op_spec_parse(struct op_spec *spec, char **operands, struct err *err);
/*
 * Reads the chosen sessions into a report that is zeroed but for its fields; it makes the
 * symbolizer. Every event that op_spec_shows has samples, and each side has one at least. `command`
 * starts the message for an empty session. It prints errors and findings in OProfile's words, and
 * returns an exit status.
 */
int op_spec_read(struct op_spec *spec, const char *command, struct report *report, struct err *err);
bool op_spec_shows(const struct report_event *event);
/* The value of --NAME=VALUE, or "" for --NAME, in the settings of a recording; false if absent. */
bool op_setting(const struct profile_run *run, const char *name, char *value, size_t size);
unsigned op_recorded_separation(const struct profile_run *run);
void op_module_path(const char *image, char *path, size_t size); /* "[ext4]" gives "/ext4" */
void op_spec_free(struct op_spec *spec, struct report *report);  /* frees both */
