//kconfig: config APPLET_ANNOTATE
//kconfig:	bool "annotate: a function's samples by source line and instruction"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_LINES
#include "applets/applet.h"
#include "applets/reading.h"
#include "core/base/text.h"
#include "core/report/annotation.h"
#include "core/report/rows.h"
#include "core/sys/process.h"

#define CONTEXT_LINES 3 /* of source, around each line that has samples */

struct annotate_request {
	struct reading reading;
	word_list source_dirs;
	const char *objdump, *format;
};

#define ROW(kind, name, field, value, help)                                                        \
	OPTION(kind, 0, name, struct annotate_request, field, value, help)

static const struct option annotate_options[] = {
	ROW(LIST, "source-dir", source_dirs, "DIR", "look for source files here first"),
	ROW(TEXT, "objdump", objdump, "PROGRAM", "disassemble with this objdump"),
	ROW(TEXT, "format", format, "FORMAT", "text or json"),
	OPTIONS_OF(reading_options, struct annotate_request, reading),
	OPTIONS_END,
};

struct hit {
	struct place_key place;
	u32 id; /* of the place */
	struct tally tally;
	u64 function_weight;
};

struct annotating {
	const struct annotate_request *request;
	struct report report;
	u32 event;
	VEC(struct hit) hits;
	struct json json; /* with no `out` for text */
	/* The function being written: */
	struct hit *first, *end;
	struct tally whole;
};

static int by_address(const void *a, const void *b)
{
	const struct hit *left = a, *right = b;
	int order = compare_functions(&left->place, &right->place);

	if (left->function_weight != right->function_weight)
		return left->function_weight > right->function_weight ? -1 : 1;
	return order ? order
		     : (left->place.address > right->place.address) -
			       (left->place.address < right->place.address);
}

static int by_line(const void *a, const void *b)
{
	const struct place_key *left = &((const struct hit *)a)->place;
	const struct place_key *right = &((const struct hit *)b)->place;

	if (left->file != right->file)
		return left->file < right->file ? -1 : 1;
	return (left->line > right->line) - (left->line < right->line);
}

static void sort_function(struct annotating *job, int (*compare)(const void *, const void *))
{
	VEC(struct hit) part = { job->first, (u32)(job->end - job->first) };

	vec_sort(&part, compare);
}

/* Moves on to the next function. */
static bool next_function(struct annotating *job)
{
	const struct hit *last = job->hits.at + job->hits.len;

	job->first = job->end;
	job->whole = (struct tally){ 0 };
	for (; job->end < last && same_function(&job->first->place, &job->end->place); job->end++)
		tally_add(&job->whole, &job->end->tally);
	return job->first < last;
}

/* Gathers the hits of all functions of that name, the hottest function first. */
static int gather(struct annotating *job, const char *name, struct err *err)
{
	row_table rows = { 0 };
	bool fits = report_rows(&job->report, job->event, ANNOTATION_FIELDS, &rows);
	char whole_name[MAX_NAME_BYTES];
	int rc;

	name = rows_find_function(&job->report, &rows, name, whole_name, err);
	vec_each(&rows, row) {
		struct hit *hit;

		if (!fits || !name || !report_is_called(&job->report, row->key.place, name))
			continue;
		hit = vec_push(&job->hits);
		fits = hit;
		if (hit)
			*hit = (struct hit){ job->report.places.at[row->key.place].key,
					     row->key.place, row->self };
	}
	rc = !fits ? err_memory(err) : name ? 0 : -1;
	table_free(&rows);
	if (rc)
		return rc;
	vec_sort(&job->hits, by_address);
	for (job->end = job->hits.at; next_function(job);)
		for (struct hit *hit = job->first; hit < job->end; hit++)
			hit->function_weight = job->whole.weight;
	vec_sort(&job->hits, by_address);
	return 0;
}

/* Starts a row of either table. */
static void write_amount(struct annotating *job, const struct tally *tally)
{
	double percent = estimate_share(tally, &job->whole).percent;
	char text[DECIMAL_BYTES];

	if (job->json.out) {
		json_open(&job->json, NULL, '{');
		json_integer(&job->json, "samples", (i64)tally->samples);
		json_number(&job->json, "percent", percent, 2);
	} else if (tally->samples) {
		out_printf(&standard_output, "%8llu %6s%%", tally->samples,
			   text_decimal(text, percent, 1));
	} else {
		out_repeat(&standard_output, ' ', 16);
	}
}

