#include "core/format/columns.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "core/base/text.h"
#include "core/format/names.h"
#include "core/sys/file.h"

#define GAP 2
#define NARROWEST_NAME 6
#define USUAL_WIDTH 80    /* a serial line tells no size */
#define LONGEST_PADDED 60 /* where nothing is clipped, a longer name pushes the rest of its line */
#define UNLIMITED (NONE / 2)

static u32 text_width = USUAL_WIDTH - 1;

void text_fit_to(int fd)
{
	struct winsize size = { 0 };

	text_width = UNLIMITED;
	if (sys_ioctl(fd, TIOCGWINSZ, (unsigned long)&size) >= 0)
		text_width = (size.ws_col ? size.ws_col : USUAL_WIDTH) - 1U;
}

u32 text_room(u32 used)
{
	return MAX(text_width, used + NARROWEST_NAME) - used;
}

void line_add_name(struct text_line *line, const char *head, const char *name)
{
	struct text_cell *cell = line_add(line, head, "-");

	cell->is_name = true;
	if (*name)
		cell->text = name;
}

struct text_cell *line_add(struct text_line *line, const char *head, const char *format, ...)
{
	struct text_cell *cell = &line->cells[line->count++];
	va_list args;

	cell->head = head;
	cell->text = cell->buffer;
	cell->is_name = false;
	va_start(args, format);
	vsnprintf(cell->buffer, sizeof(cell->buffer), format, args);
	va_end(args);
	return cell;
}

void line_add_tenths(struct text_line *line, const char *head, double value, const char *unit)
{
	char number[DECIMAL_BYTES];

	line_add(line, head, __builtin_isnan(value) ? "-" : "%s%s", text_decimal(number, value, 1),
		 unit);
}

/* The first name is the row's subject, so it may stay twice as wide as another. */
static void narrow_names(const struct text_line *line, u32 *widths)
{
	for (;;) {
		u32 total = 0, widest = NONE, most = 0, factor = 1;

		for (u32 i = 0; i < line->count; i++) {
			total += widths[i] + GAP;
			if (!line->cells[i].is_name)
				continue;
			if (widths[i] > NARROWEST_NAME && widths[i] * factor > most) {
				most = widths[i] * factor;
				widest = i;
			}
			factor = 2;
		}
		if (total <= text_width + GAP || widest == NONE)
			return;
		widths[widest]--;
	}
}

static void write_line(struct out *out, bool color, const struct text_line *line, const u32 *widths,
		       bool heads)
{
	enum style style = heads ? STYLE_BOLD : line->style;
	u32 blanks = 0;

	out_style(out, color && style, style);
	for (u32 i = 0; i < line->count; i++) {
		const struct text_cell *cell = &line->cells[i];
		const char *text = heads ? cell->head : cell->text;
		u32 lead = cell->is_name ? 0 : widths[i] - name_width(text);

		blanks += lead;
		if (*text) {
			out_repeat(out, ' ', blanks);
			blanks = 0;
		}
		lead += out_name_fitted(out, text, text_width == UNLIMITED ? UNLIMITED : widths[i]);
		blanks += widths[i] - MIN(lead, widths[i]) + GAP;
	}
	out_style(out, color && style, STYLE_PLAIN);
	out_char(out, '\n');
}

void columns_write(struct out *out, bool color, u32 rows,
		   void (*fill)(const void *source, u32 row, struct text_line *line),
		   const void *source)
{
	u32 widths[MAX_COLUMNS] = { 0 };
	struct text_line line;

	for (u32 row = 0; row < rows; row++) {
		line.count = 0;
		fill(source, row, &line);
		for (u32 i = 0; i < line.count; i++) {
			u32 width = name_width(line.cells[i].text);

			if (text_width == UNLIMITED)
				width = MIN(width, LONGEST_PADDED);
			width = MAX(width, (u32)strlen(line.cells[i].head));
			widths[i] = MAX(widths[i], width);
		}
	}
	for (u32 row = 0; row < rows && !out->error; row++) {
		line.count = line.style = 0;
		fill(source, row, &line);
		if (!row) {
			narrow_names(&line, widths);
			write_line(out, color, &line, widths, true);
		}
		write_line(out, color, &line, widths, false);
	}
}
