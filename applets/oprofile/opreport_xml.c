//build: APPLET_OPREPORT
/* opreport -X, as opreport.xsd describes it. Symbols keep their ids from the table. */
#include "applets/oprofile/opreport.h"
#include "core/image/files.h"

#define MAX_FUNCTION_BYTES (16U << 20)

static void write_attribute(struct out *out, const char *name, const char *value)
{
	out_printf(out, " %s=\"", name);
	while (*value) {
		u32 length = utf8_length(value);
		/* XML has no way to write control codes, U+FFFE or U+FFFF. */
		bool is_legal = length && *value >= ' ' && !text_after(value, "\xef\xbf\xbe") &&
				!text_after(value, "\xef\xbf\xbf");

		if (!is_legal)
			out_printf(out, "\\x%02x", *value);
		else if (strchr("&<>\"", *value))
			out_printf(out, "&#%d;", *value);
		else
			out_bytes(out, value, length);
		value += is_legal ? length : 1;
	}
	out_char(out, '"');
}

static void open_named(const struct opreport *job, const char *element, u32 image)
{
	out_printf(job->out, "<%s", element);
	write_attribute(job->out, "name", op_image_name(&job->table, image));
	out_text(job->out, ">\n");
}

static void write_counts(const struct opreport *job, u32 item)
{
	const struct op_table *table = &job->table;
	bool has_any = false;

	for (u32 i = 0; i < table->shown.len; i++) {
		u64 samples = op_samples(table, item, table->shown.at[i]);

		if (!samples && (has_any || i + 1 < table->shown.len))
			continue;
		has_any = true;
		if (table->shown.len > 1)
			out_printf(job->out, "<count class=\"class%u\">%llu</count>\n", i, samples);
		else
			out_printf(job->out, "<count>%llu</count>\n", samples);
	}
}

static void write_setup(const struct opreport *job)
{
	const struct op_table *table = &job->table;
	const char *type = op_cpu_type(table->backend);
	struct op_event event;
	u32 last = NONE;

	out_printf(job->out,
		   "<?xml version=\"1.0\" ?>\n<profile schemaversion=\"3.1\" cputype=\"%.*s\" "
		   "processor=\"%s\" mhz=\"%u\"",
		   (int)strcspn(type, "/"), type, path_base(type), table->report.run.cpu_mhz);
	write_attribute(job->out, "title", op_command_line());
	out_text(job->out, ">\n<options/>\n<setup>\n");
	vec_each(&table->shown, column) {
		if (table->columns.at[*column].key.event == last)
			continue;
		last = table->columns.at[*column].key.event;
		op_column_event(table, *column, &event);
		out_printf(job->out, "<eventsetup id=\"%u\"", last);
		write_attribute(job->out, "eventname", event.name);
		out_printf(job->out, " unitmask=\"%u\" setupcount=\"%llu\"/>\n", event.unit_mask,
			   event.count);
	}
	out_text(job->out, "</setup>\n");
	if (table->shown.len < 2)
		return;
	out_text(job->out, "<classes>\n");
	for (u32 i = 0; i < table->shown.len; i++) {
		const struct op_column_key *key = &table->columns.at[table->shown.at[i]].key;

		op_column_event(table, table->shown.at[i], &event);
		out_printf(job->out, "<class name=\"class%u\" event=\"%u\"", i, key->event);
		if (table->split)
			out_printf(job->out, " cpu=\"%d\"", key->id);
		out_printf(job->out, " mask=\"%u\"/>\n", event.unit_mask);
	}
	out_text(job->out, "</classes>\n");
}

static u32 far_symbol(const struct op_table *table, u32 item)
{
	const struct op_item_key *key = &table->items.at[item].key;

	return key->kind == OP_SELF ? key->owner : (u32)key->part;
}

/* A list holds bare symbols if all are in the owner's image, else each inside its module. */
static void write_calls(struct opreport *job, const char *element, const struct op_symbol *owner,
			id_list *items)
{
	const struct op_table *table = &job->table;
	bool has_modules = false;

	op_sort(table, items, op_compare_samples);
	vec_each(items, item)
		has_modules |=
			table->symbols.at[far_symbol(table, *item)].key.image != owner->key.image;
	out_printf(job->out, "<%s>\n", element);
	vec_each(items, item) {
		u32 id = far_symbol(table, *item);

		if (has_modules)
			open_named(job, "module", table->symbols.at[id].key.image);
		out_printf(job->out, "<symbol idref=\"%u\"%s>\n", id,
			   *item == owner->self ? " self=\"true\"" : "");
		write_counts(job, *item);
		out_text(job->out, has_modules ? "</symbol>\n</module>\n" : "</symbol>\n");
	}
	out_printf(job->out, "</%s>\n", element);
}

