#pragma once

/* A row as named values, so that JSON and CSV cannot differ. */

#include "core/format/format.h"

#define MAX_CELLS 24

struct cell {
	const char *name;
	bool is_text, is_null;
	const char *text;
	char number[24];
	double value;
	u32 decimals;
};

struct cells {
	u32 count;
	struct cell at[MAX_CELLS];
};

/* These append. "" and NaN give null. */
void cells_add_text(struct cells *cells, const char *name, const char *text);
void cells_add_number(struct cells *cells, const char *name, double value, u32 decimals);

/* These start afresh. */
void cells_of_key(struct cells *cells, const struct view *view, struct row_key key);
void cells_of_row(struct cells *cells, const struct view *view, const struct report_row *row);

void cells_write_json(const struct cells *cells, struct json *json);

/* As %.*f, without printf's floating-point code. Returns `text`. */
const char *format_decimal(char text[24], double value, u32 decimals);
