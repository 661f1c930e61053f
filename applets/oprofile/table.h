#pragma once

/*
 * The rows and arcs of core/report as OProfile lays them out: under its names for applications,
 * images and symbols, with a column for each event, CPU or thread.
 */

#include "applets/oprofile/events.h"
#include "applets/oprofile/spec.h"
#include "core/base/out.h"
#include "core/report/report.h"

#define OP_TABLE_FIELDS                                                                            \
	(BY_SYMBOL | FIELD_START | FIELD_ADDRESS | FIELD_PROGRAM | BY_THREAD | FIELD_CPU)

/* What the options of opreport and opannotate say about symbols. */
struct op_choices {
	word_list include, exclude, merge;
	const char *demangle, *threshold;
	bool exclude_dependent;
};

/* Texts are strings of the report. */
struct op_image {
	struct op_image_key {
		u32 path;
		i32 pid; /* for anonymous memory */
	} key;
	u64 low, high; /* of the addresses seen */
	u32 name;      /* as -f shows it */
	u32 kind;      /* enum image_kind */
};

struct op_symbol {
	struct op_symbol_key {
		u64 start;
		u32 app, image; /* both are images */
		u32 mangled;    /* a text of the symbolizer; 0 for all unnamed code of the image */
		i32 pid, tid;   /* only where threads are nested */
		u32 zero;
	} key;
	u64 start;
	u32 size, binary;
	u32 name, file, line;
	u32 self;                                      /* an item */
	u32 first_address, first_caller, first_callee; /* items, or NONE */
	bool is_chosen, is_excluded;
};

enum op_item_kind {
	OP_SELF,    /* of symbol `owner` */
	OP_ADDRESS, /* `part`, in symbol `owner` */
	OP_CALLEE,  /* symbol `part`, called by symbol `owner` */
	OP_CALLER,  /* symbol `part`, which calls symbol `owner` */
	OP_APP,     /* all of application `owner` */
	OP_IMAGE,   /* image `part`, in application `owner` */
	OP_FILE,    /* all of source file `owner` */
	OP_LINE,    /* line `part` of source file `owner` */
	OP_SUM,     /* the caller's own */
};

/* Anything that has samples in each column. */
struct op_item {
	struct op_item_key {
		u64 part;
		u32 kind, owner;
	} key;
	u32 next; /* in its owner's list, or NONE */
};

struct op_column {
	struct op_column_key {
		u32 event;
		i32 id; /* the CPU, tid or tgid that `split` names */
	} key;
	u64 total;
	u32 old; /* the same column of the profile compared with, or NONE */
};

struct op_cell {
	struct op_cell_key {
		u32 item, column;
	} key;
	u64 samples;
};

/* Zero it, load the report with OP_TABLE_FIELDS, set the first group of members, and build. */
struct op_table {
	struct report report;
	const struct op_choices *choices;
	bool with_addresses, with_lines, long_names, is_comparison;
	bool nests_threads; /* as XML does, in place of giving them columns */

	const struct cpu_backend *backend;
	unsigned separation;
	unsigned split; /* OP_CPU, OP_TID, OP_TGID or 0 */
	bool hides_kernel, demangles, out_of_memory;
	double threshold;
	u64 depth;  /* how many callers of a sample count */
	u32 kernel; /* its name */
	TABLE(struct op_image) images;
	TABLE(struct op_symbol) symbols;
	TABLE(struct op_item) items;
	TABLE(struct op_column) columns;
	TABLE(struct op_cell) cells;
	id_list shown; /* the columns, in order */
};

int op_table_check_choices(struct op_table *table, struct err *err); /* before loading */
int op_table_build(struct op_table *table, struct err *err);
void op_table_free(struct op_table *table); /* but not the report */

/* These set out_of_memory in place of failing, and take NONE for an item. */
u32 op_item(struct op_table *table, enum op_item_kind kind, u32 owner, u64 part);
void op_item_add(struct op_table *table, u32 item, u32 column, u64 samples);
void op_item_add_all(struct op_table *table, u32 sum, u32 item);
u32 op_new_sum(struct op_table *table);
void op_list_add(struct op_table *table, id_list *list, u32 id);
void op_list_items(struct op_table *table, u32 first, id_list *list); /* replaces its content */

u64 op_samples(const struct op_table *table, u32 item, u32 column);
/* Percent of the item `whole`, or of all samples for NONE. */
double op_percent(const struct op_table *table, u32 item, u32 whole, u32 column);
bool op_passes_threshold(const struct op_table *table, u32 item, u32 whole);
int op_compare_samples(const struct op_table *table, u32 item, u32 other); /* the larger first */

/* Sorts ids with the table at hand, which qsort cannot pass. */
void op_sort(const struct op_table *table, id_list *ids,
	     int (*compare)(const struct op_table *table, u32 a, u32 b));

static inline const char *op_text(const struct op_table *table, u32 string)
{
	return report_text(&table->report, string);
}

const char *op_image_name(const struct op_table *table, u32 image); /* by long_names */
/* Where an address of a symbol is in the source, as strings of the report; 0 when unknown. */
struct source_line op_source_line(struct op_table *table, const struct op_symbol *symbol,
				  u64 address);