static void write_symbol(struct opreport *job, u32 id)
{
	const struct op_symbol *symbol = &job->table.symbols.at[id];
	id_list items = { 0 };

	out_printf(job->out, "<symbol idref=\"%u\">\n", id);
	if (job->style.callgraph) {
		op_list_items(&job->table, symbol->first_caller, &items);
		write_calls(job, "callers", symbol, &items);
		op_list_items(&job->table, symbol->first_callee, &items);
		op_list_add(&job->table, &items, symbol->self);
		write_calls(job, "callees", symbol, &items);
	}
	write_counts(job, symbol->self);
	out_text(job->out, "</symbol>\n");
	vec_free(&items);
}

enum level { LEVEL_APP, LEVEL_THREAD, LEVEL_IMAGE, LEVEL_SYMBOL };

/* Symbols of one element compare equal at its level. An application's own image comes first. */
static int compare_at(const struct op_table *table, u32 a, u32 b, enum level level)
{
	const struct op_symbol_key *x = &table->symbols.at[a].key, *y = &table->symbols.at[b].key;
	const i64 keys[][2] = {
		{ x->pid, y->pid },
		{ x->app, y->app },
		{ x->tid, y->tid },
		{ x->image == x->app ? -1 : (i64)x->image,
		  y->image == y->app ? -1 : (i64)y->image },
	};

	for (u32 i = 0; i < MIN(level + 2U, ARRAY_LEN(keys)); i++)
		if (keys[i][0] != keys[i][1])
			return keys[i][0] < keys[i][1] ? -1 : 1;
	return 0;
}

static int by_nesting(const struct op_table *table, u32 a, u32 b)
{
	int order = compare_at(table, a, b, LEVEL_IMAGE);

	return order ? order
		     : op_compare_samples(table, table->symbols.at[a].self,
					  table->symbols.at[b].self);
}

/* Returns the name of the element that it opened, or NULL if this level has none. */
static const char *open_level(const struct opreport *job, const struct op_symbol_key *key,
			      enum level level)
{
	bool has_threads = job->table.separation & OP_TGID;

	if (level == LEVEL_APP && has_threads) {
		out_printf(job->out, "<process pid=\"%d\"", key->pid);
		write_attribute(job->out, "name", op_image_name(&job->table, key->app));
		out_text(job->out, ">\n");
		return "process";
	}
	if (level == LEVEL_APP) {
		open_named(job, "binary", key->app);
		return "binary";
	}
	if (level == LEVEL_THREAD && has_threads) {
		out_printf(job->out, "<thread tid=\"%d\">\n", key->tid);
		return "thread";
	}
	if (level == LEVEL_IMAGE && (has_threads || key->image != key->app)) {
		open_named(job, "module", key->image);
		return "module";
	}
	return NULL;
}

static bool is_listed(const struct opreport *job, u32 id)
{
	const struct op_symbol *symbol = &job->table.symbols.at[id];

	return symbol->is_chosen && op_passes_threshold(&job->table, symbol->self, NONE);
}

/* Writes the elements of one level for ids[0..count), whose totals include hidden symbols. */
static void write_level(struct opreport *job, const u32 *ids, u32 count, enum level level)
{
	struct op_table *table = &job->table;

	for (u32 first = 0, end; first < count; first = end) {
		u32 sum = level == LEVEL_SYMBOL ? NONE : op_new_sum(table);
		bool has_listed = false;
		const char *element;

		end = first + 1;
		if (level == LEVEL_SYMBOL) {
			if (is_listed(job, ids[first]))
				write_symbol(job, ids[first]);
			continue;
		}
		for (end = first; end < count && !compare_at(table, ids[first], ids[end], level);
		     end++) {
			op_item_add_all(table, sum, table->symbols.at[ids[end]].self);
			has_listed |= is_listed(job, ids[end]);
		}
		if (!has_listed)
			continue;
		element = open_level(job, &table->symbols.at[ids[first]].key, level);
		if (element)
			write_counts(job, sum);
		write_level(job, ids + first, end - first, level + 1);
		if (element)
			out_printf(job->out, "</%s>\n", element);
	}
}

