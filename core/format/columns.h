#pragma once

/* Tables of text that fit the terminal: numbers are never cut, and names share what is left. */

#include "core/base/out.h"

#define MAX_COLUMNS 12

/* Fits what follows to the terminal that this descriptor is, or for anything else clips nothing. */
void text_fit_to(int fd);
u32 text_room(u32 used); /* the columns that are left for a name */

/* Parameters of ANSI's "select graphic rendition". */
enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED = 31, STYLE_GREEN, STYLE_YELLOW };

struct text_line {
	u32 count;
	u8 style;
	struct text_cell {
		const char *head, *text;
		bool is_name;
		char buffer[160];
	} cells[MAX_COLUMNS];
};

void line_add_name(struct text_line *line, const char *head, const char *name); /* not copied */
struct text_cell *line_add(struct text_line *line, const char *head, const char *format, ...)
	PRINTF(3, 4);
void line_add_tenths(struct text_line *line, const char *head, double value, const char *unit);

/* `fill` gets an empty line, and gives every row the same columns. */
void columns_write(struct out *out, bool color, u32 rows,
		   void (*fill)(const void *source, u32 row, struct text_line *line),
		   const void *source);

static inline void out_style(struct out *out, bool color, enum style style)
{
	if (ENABLED(FEATURE_COLOR) && color)
		out_printf(out, "\033[%dm", style);
}
