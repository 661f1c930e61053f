#pragma once

/* The parts that all text views share. */

#include "core/format/columns.h"
#include "core/format/format.h"

void text_write_verdict(const struct view *view, struct out *out);
void text_write_field(struct out *out, const char *label, const char *text);
void text_write_samples(const struct view *view, struct out *out); /* and names other events */
void text_write_findings(const struct view *view, struct out *out);
/* What stands above the answer, with a blank line after it, and what stands below. */
void text_write_header(const struct view *view, struct out *out);
void text_write_footer(const struct view *view, struct out *out);
void text_write_rows(const struct view *view, u32 rows, struct out *out);
void line_add_key(struct text_line *line, const struct view *view, struct row_key key);
void text_write_rest(struct out *out, u32 count, const char *what); /* that -n has left out */