static void write_code(struct annotating *job, const char *key, const char *text)
{
	if (job->json.out) {
		json_text(&job->json, key, text);
		json_close(&job->json, '}');
		return;
	}
	if (text && text[0]) {
		out_text(&standard_output, "  ");
		out_code(&standard_output, text);
	}
	out_char(&standard_output, '\n');
}

static void write_line(struct annotating *job, const struct tally *tally, u32 file, u32 line,
		       const char *text)
{
	if (job->json.out && !tally->samples)
		return;
	write_amount(job, tally);
	if (job->json.out) {
		json_text(&job->json, "file", report_text(&job->report, file));
		json_integer(&job->json, "line", line);
	} else {
		out_printf(&standard_output, " %5u", line);
	}
	write_code(job, "source", text);
}

/* Writes the lines of the file that `hit` is the first of, and returns the hit after them. */
static struct hit *write_file(struct annotating *job, struct hit *hit, const char *binary)
{
	u32 file = hit->place.file, number = 0, shown_to = 0;
	const char *path = report_text(&job->report, file), *text = NULL;
	struct lines source;
	bool is_newer,
		is_open = source_open(&source, path, &job->request->source_dirs, binary, &is_newer);

	if (!job->json.out) {
		out_char(&standard_output, '\n');
		out_name(&standard_output, path);
		out_printf(&standard_output, "%s\n Samples Percent  Line\n",
			   !is_open   ? " (not found)"
			   : is_newer ? " (changed since the build; lines may be off)"
				      : "");
	}
	for (;;) {
		bool has_more = hit < job->end && hit->place.file == file;
		struct tally tally = { 0 };

		if (!has_more && number >= shown_to)
			break;
		/* Line 0 holds what the compiler made up. */
		text = has_more && !hit->place.line ? NULL : lines_next(&source);
		if (!text && !has_more)
			break;
		number = text ? number + 1 : hit->place.line;
		for (; hit < job->end && hit->place.file == file && hit->place.line == number;
		     hit++)
			tally_add(&tally, &hit->tally);
		if (!tally.samples && number > shown_to &&
		    (!has_more || hit->place.line - number > CONTEXT_LINES))
			continue;
		if (text && shown_to && number > shown_to + 1 && !job->json.out)
			out_printf(&standard_output, "%22s\n", "...");
		write_line(job, &tally, file, number, text);
		if (text)
			shown_to = tally.samples ? number + CONTEXT_LINES : MAX(shown_to, number);
	}
	if (source.error)
		applet_say("cannot read the source %s; give --source-dir its directory", path);
	lines_close(&source);
	return hit;
}

static void write_lines(struct annotating *job, const char *binary)
{
	struct hit *hit = job->first;

	sort_function(job, by_line);
	while (hit < job->end && !hit->place.file)
		hit++;
	if (job->json.out)
		json_open(&job->json, "lines", '[');
	else if (hit == job->end)
		out_text(&standard_output,
			 "\nNo source lines: build with -g, or give --symfs the debug files.\n");
	while (hit < job->end)
		hit = write_file(job, hit, binary);
	if (job->json.out)
		json_close(&job->json, ']');
}

static void write_instruction(struct annotating *job, const struct tally *tally, u64 address,
			      const char *text)
{
	char hex[24];

	TEXT_FORMAT(hex, "0x%llx", address);
	write_amount(job, tally);
	if (job->json.out)
		json_text(&job->json, "address", hex);
	else
		out_printf(&standard_output, " %10s", hex);
	write_code(job, "instruction", text);
}

