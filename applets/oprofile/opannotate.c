//kconfig: config APPLET_OPANNOTATE
//kconfig:	bool "opannotate: OProfile's annotated source and assembly"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_SPEC
//kconfig:	select FEATURE_LINES
#include "applets/oprofile/opannotate.h"

#include "applets/oprofile/common.h"
#include "core/report/annotation.h"
#include "core/sys/process.h"

#define COUNTS_WIDTH 15

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct opannotate_request, field, value, help)

static const struct option opannotate_options[] = {
	ROW(FLAG, 's', "source", source, "", "annotate the source"),
	ROW(FLAG, 'a', "assembly", assembly, "", "annotate the assembly"),
	ROW(TEXT, 't', "threshold", choices.threshold, "PERCENT", "hide what is below this share"),
	ROW(LIST, 'i', "include-symbols", choices.include, "LIST", "only these symbols"),
	ROW(LIST, 'e', "exclude-symbols", choices.exclude, "LIST", "all but these symbols"),
	ROW(LIST, 'd', "search-dirs", search_dirs, "DIRS", "where to search for source files"),
	ROW(LIST, 'b', "base-dirs", base_dirs, "DIRS", "prefixes to strip from source paths"),
	ROW(TEXT, 'o', "output-dir", output, "DIR", "write one file for each source file"),
	ROW(LIST, 0, "include-file", include_files, "GLOBS", "only these source files"),
	ROW(LIST, 0, "exclude-file", exclude_files, "GLOBS", "all but these source files"),
	ROW(LIST, 'm', "merge", choices.merge, "LIST", "cpu, tid, tgid, unitmask or all"),
	ROW(FLAG, 'x', "exclude-dependent", choices.exclude_dependent, "",
	    "drop libraries and the kernel"),
	ROW(TEXT, 'D', "demangle", choices.demangle, "HOW", "none, normal or smart"),
	ROW(LIST, 0, "objdump-params", objdump_params, "WORDS", "more arguments for objdump"),
	OPTIONS_OF(op_spec_options, struct opannotate_request, spec),
	OPTIONS_END,
};

void opannotate_write_commented(const char *name, struct out *out)
{
	char text[MAX_NAME_BYTES];

	TEXT_COPY(text, name);
	for (char *end = text; (end = strstr(end, "*/"));)
		end[1] = '|';
	out_name(out, text);
}

void opannotate_write_header(const struct opannotate *job, struct out *out)
{
	const struct opannotate_request *request = job->request;

	out_text(out, "/* \n * Command line: ");
	opannotate_write_commented(op_command_line(), out);
	out_printf(
		out,
		"\n * \n * Interpretation of command line:\n * Output annotated %s with samples\n",
		request->assembly ? "assembly listing" : "source file");
	if (!request->assembly && !request->choices.threshold && !request->include_files.len &&
	    !request->exclude_files.len)
		out_text(out, " * Output all files\n");
	out_text(out, " * \n");
	op_write_header(&job->table, " * ", out);
	out_text(out, " */\n");
}

void opannotate_write_counts(const struct opannotate *job, u32 item, struct out *out)
{
	const struct op_table *table = &job->table;
	char percent[DECIMAL_BYTES];

	vec_each(&table->shown, column)
		out_printf(out, "%s%6llu %s", column == table->shown.at ? "" : " ",
			   op_samples(table, item, *column),
			   op_format_percent(percent, op_percent(table, item, NONE, *column)));
}

void opannotate_write_margin(const struct opannotate *job, u32 item, struct out *out)
{
	if (item == NONE) {
		out_repeat(out, ' ', COUNTS_WIDTH * job->table.shown.len);
	} else {
		opannotate_write_counts(job, item, out);
		out_char(out, ' ');
	}
	out_char(out, ':');
}

void opannotate_write_total(const struct opannotate *job, const struct op_symbol *symbol,
			    struct out *out)
{
	out_text(out, " /* ");
	opannotate_write_commented(op_text(&job->table, symbol->name), out);
	out_text(out, " total: ");
	opannotate_write_counts(job, symbol->self, out);
	out_text(out, " */");
}

static void write_listing(const struct opannotate *job, u32 id, const struct disassembly *code)
{
	const struct op_symbol *symbol = &job->table.symbols.at[id];
	struct out *out = &standard_output;
	bool has_label = false;

	opannotate_write_margin(job, NONE, out);
	out_char(out, '\n');
	vec_each(&code->lines, line) {
		const char *text = disassembly_text(code, line->text);
		struct op_item_key key = { line->address, OP_ADDRESS, id };
		bool is_label = !has_label && !line->instruction && text_ends_with(text, ">:");

		if (!is_label)
			opannotate_write_margin(
				job, line->instruction ? table_find(&job->table.items, &key) : NONE,
				out);
		out_code(out, text);
		if (is_label)
			opannotate_write_total(job, symbol, out);
		has_label |= is_label;
		out_char(out, '\n');
	}
}

