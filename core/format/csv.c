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

		if (header)
			out_text(out, cell->name);
		else if (cell->is_text && !cell->is_null)
			write_name(out, cell->text);
		else if (!cell->is_null)
			out_text(out, cell->text);
		out_char(out, i + 1 < cells->count ? ',' : '\n');
	}
}

static int write_csv(const struct view *view, struct out *out, struct err *err)
{
	struct cells cells;

	(void)err;
	cells_of_row(&cells, view, &(struct report_row){ 0 });
	write_line(out, &cells, true);
	vec_each(&view->rows, row) {
		cells_of_row(&cells, view, row);
		write_line(out, &cells, false);
	}
	return 0;
}

FORMAT(csv, .suffix = ".csv", .fields = FIELD_STACK, .tabular = true, .write = write_csv);
