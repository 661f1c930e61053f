//build: APPLET_OPREPORT
/* opreport -l, -d and -c. */
#include "applets/oprofile/opreport.h"

#define RULE_WIDTH 79

enum width {
	WIDTH_VMA = 9,
	WIDTH_SAMPLES = 9,
	WIDTH_CUMULATIVE_SAMPLES = 14,
	WIDTH_PERCENT = 9,
	WIDTH_CUMULATIVE_PERCENT = 11,
	WIDTH_DIFF = 10,
	WIDTH_LINE = 28,
	WIDTH_NAME = 25,
};

struct writer {
	struct opreport *job;
	struct op_table *table;
	bool shows_image, shows_app;
	int address_digits;
	size_t owed; /* the last cell's padding, written only if another follows */
};

/* One line of the table. With no symbol it is the line of heads. */
struct row {
	const struct op_symbol *symbol;
	u32 item, whole, running; /* the last is a sum for -a */
	bool is_address, is_indented, is_self;
};

static void write_cell(struct writer *writer, const char *text, size_t width)
{
	size_t length;

	out_repeat(writer->job->out, ' ', writer->owed);
	length = out_name(writer->job->out, text);
	writer->owed = length < width ? width - length : 1;
}

/* Parsers of the call graph split it at spaces, and a source position at its colon. */
static const char *as_field(const struct writer *writer, char *text, const char *separators)
{
	const char *suffix = strstr(text, " (tgid:");

	for (char *at = text; writer->job->style.callgraph && *at && at != suffix; at++)
		if (strchr(separators, *at))
			*at = '_';
	return text;
}

static void write_image(struct writer *writer, u32 image)
{
	char name[MAX_NAME_BYTES];

	TEXT_COPY(name, op_image_name(writer->table, image));
	write_cell(writer, as_field(writer, name, " "), WIDTH_NAME);
}

static void write_position(struct writer *writer, const struct row *row)
{
	struct op_table *table = writer->table;
	struct source_line at = { .file = row->symbol->file, .line = row->symbol->line };
	char text[MAX_NAME_BYTES] = "(no location information)";

	if (row->is_address)
		at = op_source_line(table, row->symbol, table->items.at[row->item].key.part);
	if (at.file) {
		const char *path = op_text(table, at.file);

		TEXT_COPY(text, table->long_names ? path : path_base(path));
		as_field(writer, text, " :");
		TEXT_APPEND(text, ":%u", at.line);
	}
	write_cell(writer, text, WIDTH_LINE);
}

static const char *format_change(char text[DECIMAL_BYTES], double before, double after)
{
	char number[DECIMAL_BYTES];

	if (before <= 0 || after <= 0)
		return before > 0 ? "---" : after > 0 ? "+++" : "0";
	if (before == after)
		return "0";
	text_decimal(number, 100 * (after > before ? after - before : before - after) / before, 4);
	text_format(text, DECIMAL_BYTES, "%c%.*s", after > before ? '+' : '-',
		    (int)MAX(7, strcspn(number, ".")), number);
	if (text_ends_with(text, "."))
		text[strlen(text) - 1] = 0;
	return text;
}

static void write_amounts(struct writer *writer, const struct row *row, u32 column)
{
	const struct op_table *table = writer->table;
	bool accumulates = writer->job->style.accumulated;
	double percent = op_percent(table, row->item, row->whole, column);
	char text[DECIMAL_BYTES];

	TEXT_FORMAT(text, "%llu", op_samples(table, row->item, column));
	write_cell(writer, row->symbol ? text : "samples", WIDTH_SAMPLES);
	TEXT_FORMAT(text, "%llu", op_samples(table, row->running, column));
	if (accumulates)
		write_cell(writer, row->symbol ? text : "cum. samples", WIDTH_CUMULATIVE_SAMPLES);
	write_cell(writer, row->symbol ? op_format_percent(text, percent) : "%", WIDTH_PERCENT);
	op_format_percent(text, op_percent(table, row->running, row->whole, column));
	if (accumulates)
		write_cell(writer, row->symbol ? text : "cum. %", WIDTH_CUMULATIVE_PERCENT);
	if (table->is_comparison)
		write_cell(writer,
			   row->symbol ? format_change(text,
						       op_percent(table, row->item, NONE,
								  table->columns.at[column].old),
						       percent)
				       : "diff %",
			   WIDTH_DIFF);
}

static void write_names(struct writer *writer, const struct row *row)
{
	if (writer->shows_image)
		write_image(writer, row->symbol->key.image);
	if (writer->shows_app)
		write_image(writer, row->symbol->key.app);
	write_cell(writer, op_text(writer->table, row->symbol->name), 0);
	if (row->is_self)
		write_cell(writer, "[self]", 0);
}

