#pragma once

/* The text layouts that opreport and opannotate share, to the column. */

#include "applets/oprofile/spec.h"
#include "applets/oprofile/table.h"
#include "core/base/text.h"

const char *op_format_percent(char text[DECIMAL_BYTES], double percent); /* 7 characters */
/* The event of a column as OProfile names it, with its count. */
void op_column_event(const struct op_table *table, u32 column, struct op_event *event);
/* The CPU, the events and the columns, each line after `prefix`. */
void op_write_header(const struct op_table *table, const char *prefix, struct out *out);
