#pragma once

/* A row as named values, so that JSON and CSV cannot differ. */

#include "core/base/text.h"
#include "core/format/format.h"

#define MAX_CELLS 20

enum cell_type { CELL_NULL, CELL_TEXT, CELL_NUMBER, CELL_BOOL };

struct cell {
	const char *name, *text;
	double value;
	u8 type, decimals;
};

struct cells {
	u32 count;
	struct cell at[MAX_CELLS];
	char offset[20];
};

/* These append. "" and NaN give null. */
void cells_add_text(struct cells *cells, const char *name, const char *text);
void cells_add_number(struct cells *cells, const char *name, double value, u8 decimals);
void cells_add_bool(struct cells *cells, const char *name, bool value);

/* These start afresh. The second takes a row of the view or of its diff; false past the last. */
void cells_of_key(struct cells *cells, const struct view *view, struct row_key key);
bool cells_of_row(struct cells *cells, const struct view *view, u32 index);

void cells_write_json(const struct cells *cells, struct json *json, const char *key);
