//build: APPLET_OPREPORT APPLET_OPANNOTATE
#include "applets/oprofile/table.h"

#include "core/base/text.h"

u32 op_item(struct op_table *table, enum op_item_kind kind, u32 owner, u64 part)
{
	struct op_item_key key = { part, kind, owner };
	u32 id = table_intern(&table->items, &key);

	table->out_of_memory |= id == NONE;
	return id;
}

u32 op_new_sum(struct op_table *table)
{
	return op_item(table, OP_SUM, table->items.len, 0);
}

void op_item_add(struct op_table *table, u32 item, u32 column, u64 samples)
{
	struct op_cell_key key = { item, column };
	u32 id;

	if (!samples)
		return;
	id = item == NONE ? NONE : table_intern(&table->cells, &key);
	if (id == NONE)
		table->out_of_memory = true;
	else
		table->cells.at[id].samples += samples;
}

void op_item_add_all(struct op_table *table, u32 sum, u32 item)
{
	vec_each(&table->shown, column)
		op_item_add(table, sum, *column, op_samples(table, item, *column));
}

void op_list_add(struct op_table *table, id_list *list, u32 id)
{
	u32 *slot = id == NONE ? NULL : vec_push(list);

	if (slot)
		*slot = id;
	else
		table->out_of_memory = true;
}

void op_list_items(struct op_table *table, u32 first, id_list *list)
{
	list->len = 0;
	for (u32 item = first; item != NONE; item = table->items.at[item].next)
		op_list_add(table, list, item);
}

u64 op_samples(const struct op_table *table, u32 item, u32 column)
{
	struct op_cell_key key = { item, column };
	u32 id = table_find(&table->cells, &key);

	return id == NONE ? 0 : table->cells.at[id].samples;
}

double op_percent(const struct op_table *table, u32 item, u32 whole, u32 column)
{
	u64 samples = op_samples(table, item, column), all;

	if (!samples)
		return 0;
	all = whole == NONE ? table->columns.at[column].total : op_samples(table, whole, column);
	return all ? 100 * (double)samples / (double)all : 0;
}

bool op_passes_threshold(const struct op_table *table, u32 item, u32 whole)
{
	vec_each(&table->shown, column)
		if (op_percent(table, item, whole, *column) >= table->threshold ||
		    op_percent(table, item, whole, table->columns.at[*column].old) >=
			    table->threshold)
			return true;
	return false;
}

int op_compare_samples(const struct op_table *table, u32 item, u32 other)
{
	u64 left = op_samples(table, item, table->shown.at[0]);
	u64 right = op_samples(table, other, table->shown.at[0]);

	return (left < right) - (left > right);
}

static struct {
	const struct op_table *table;
	int (*compare)(const struct op_table *table, u32 a, u32 b);
} sorting;

static int compare_ids(const void *a, const void *b)
{
	u32 left = *(const u32 *)a, right = *(const u32 *)b;
	int order = sorting.compare(sorting.table, left, right);

	return order ? order : (left > right) - (left < right);
}

void op_sort(const struct op_table *table, id_list *ids,
	     int (*compare)(const struct op_table *table, u32 a, u32 b))
{
	sorting.table = table;
	sorting.compare = compare;
	vec_sort(ids, compare_ids);
	sorting.table = NULL;
}

const char *op_image_name(const struct op_table *table, u32 image)
{
	const char *name = op_text(table, table->images.at[image].name);

	return table->long_names ? name : path_base(name);
}

struct source_line op_source_line(struct op_table *table, const struct op_symbol *symbol,
				  u64 address)
{
	struct symbolizer *symbolizer = table->report.symbolizer;
	struct source_line line;

	if (!ENABLED(FEATURE_LINES) ||
	    !symbolizer_lines(symbolizer, symbol->binary, address, &line, 1)) {
		table->out_of_memory |= symbolizer_ran_out(symbolizer);
		return (struct source_line){ 0 };
	}
	line.file = strings_intern(&table->report.strings, symbolizer_text(symbolizer, line.file));
	table->out_of_memory |= line.file == NONE;
	return line;
}

void op_table_free(struct op_table *table)
{
	table_free(&table->images);
	table_free(&table->symbols);
	table_free(&table->items);
	table_free(&table->columns);
	table_free(&table->cells);
	vec_free(&table->shown);
}
