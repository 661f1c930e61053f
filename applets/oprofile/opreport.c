//kconfig: config APPLET_OPREPORT
//kconfig:	bool "opreport: OProfile's reports"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_SPEC
#include "applets/oprofile/opreport.h"

#include "applets/oprofile/common.h"
#include "applets/output.h"

struct opreport_request {
	struct op_spec spec;
	struct op_choices choices;
	struct opreport_style style;
	word_list sort;
	const char *output;
	bool long_names;
};

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct opreport_request, field, value, help)

static const struct option opreport_options[] = {
	ROW(FLAG, 'l', "symbols", style.symbols, "", "list symbols"),
	ROW(FLAG, 'd', "details", style.details, "", "list each address too"),
	ROW(FLAG, 'c', "callgraph", style.callgraph, "", "list callers and callees"),
	ROW(FLAG, 'g', "debug-info", style.debug_info, "", "show source file and line"),
	ROW(FLAG, 'w', "show-address", style.addresses, "", "show each symbol's address"),
	ROW(FLAG, 'f', "long-filenames", long_names, "", "show whole paths"),
	ROW(FLAG, 'n', "no-header", style.no_header, "", "leave out the header and the heads"),
	ROW(TEXT, 'o', "output-file", output, "FILE", "write to this file"),
	ROW(FLAG, 'X', "xml", style.xml, "", "write XML"),
	ROW(TEXT, 't', "threshold", choices.threshold, "PERCENT", "hide rows below this share"),
	ROW(LIST, 's', "sort", sort, "LIST", "sample, image, app-name, symbol, debug or vma"),
	ROW(FLAG, 'r', "reverse-sort", style.reverse, "", "sort the other way"),
	ROW(FLAG, 'a', "accumulated", style.accumulated, "", "add running totals"),
	ROW(FLAG, '%', "global-percent", style.global_percent, "",
	    "nested shares are of all samples"),
	ROW(LIST, 'm', "merge", choices.merge, "LIST", "cpu, lib, tid, tgid, unitmask or all"),
	ROW(FLAG, 'x', "exclude-dependent", choices.exclude_dependent, "",
	    "drop libraries and the kernel"),
	ROW(LIST, 'i', "include-symbols", choices.include, "LIST", "only these symbols"),
	ROW(LIST, 'e', "exclude-symbols", choices.exclude, "LIST", "all but these symbols"),
	ROW(TEXT, 'D', "demangle", choices.demangle, "HOW", "none, normal or smart"),
	OPTIONS_OF(op_spec_options, struct opreport_request, spec),
	OPTIONS_END,
};

/* Also the order in which ties are broken. */
enum sort_key { SORT_SAMPLE, SORT_IMAGE, SORT_APP, SORT_SYMBOL, SORT_DEBUG, SORT_VMA, SORT_KEYS };

static const char sort_names[SORT_KEYS][9] = { "sample", "image", "app-name",
					       "symbol", "debug", "vma" };

static struct {
	u8 keys[SORT_KEYS];
	u32 count;
	bool reverse;
} order;

static void add_sort_key(u8 key)
{
	if (!memchr(order.keys, key, order.count))
		order.keys[order.count++] = key;
}

static int parse_order(const struct opreport_request *request, struct err *err)
{
	char word[32];
	u8 key;

	order.count = 0;
	order.reverse = request->style.reverse;
	vec_each(&request->sort, each)
		for (const char *list = *each; text_next_item(&list, word, sizeof(word));) {
			for (key = 0; key < SORT_KEYS && !names_equal(word, sort_names[key]); key++)
				continue;
			if (key == SORT_KEYS)
				return err_usage(err,
						 "unknown sort option '%s'; choose from sample, "
						 "image, app-name, symbol, debug and vma",
						 word);
			add_sort_key(key);
		}
	return 0;
}

static int compare_by(const struct op_table *table, const struct op_symbol *a,
		      const struct op_symbol *b, enum sort_key key)
{
	switch (key) {
	case SORT_SAMPLE:
		return op_compare_samples(table, a->self, b->self);
	case SORT_IMAGE:
		return strcmp(op_image_name(table, a->key.image),
			      op_image_name(table, b->key.image));
	case SORT_APP:
		return strcmp(op_image_name(table, a->key.app), op_image_name(table, b->key.app));
	case SORT_SYMBOL:
		return strcmp(op_text(table, a->name), op_text(table, b->name));
	case SORT_DEBUG:
		if (a->file != b->file)
			return strcmp(op_text(table, a->file), op_text(table, b->file));
		return (a->line > b->line) - (a->line < b->line);
	default:
		return (a->start > b->start) - (a->start < b->start);
	}
}