/* Each --objdump-params may hold several words. They are split here, and reach no shell. */
static bool split_params(const word_list *params, byte_buffer *text, word_list *words)
{
	vec_each(params, each)
		if (!buffer_append(text, *each, strlen(*each) + 1))
			return false;
	for (u32 at = 0; at < text->len; at++) {
		const char **word;

		if (text->at[at] == ' ')
			text->at[at] = 0;
		if (!text->at[at] || (at && text->at[at - 1]))
			continue;
		word = vec_push(words);
		if (!word)
			return false;
		*word = (const char *)text->at + at;
	}
	return true;
}

int opannotate_write_assembly(struct opannotate *job, struct err *err)
{
	const struct op_table *table = &job->table;
	const struct symbolizer *symbolizer = table->report.symbolizer;
	word_list arguments = { 0 };
	byte_buffer text = { 0 };
	u32 written = 0;
	int rc = split_params(&job->request->objdump_params, &text, &arguments) ? 0
										: err_memory(err);

	for (u32 i = 0; !rc && i < job->symbols.len; i++) {
		const struct op_symbol *symbol = &table->symbols.at[job->symbols.at[i]];
		struct disassembly_request request = {
			symbolizer_text(symbolizer,
					symbolizer_binary(symbolizer, symbol->binary).code),
			symbol->start,
			symbol->start + symbol->size,
			sys_env("OBJDUMP"),
			&arguments,
			job->request->source
		};
		struct disassembly code = { 0 };

		if (!request.path[0] || !symbol->size ||
		    !op_passes_threshold(table, symbol->self, NONE))
			continue;
		function_find_state(&request);
		if (!disassemble(&code, &request)) {
			applet_say("warning: objdump cannot disassemble %s in %s",
				   op_text(table, symbol->name), request.path);
			continue;
		}
		if (!written++)
			opannotate_write_header(job, &standard_output);
		write_listing(job, job->symbols.at[i], &code);
		disassembly_free(&code);
	}
	vec_free(&arguments);
	vec_free(&text);
	if (rc || written)
		return rc;
	return err_set(err, "no symbol could be disassembled; install the target's objdump or set "
			    "OBJDUMP, and check that the binaries have symbols");
}

static int check_request(const struct opannotate_request *request, struct err *err)
{
	const char *fault = NULL;

	if (request->spec.compares)
		fault = "a comparison cannot be annotated; use opreport -l";
	if (request->objdump_params.len && !request->assembly)
		fault = "--objdump-params is meaningless without --assembly; add -a";
	if (request->base_dirs.len && !request->search_dirs.len)
		fault = "--base-dirs is useless without --search-dirs; add -d DIR";
	if (request->assembly &&
	    (request->output || request->include_files.len || request->exclude_files.len))
		fault = "--output-dir, --include-file and --exclude-file are for source alone; "
			"drop -a";
	vec_each(&request->choices.merge, list)
		if (strstr(*list, "lib"))
			fault = "--merge=lib is meaningless here; leave it out";
	if (!request->source && !request->assembly)
		fault = "you must specify at least --source or --assembly";
	return fault ? err_usage(err, "%s", fault) : 0;
}

static int by_samples(const struct op_table *table, u32 a, u32 b)
{
	return op_compare_samples(table, table->symbols.at[a].self, table->symbols.at[b].self);
}

static int annotate(struct opannotate *job, struct err *err)
{
	struct op_table *table = &job->table;

	if (op_table_build(table, err))
		return -1;
	for (u32 id = 0; id < table->symbols.len; id++)
		if (table->symbols.at[id].is_chosen)
			op_list_add(table, &job->symbols, id);
	op_sort(table, &job->symbols, by_samples);
	if (job->request->assembly ? opannotate_write_assembly(job, err)
				   : opannotate_write_source(job, err))
		return -1;
	return table->out_of_memory ? err_memory(err) : 0;
}

static int opannotate_run(void *untyped, char **operands, struct err *err)
{
	struct opannotate_request *request = untyped;
	struct opannotate job = {
		.request = request,
		.table = { .report = { .fields = OP_TABLE_FIELDS, .keep_mangled = true },
			   .choices = &request->choices,
			   .with_addresses = true,
			   .with_lines = true },
	};
	int status = -1;

	if (request->spec.version)
		return op_write_version("opannotate");
	if (!op_spec_parse(&request->spec, operands, err) && !check_request(request, err) &&
	    !op_table_check_choices(&job.table, err))
		status = op_spec_read(&request->spec, "opannotate", &job.table.report, err);
	/* A library's code is listed once, whoever ran it. */
	if (!request->choices.exclude_dependent)
		job.table.separation &= ~(unsigned)(OP_LIB | OP_KERNEL);
	if (!status)
		status = annotate(&job, err);
	vec_free(&job.symbols);
	op_table_free(&job.table);
	op_spec_free(&request->spec, &job.table.report);
	return status;
}

APPLET(opannotate, .name = "opannotate", .summary = "OProfile's annotated source or assembly",
       .usage = "-s|-a [OPTIONS] [PROFILE SPECIFICATION]",
       .example = "opannotate --source ./app\nopannotate --assembly -i main",
       .options = opannotate_options, .style = OPTIONS_WITH_OPERANDS | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct opannotate_request), .run = opannotate_run,
       .main = op_spec_main);