/* The schema takes whole words. */
static int hex_digits(u64 address)
{
	return address > UINT32_MAX ? 16 : 8;
}

static void write_position(const struct opreport *job, u32 file, u32 line)
{
	if (!job->style.debug_info || !file)
		return;
	write_attribute(job->out, "file", op_text(&job->table, file));
	out_printf(job->out, " line=\"%u\"", line);
}

static void write_symbol_table(const struct opreport *job)
{
	out_text(job->out, "<symboltable>\n");
	for (u32 id = 0; id < job->table.symbols.len; id++) {
		const struct op_symbol *symbol = &job->table.symbols.at[id];

		if (!job->style.callgraph && !is_listed(job, id))
			continue;
		out_printf(job->out, "<symboldata id=\"%u\"", id);
		write_attribute(job->out, "name", op_text(&job->table, symbol->name));
		write_position(job, symbol->file, symbol->line);
		if (symbol->start)
			out_printf(job->out, " startingaddr=\"%0*llx\"", hex_digits(symbol->start),
				   symbol->start);
		out_text(job->out, "/>\n");
	}
	out_text(job->out, "</symboltable>\n");
}

static void write_details(struct opreport *job)
{
	struct op_table *table = &job->table;
	id_list items = { 0 };

	out_text(job->out, "<detailtable>\n");
	vec_each(&job->symbols, id) {
		const struct op_symbol *symbol = &table->symbols.at[*id];

		op_list_items(table, symbol->first_address, &items);
		op_sort(table, &items, opreport_by_address);
		out_printf(job->out, "<symboldetails id=\"%u\">\n", *id);
		vec_each(&items, item) {
			u64 address = table->items.at[*item].key.part;
			struct source_line at = { 0 };

			if (job->style.debug_info)
				at = op_source_line(table, symbol, address);
			out_printf(job->out, "<detaildata id=\"%u\" vmaoffset=\"%0*llx\"", *item,
				   hex_digits(address - symbol->start), address - symbol->start);
			write_position(job, at.file, at.line);
			out_text(job->out, ">\n");
			write_counts(job, *item);
			out_text(job->out, "</detaildata>\n");
		}
		out_text(job->out, "</symboldetails>\n");
	}
	out_text(job->out, "</detailtable>\n");
	vec_free(&items);
}

static void write_bytes(const struct opreport *job, u32 id)
{
	const struct op_symbol *symbol = &job->table.symbols.at[id];
	const struct symbolizer *symbolizer = job->table.report.symbolizer;
	const char *path =
		symbolizer_text(symbolizer, symbolizer_binary(symbolizer, symbol->binary).code);
	u32 size = MIN(symbol->size, MAX_FUNCTION_BYTES);
	struct file_stamp stamp;
	struct elf_file *elf;
	u8 chunk[1024];
	size_t got;

	if (!size || elf_open_path(&elf, path, &stamp))
		return;
	out_printf(job->out, "<bytes id=\"%u\">", id);
	for (u32 done = 0; (got = elf_read_address(elf, symbol->start + done, chunk,
						   MIN(sizeof(chunk), size - done)));
	     done += (u32)got)
		for (size_t i = 0; i < got; i++)
			out_printf(job->out, "%02X", chunk[i]);
	out_text(job->out, "</bytes>\n");
	elf_close(elf);
}

void opreport_write_xml(struct opreport *job)
{
	id_list ids = { 0 };

	for (u32 id = 0; id < job->table.symbols.len; id++)
		op_list_add(&job->table, &ids, id);
	op_sort(&job->table, &ids, by_nesting);
	write_setup(job);
	write_level(job, ids.at, ids.len, LEVEL_APP);
	write_symbol_table(job);
	if (job->style.details) {
		write_details(job);
		out_text(job->out, "<bytestable>\n");
		vec_each(&job->symbols, id)
			write_bytes(job, *id);
		out_text(job->out, "</bytestable>\n");
	}
	out_text(job->out, "</profile>\n");
	vec_free(&ids);
}