static int compare_symbols(const struct op_table *table, u32 a, u32 b)
{
	const struct op_symbol *first = &table->symbols.at[order.reverse ? b : a];
	const struct op_symbol *second = &table->symbols.at[order.reverse ? a : b];
	int result = 0;

	for (u32 i = 0; !result && i < order.count; i++)
		result = compare_by(table, first, second, order.keys[i]);
	return result;
}

static void list_symbols(struct opreport *job)
{
	struct op_table *table = &job->table;

	for (u32 id = 0; id < table->symbols.len; id++)
		if (table->symbols.at[id].is_chosen &&
		    op_passes_threshold(table, table->symbols.at[id].self, NONE))
			op_list_add(table, &job->symbols, id);
	for (int key = 0; key < SORT_KEYS; key++)
		add_sort_key(key);
	op_sort(table, &job->symbols, compare_symbols);
}

static int settle_style(struct opreport_request *request, struct err *err)
{
	struct opreport_style *style = &request->style;
	const char *clash = NULL;

	if (style->callgraph && style->details)
		clash = "--callgraph is incompatible with --details";
	if (style->xml && (style->accumulated || style->global_percent))
		clash = "--xml is incompatible with --accumulated and --global-percent";
	if (request->spec.compares && (style->callgraph || style->details || style->xml))
		clash = "a comparison is incompatible with --callgraph, --details and --xml";
	if (clash)
		return err_usage(err, "%s; give only one of them", clash);
	style->addresses |= style->details;
	/* Whatever means something only for symbols asks for them. */
	style->symbols |= style->addresses || style->callgraph || style->debug_info || style->xml ||
			  style->accumulated || request->spec.compares ||
			  request->choices.include.len || request->choices.exclude.len;
	return parse_order(request, err);
}

static int write_report(struct opreport *job, const char *path, struct err *err)
{
	struct output file = { 0 };
	int rc;

	if (path && output_open(&file, path, err))
		return -1;
	job->out = path ? &file.out : &standard_output;
	if (job->style.symbols)
		list_symbols(job);
	if (!job->style.xml && !job->style.no_header)
		op_write_header(&job->table, "", job->out);
	if (job->style.xml)
		opreport_write_xml(job);
	else if (job->style.symbols)
		opreport_write_symbols(job);
	else
		opreport_write_summary(job);
	job->out = NULL;
	rc = job->table.out_of_memory ? err_memory(err) : 0;
	return path ? output_close(&file, path, rc, err) : rc;
}

static int opreport_run(void *untyped, char **operands, struct err *err)
{
	struct opreport_request *request = untyped;
	struct opreport job = { .table.choices = &request->choices };
	struct op_table *table = &job.table;
	int status = -1;

	if (request->spec.version)
		return op_write_version("opreport");
	if (!op_spec_parse(&request->spec, operands, err) && !settle_style(request, err) &&
	    !op_table_check_choices(table, err)) {
		job.style = request->style;
		table->report.fields = OP_TABLE_FIELDS | (job.style.callgraph ? FIELD_STACK : 0);
		table->report.keep_mangled = true; /* the table demangles, with parameters */
		table->with_addresses = job.style.details;
		table->with_lines =
			job.style.debug_info || memchr(order.keys, SORT_DEBUG, order.count);
		table->long_names = request->long_names || job.style.xml;
		table->nests_threads = job.style.xml;
		table->is_comparison = request->spec.compares;
		status = op_spec_read(&request->spec, "opreport", &table->report, err);
	}
	if (!status)
		status = op_table_build(table, err);
	if (!status && job.style.callgraph && !table->report.run.has_stacks)
		applet_say("warning: no call graph was recorded; use operf -g or opcontrol "
			   "--callgraph");
	if (!status)
		status = write_report(&job, request->output, err);
	vec_free(&job.symbols);
	op_table_free(table);
	op_spec_free(&request->spec, &table->report);
	return status;
}

APPLET(opreport, .name = "opreport", .summary = "OProfile's report, by image or symbol",
       .usage = "[OPTIONS] [PROFILE SPECIFICATION]",
       .example = "opreport -l ./app\nopreport -cgf event:CPU_CYCLES", .options = opreport_options,
       .style = OPTIONS_WITH_OPERANDS | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct opreport_request), .run = opreport_run, .main = op_spec_main);