static void write_row(struct writer *writer, const struct row *row)
{
	const struct opreport_style *style = &writer->job->style;
	char address[24];

	writer->owed = row->is_indented ? 2 : 0;
	if (style->accumulated)
		op_item_add_all(writer->table, row->running, row->item);
	if (style->addresses) {
		TEXT_FORMAT(address, "%0*llx", writer->address_digits,
			    row->is_address ? writer->table->items.at[row->item].key.part
					    : row->symbol->start);
		write_cell(writer, address, WIDTH_VMA);
	}
	vec_each(&writer->table->shown, column)
		write_amounts(writer, row, *column);
	if (style->debug_info)
		write_position(writer, row);
	if (!row->is_address)
		write_names(writer, row);
	out_char(writer->job->out, '\n');
}

static void write_heads(struct writer *writer)
{
	const struct row heads = { NULL, NONE, NONE, NONE };

	if (writer->job->style.addresses)
		write_cell(writer, "vma", (size_t)writer->address_digits + 1);
	vec_each(&writer->table->shown, column)
		write_amounts(writer, &heads, *column);
	if (writer->job->style.debug_info)
		write_cell(writer, "linenr info", WIDTH_LINE);
	if (writer->shows_image)
		write_cell(writer, "image name", WIDTH_NAME);
	if (writer->shows_app)
		write_cell(writer, "app name", WIDTH_NAME);
	write_cell(writer, "symbol name", 0);
	out_char(writer->job->out, '\n');
}

int opreport_by_address(const struct op_table *table, u32 item, u32 other)
{
	u64 left = table->items.at[item].key.part, right = table->items.at[other].key.part;

	return (left > right) - (left < right);
}

static int by_rising_samples(const struct op_table *table, u32 item, u32 other)
{
	return op_compare_samples(table, other, item);
}

/* Addresses, callers or callees, as shares of their list. */
static void write_list(struct writer *writer, const struct op_symbol *owner, const id_list *items)
{
	struct op_table *table = writer->table;
	struct row row = { .whole = NONE, .running = op_new_sum(table), .is_indented = true };

	if (!writer->job->style.global_percent) {
		row.whole = op_new_sum(table);
		vec_each(items, item)
			op_item_add_all(table, row.whole, *item);
	}
	vec_each(items, item) {
		const struct op_item_key *key = &table->items.at[*item].key;

		row.item = *item;
		row.is_address = key->kind == OP_ADDRESS;
		row.is_self = key->kind == OP_SELF;
		row.symbol = row.is_address || row.is_self ? owner : &table->symbols.at[key->part];
		if (row.is_address || row.is_self || op_passes_threshold(table, *item, row.whole))
			write_row(writer, &row);
	}
}

static void write_rule(const struct writer *writer)
{
	out_repeat(writer->job->out, '-', RULE_WIDTH);
	out_char(writer->job->out, '\n');
}

static void write_block(struct writer *writer, const struct row *row, id_list *items)
{
	struct op_table *table = writer->table;

	op_list_items(table, row->symbol->first_caller, items);
	op_sort(table, items, by_rising_samples);
	write_list(writer, row->symbol, items);
	write_row(writer, row);
	op_list_items(table, row->symbol->first_callee, items);
	op_list_add(table, items, row->item);
	op_sort(table, items, op_compare_samples);
	write_list(writer, row->symbol, items);
	write_rule(writer);
}

static void choose_columns(struct writer *writer)
{
	const struct op_table *table = writer->table;
	u32 app = NONE;

	vec_each(&writer->job->symbols, id) {
		const struct op_symbol *symbol = &table->symbols.at[*id];

		writer->shows_image |= symbol->key.image != symbol->key.app;
		if (symbol->start > UINT32_MAX)
			writer->address_digits = 16;
	}
	vec_each(&table->symbols, symbol)
		if (symbol->is_chosen) {
			writer->shows_app |= app != NONE && symbol->key.app != app;
			app = symbol->key.app;
		}
}

void opreport_write_symbols(struct opreport *job)
{
	struct op_table *table = &job->table;
	struct writer writer = { job, table, .address_digits = 8 };
	struct row row = { .whole = NONE, .running = op_new_sum(table) };
	id_list items = { 0 };

	choose_columns(&writer);
	if (!job->style.no_header)
		write_heads(&writer);
	if (job->style.callgraph)
		write_rule(&writer);
	vec_each(&job->symbols, id) {
		row.symbol = &table->symbols.at[*id];
		row.item = row.symbol->self;
		if (job->style.callgraph) {
			write_block(&writer, &row, &items);
			continue;
		}
		write_row(&writer, &row);
		op_list_items(table, row.symbol->first_address, &items);
		op_sort(table, &items, opreport_by_address);
		if (items.len)
			write_list(&writer, row.symbol, &items);
	}
	vec_free(&items);
}
