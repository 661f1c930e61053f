#pragma once

/* What the source and assembly listings of opannotate share. */

#include "applets/oprofile/layout.h"

struct opannotate_request {
	struct op_spec spec;
	struct op_choices choices;
	bool source, assembly;
	word_list search_dirs, base_dirs, include_files, exclude_files, objdump_params;
	const char *output;
};

struct opannotate {
	const struct opannotate_request *request;
	struct op_table table;
	id_list symbols; /* the hottest first */
};

/* Each returns 0 or -1. */
int opannotate_write_source(struct opannotate *job, struct err *err);
int opannotate_write_assembly(struct opannotate *job, struct err *err);

void opannotate_write_header(const struct opannotate *job, struct out *out);
void opannotate_write_counts(const struct opannotate *job, u32 item, struct out *out);
/* The counts and a colon before a line of code; blanks for NONE. */
void opannotate_write_margin(const struct opannotate *job, u32 item, struct out *out);
void opannotate_write_total(const struct opannotate *job, const struct op_symbol *symbol,
			    struct out *out);
void opannotate_write_commented(const char *name, struct out *out); /* cannot end the comment */
