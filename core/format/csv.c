//kconfig: config FORMAT_CSV
//kconfig:	bool "CSV reports"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT

#include "core/base/text.h"
#include "core/format/cells.h"
#include "core/format/names.h"

static void write_name(struct out *out, const char *name)
{
	const char *start = text_skip_space(name);

	out_char(out, '"');
	/* A spreadsheet runs a cell that starts as a formula does, quoted or not. */
	if (*start && strchr("=+-@", *start))
		out_char(out, '\'');
	out_name_replacing(out, name, '"', "\"\"");
	out_char(out, '"');
}

static void write_line(struct out *out, const struct cells *cells, bool header)
{
	for (u32 i = 0; i < cells->count; i++) {
		const struct cell *cell = &cells->at[i];
		char number[DECIMAL_BYTES];

		if (header)
			out_text(out, cell->name);
		else if (cell->type == CELL_TEXT)
			write_name(out, cell->text);
		else if (cell->type == CELL_NUMBER)
			out_text(out, text_decimal(number, cell->value, cell->decimals));
		else if (cell->type == CELL_BOOL)
			out_text(out, cell->value > 0 ? "true" : "false");
		out_char(out, i + 1 < cells->count ? ',' : '\n');
	}
}

static int write_csv(const struct view *view, struct out *out, struct err *err)
{
	struct cells cells;

	(void)err;
	cells_of_row(&cells, view, 0);
	write_line(out, &cells, true);
	for (u32 i = 0; cells_of_row(&cells, view, i); i++)
		write_line(out, &cells, false);
	return 0;
}

FORMAT(csv, .fields = FIELD_STACK, .tabular = true, .compares = true, .write = write_csv);