static void write_instructions(struct annotating *job, const struct disassembly *code)
{
	const struct disassembly_line *line = code->lines.at;
	u32 lines_left = code->lines.len;
	const struct hit *hit = job->first;

	sort_function(job, by_address);
	if (job->json.out)
		json_open(&job->json, "instructions", '[');
	else
		out_text(&standard_output, "\n Samples Percent    Address\n");
	while (hit < job->end || lines_left) {
		bool is_listed =
			lines_left && (hit == job->end || line->address <= hit->place.address);
		u64 address = is_listed ? line->address : hit->place.address;
		struct tally tally = { 0 };

		if (lines_left && !line->instruction) {
			line++, lines_left--;
			continue;
		}
		for (; hit < job->end && hit->place.address == address; hit++)
			tally_add(&tally, &hit->tally);
		write_instruction(job, &tally, address,
				  is_listed ? disassembly_text(code, line->instruction) : NULL);
		if (is_listed)
			line++, lines_left--;
	}
	if (job->json.out)
		json_close(&job->json, ']');
}

static void write_title(struct annotating *job)
{
	const struct report *report = &job->report;
	double percent = estimate_share(&job->whole, &report->events.at[job->event].busy).percent;
	char text[DECIMAL_BYTES];

	if (job->json.out) {
		json_open(&job->json, NULL, '{');
		json_text(&job->json, "symbol", report_label(report, job->first->id));
		json_text(&job->json, "image", report_image_path(report, job->first->id));
		json_integer(&job->json, "samples", (i64)job->whole.samples);
		json_number(&job->json, "percent", percent, 2);
		return;
	}
	if (job->first != job->hits.at)
		out_char(&standard_output, '\n');
	out_name(&standard_output, report_label(report, job->first->id));
	out_text(&standard_output, " in ");
	out_name(&standard_output, report_image_path(report, job->first->id));
	out_printf(&standard_output, "\n%llu sample%s, %s%% of the profile\n", job->whole.samples,
		   plural(job->whole.samples), text_decimal(text, percent, 1));
}

static void write_function(struct annotating *job)
{
	struct disassembly_request request = { .objdump = job->request->objdump };
	struct disassembly code = { 0 };

	if (!request.objdump)
		request.objdump = sys_env("OBJDUMP");
	if (function_code(&job->report, &job->first->place, &request) &&
	    !disassemble(&code, &request))
		applet_say("%s%s cannot disassemble %s, so only addresses are shown; see --objdump",
			   request.objdump ? "" : "this machine's ",
			   request.objdump ? request.objdump : "objdump", request.path);
	write_title(job);
	write_lines(job, request.path);
	write_instructions(job, &code);
	if (job->json.out)
		json_close(&job->json, '}');
	disassembly_free(&code);
}

static void write_all(struct annotating *job)
{
	if (job->json.out) {
		json_open(&job->json, NULL, '{');
		json_text(&job->json, "event", job->report.events.at[job->event].name);
		findings_write_json(&job->report.findings, &job->json);
		json_open(&job->json, "functions", '[');
	}
	for (job->end = job->hits.at; next_function(job);)
		write_function(job);
	if (job->json.out) {
		json_close(&job->json, ']');
		json_close(&job->json, '}');
	}
}

static int annotate_run(void *untyped, char **operands, struct err *err)
{
	struct annotate_request *request = untyped;
	struct annotating job = { .request = request, .report.fields = ANNOTATION_FIELDS };
	bool json;
	int status = -1;

	if (!operands[0] || !operands[0][0] || operands[1])
		return err_usage(err, "name one function; `opbox report` lists those with samples");
	if (applet_wants_json(request->format, &json, err))
		return -1;
	job.json.out = json ? &standard_output : NULL;
	request->reading.with_series = true;
	job.event = reading_load(&request->reading, &job.report, err);
	if (job.event != NONE) {
		reading_tell(&request->reading, &job.report);
		status = gather(&job, operands[0], err);
	}
	if (!status)
		write_all(&job);
	vec_free(&job.hits);
	reading_close(&job.report);
	return status;
}

APPLET(annotate, .name = "annotate", .summary = "Show a function's samples by line and instruction",
       .usage = "[OPTIONS] SYMBOL",
       .example = "opbox annotate decode_frame\nopbox annotate -i board.prof --symfs sysroot main",
       .options = annotate_options, .style = OPTIONS_WITH_OPERANDS,
       .request_bytes = sizeof(struct annotate_request), .run = annotate_run);
