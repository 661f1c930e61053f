//kconfig: config FORMAT_SVG
//kconfig:	bool "Still flame graphs, as SVG"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on FEATURE_CALL_GRAPH

#include "core/base/text.h"
#include "core/format/branches.h"
#include "core/format/names.h"

/* In pixels. */
#define WIDTH 1200
#define ROW 18
#define LETTER 7.3
#define HEAD_ROWS 2

struct picture {
	const struct view *view;
	struct out *out;
	branch_table branches;
	double scale;
};

static void write_escaped(struct out *out, const char *text)
{
	byte_buffer safe = { 0 };

	buffer_append_name(&safe, text);
	vec_each(&safe, byte) {
		/* XML has no place for U+FFFE and U+FFFF. */
		if (byte + 2 < safe.at + safe.len && !memcmp(byte, "\xef\xbf", 2) &&
		    byte[2] >= 0xbe)
			byte[2] = 0xbd;
		if (strchr("<>&", *byte))
			out_printf(out, "&#%u;", *byte);
		else
			out_char(out, (char)*byte);
	}
	vec_free(&safe);
}

/* The end of a name is its method, so the start gives way. */
static void write_label(struct out *out, const char *name, u32 room)
{
	char plain[MAX_NAME_BYTES];

	if (name_width(name) > room) {
		size_t length = strlen(name = text_without_templates(plain, sizeof(plain), name));

		if (name == plain && text_ends_with(plain, "() const"))
			plain[length - strlen("() const")] = 0;
	}
	if (name_width(name) > room) {
		out_text(out, "..");
		while (name_width(name) > room - 2)
			name += MAX(utf8_length(name), 1);
	}
	write_escaped(out, name);
}

static void write_box(const struct picture *picture, const struct branch *branch, double x, u32 row)
{
	static const char colours[][8] = { "#e8b37d", "#8fe87d", "#7db3e8", "#ff6666" };
	const struct report *report = picture->view->report;
	const char *name = report_label(report, branch->key.place);
	double width = (double)branch->total * picture->scale;
	char left[DECIMAL_BYTES], number[DECIMAL_BYTES];
	struct out *out = picture->out;

	out_printf(out, "<g transform=\"translate(%s %u)\"><title>", text_decimal(left, x, 1),
		   row * ROW);
	write_escaped(out, name);
	out_printf(out, " (%s%%)</title>", text_decimal(number, 100 * width / WIDTH, 1));
	out_printf(out,
		   "<rect width=\"%s\" height=\"%d\" fill=\"%s\" stroke=\"#fff\" "
		   "stroke-width=\".5\"/>",
		   text_decimal(number, width, 1), ROW,
		   colours[report_code_kind(report, branch->key.place)]);
	if (width > 5 * LETTER) {
		out_text(out, "<text x=\"3\" y=\"13\">");
		write_label(out, name, (u32)(width / LETTER) - 1);
		out_text(out, "</text>");
	}
	out_text(out, "</g>\n");
}

/* Returns the first row below them. Without an output it only measures. Stacks are bounded. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static u32 write_callees(const struct picture *picture, u32 caller, double x, u32 row)
{
	const branch_table *branches = &picture->branches;
	u32 end = row;

	for (const struct branch *branch = branches->at + branches_first_callee(branches, caller);
	     branch < branches->at + branches->len && branch->key.caller == caller &&
	     (double)branch->total * picture->scale >= 0.5;
	     x += (double)branch++->total * picture->scale) {
		u32 below = write_callees(picture, branch->id, x, row + 1);

		if (picture->out)
			write_box(picture, branch, x, row);
		end = MAX(end, below);
	}
	return end;
}

static void write_line(struct out *out, u32 row, const char *text)
{
	out_printf(out, "<text x=\"3\" y=\"%u\">", row * ROW + 13);
	write_escaped(out, text);
	out_text(out, "</text>\n");
}

static int write_svg(const struct view *view, struct out *out, struct err *err)
{
	const struct findings *findings = &view->report->findings;
	const struct report_event *event = view_event(view);
	struct picture picture = { view, .scale = WIDTH / (double)MAX(event->busy.weight, 1) };
	u32 top = HEAD_ROWS + findings->list.len, height;
	char text[512];

	if (!branches_grow(&picture.branches, view))
		return err_memory(err);
	height = ROW * write_callees(&picture, NONE, 0, top);
	out_printf(out,
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		   "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\">\n"
		   "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		   WIDTH, height, WIDTH, height);
	TEXT_FORMAT(text, "Verdict: %s. %llu sample%s of %s from %s", findings_verdict(findings),
		    event->busy.samples, plural(event->busy.samples), event->name, view->origin);
	write_line(out, 0, text);
	TEXT_FORMAT(text, "%s%s%s", view->report->run.settings, *view->selection ? "; only " : "",
		    view->selection);
	write_line(out, 1, text);
	for (u32 i = 0; i < findings->list.len; i++) {
		TEXT_FORMAT(text, "%s: %s", findings->list.at[i].code,
			    findings->list.at[i].message);
		write_line(out, HEAD_ROWS + i, text);
	}
	picture.out = out;
	write_callees(&picture, NONE, 0, top);
	out_text(out, "</svg>\n");
	table_free(&picture.branches);
	return 0;
}

FORMAT(svg, .fields = BY_SYMBOL | FIELD_STACK, .is_sent = true, .write = write_svg);
