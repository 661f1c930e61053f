//build: APPLET_OPREPORT APPLET_OPANNOTATE
#include "applets/oprofile/table.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/report/arcs.h"

#define PAGE_MASK 0xfffULL
#define UNEVEN 1.1 /* varying one count gives under 1.05 */
#define LEAST_SAMPLES_TO_JUDGE 50

struct separation_word {
	char name[9];
	u8 bits;
};

/* A process cannot be merged while its threads stay apart. */
static const struct separation_word merge_words[] = {
	{ "lib", OP_LIB | OP_KERNEL },
	{ "tid", OP_TID },
	{ "tgid", OP_TID | OP_TGID },
	{ "cpu", OP_CPU },
	{ "all", OP_ALL_SEPARATION },
	{ "unitmask" },
	{ "" },
};

static bool add_merge_words(const char *list, unsigned *bits)
{
	char word[16];

	while (text_next_item(&list, word, sizeof(word))) {
		const struct separation_word *each = merge_words;

		while (each->name[0] && !names_equal(each->name, word))
			each++;
		if (!each->name[0])
			return false;
		*bits |= each->bits;
	}
	return true;
}

int op_table_check_choices(struct op_table *table, struct err *err)
{
	const struct op_choices *choices = table->choices;
	const char *demangle = choices->demangle ? choices->demangle : "normal";
	char percent[32];
	unsigned merged = 0;
	u64 millionths = 0;

	vec_each(&choices->merge, list)
		if (!add_merge_words(*list, &merged))
			return err_usage(err,
					 "unknown merge option in '%s'; choose from cpu, lib, tid, "
					 "tgid, unitmask and all",
					 *list);
	table->separation = OP_ALL_SEPARATION & ~merged;
	if (choices->exclude_dependent && merged & OP_LIB)
		return err_usage(err, "--exclude-dependent is incompatible with --merge=lib; give "
				      "only one of them");
	table->demangles = !names_equal(demangle, "none");
	if (table->demangles && !names_equal(demangle, "normal") && !names_equal(demangle, "smart"))
		return err_usage(err, "unknown --demangle '%s'; choose none, normal or smart",
				 demangle);
	if (!choices->threshold)
		return 0;
	TEXT_COPY(percent, choices->threshold);
	if (text_ends_with(percent, "%"))
		percent[strlen(percent) - 1] = 0;
	if (!parse_decimal(percent, 1000000, &millionths) || millionths > 100000000)
		return err_usage(err,
				 "illegal threshold value '%s'; give a percentage from 0 to 100",
				 choices->threshold);
	table->threshold = (double)millionths / 1e6;
	return 0;
}

static bool has_kernel_names(const struct report *report)
{
	vec_each(&report->places, place)
		if (place->key.mangled &&
		    report->images.at[place->key.image].key.kind == IMAGE_KERNEL)
			return true;
	return false;
}

static u32 intern(struct op_table *table, const char *text)
{
	u32 id = strings_intern(&table->report.strings, text);

	table->out_of_memory |= id == NONE;
	return id;
}

static void read_settings(struct op_table *table)
{
	const struct profile_run *run = &table->report.run;
	char list[64], kernel[SETTING_BYTES] = "/proc/kallsyms";

	table->separation &= op_recorded_separation(run);
	table->hides_kernel = op_setting(run, "--no-vmlinux", list, sizeof(list)) ||
			      !has_kernel_names(&table->report);
	op_setting(run, "--vmlinux", kernel, sizeof(kernel));
	table->kernel = intern(table, table->hides_kernel ? "/no-vmlinux" : kernel);
	if (!op_setting(run, "--callgraph", list, sizeof(list)) || !parse_u64(list, &table->depth))
		table->depth = UINT64_MAX;
	table->backend = op_backend(run->cpu, run->isa);
}

static u32 add_image(struct op_table *table, u32 path, enum image_kind kind, i32 pid)
{
	struct op_image_key key = { path, pid };
	u32 id = table_intern(&table->images, &key);

	if (id == NONE) {
		table->out_of_memory = true;
	} else if (!table->images.at[id].name) {
		table->images.at[id].name = path;
		table->images.at[id].kind = kind;
		table->images.at[id].low = UINT64_MAX;
	}
	return id;
}

static u32 kernel_image(struct op_table *table, const char *path)
{
	char name[128];

	if (table->hides_kernel || !strcmp(path, "[kernel]"))
		return add_image(table, table->kernel, IMAGE_KERNEL, 0);
	op_module_path(path, name, sizeof(name));
	return add_image(table, intern(table, name), IMAGE_KERNEL, 0);
}

static u32 image_of(struct op_table *table, const struct place_key *place,
		    const struct task_key *task)
{
	const struct report_image_key *from = &table->report.images.at[place->image].key;
	bool is_private = from->kind == IMAGE_ANON || from->kind == IMAGE_SPECIAL;
	u32 id;

	if (from->kind == IMAGE_KERNEL)
		return kernel_image(table, op_text(table, from->path));
	id = add_image(table, from->path, from->kind,
		       is_private && !table->is_comparison ? task->pid : 0);
	if (id != NONE) {
		table->images.at[id].low = MIN(table->images.at[id].low, place->address);
		table->images.at[id].high = MAX(table->images.at[id].high, place->address);
	}
	return id;
}

static u32 app_of(struct op_table *table, u32 image, const struct task_key *task)
{
	enum image_kind kind = table->images.at[image].kind;

	if (kind == IMAGE_KERNEL && (!(table->separation & OP_KERNEL) || !task->program))
		return table->separation & OP_KERNEL ? kernel_image(table, "[kernel]") : image;
	if (kind == IMAGE_FILE && !(table->separation & OP_LIB))
		return image;
	if (!task->program && !task->process)
		return add_image(table, intern(table, "[unknown]"), IMAGE_UNKNOWN, 0);
	return add_image(table, task->program ? task->program : task->process, IMAGE_FILE, 0);
}

static bool is_listed(const word_list *lists, const char *name)
{
	char item[MAX_NAME_BYTES];

	vec_each(lists, each)
		for (const char *list = *each; text_next_item(&list, item, sizeof(item));)
			if (!strcmp(item, name))
				return true;
	return false;
}

static void describe_symbol(struct op_table *table, u32 id, const struct place_key *place)
{
	struct symbolizer *symbolizer = table->report.symbolizer;
	struct op_symbol *symbol = &table->symbols.at[id];
	const struct op_choices *choices = table->choices;
	u32 mangled = symbol->key.mangled;
	const char *name = mangled ? symbolizer_text(symbolizer, mangled)
				   : op_text(table, table->images.at[symbol->key.image].name);
	struct source_line line;

	symbol->is_excluded = is_listed(&choices->exclude, name);
	symbol->is_chosen = !symbol->is_excluded &&
			    (!choices->include.len || is_listed(&choices->include, name));
	symbol->self = op_item(table, OP_SELF, id, 0);
	symbol->first_address = symbol->first_caller = symbol->first_callee = NONE;
	symbol->binary = table->report.images.at[place->image].key.binary;
	if (!mangled)
		return;
	symbol->start = place->start;
	symbol->size = place->size;
	if (table->demangles)
		mangled = symbolizer_demangle(symbolizer, mangled, true);
	symbol->name = intern(table, symbolizer_text(symbolizer, mangled));
	if (table->with_lines) {
		line = op_source_line(table, symbol, symbol->start);
		symbol->file = line.file;
		symbol->line = line.line;
	}
}

/* NONE for the mark of a cut stack, and for what --exclude-dependent drops. */
static u32 symbol_of(struct op_table *table, u32 place_id, u32 task_id)
{
	const struct task_key *task = &table->report.tasks.at[task_id].key;
	u32 known = table->symbols.len, id;
	const struct place_key *place = &table->report.places.at[place_id].key;
	struct op_symbol_key key = { 0 };

	if (report_is_cut(&table->report, place_id))
		return NONE;
	key.image = image_of(table, place, task);
	key.app = key.image == NONE ? NONE : app_of(table, key.image, task);
	if (key.app == NONE || (table->choices->exclude_dependent && key.app != key.image))
		return NONE;
	if (!table->hides_kernel || table->images.at[key.image].kind != IMAGE_KERNEL)
		key.mangled = place->mangled;
	if (key.mangled && !table->is_comparison) /* which may be of two builds */
		key.start = place->start;
	if (table->nests_threads && table->separation & OP_TGID) {
		key.pid = task->pid;
		key.tid = table->separation & OP_TID ? task->tid : task->pid;
	}
	id = table_intern(&table->symbols, &key);
	table->out_of_memory |= id == NONE;
	if (id == known)
		describe_symbol(table, id, place);
	return id;
}

/* Adds to an item in the list of one symbol that starts at *first. */
static void add_listed(struct op_table *table, u32 *first, struct op_item_key key, u32 column,
		       u64 samples)
{
	u32 known = table->items.len, id = op_item(table, key.kind, key.owner, key.part);

	if (id == known) {
		table->items.at[id].next = *first;
		*first = id;
	}
	op_item_add(table, id, column, samples);
}

static i32 split_id(const struct task_key *task, unsigned split)
{
	return split == OP_CPU   ? (i32)task->cpu
	       : split == OP_TID ? task->tid
	       : split           ? task->pid
				 : 0;
}

static u32 column_of(struct op_table *table, u32 event, u32 task)
{
	struct op_column_key key = { event,
				     split_id(&table->report.tasks.at[task].key, table->split) };
	u32 column = table_intern(&table->columns, &key);

	table->out_of_memory |= column == NONE;
	return column;
}

static u32 column_of_stack(void *user, const struct report_count *count)
{
	struct op_table *table = user;
	u32 leaf = table->report.nodes.at[count->key.node].key.place;

	if (!count->tally.samples || symbol_of(table, leaf, count->key.task) == NONE)
		return NONE;
	return column_of(table, count->key.event, count->key.task);
}

static u32 symbol_in_stack(void *user, const struct report_count *count, u32 place)
{
	struct op_table *table = user;
	u32 id = symbol_of(table, place, count->key.task);

	return id == NONE || table->symbols.at[id].is_excluded ? NONE : id;
}

static void add_arcs(struct op_table *table, u32 event)
{
	const struct arc_ends ends = { column_of_stack, symbol_in_stack, table, table->depth };
	arc_table arcs = { 0 };

	if (!report_arcs_between(&table->report, event, &ends, &arcs))
		table->out_of_memory = true;
	vec_each(&arcs, arc) {
		const struct arc_key *key = &arc->key;

		add_listed(table, &table->symbols.at[key->callee].first_caller,
			   (struct op_item_key){ key->caller, OP_CALLER, key->callee }, key->group,
			   arc->tally.samples);
		add_listed(table, &table->symbols.at[key->caller].first_callee,
			   (struct op_item_key){ key->callee, OP_CALLEE, key->caller }, key->group,
			   arc->tally.samples);
	}
	table_free(&arcs);
}

static void add_row(struct op_table *table, u32 event, const struct report_row *row)
{
	u64 samples = row->self.samples,
	    address = table->report.places.at[row->key.place].key.address;
	u32 id = samples ? symbol_of(table, row->key.place, row->key.task) : NONE;
	u32 column = id == NONE ? NONE : column_of(table, event, row->key.task);
	struct op_symbol *symbol;

	if (column == NONE || !table->symbols.at[id].is_chosen)
		return;
	symbol = &table->symbols.at[id];
	table->columns.at[column].total += samples;
	op_item_add(table, symbol->self, column, samples);
	op_item_add(table, op_item(table, OP_APP, symbol->key.app, 0), column, samples);
	op_item_add(table, op_item(table, OP_IMAGE, symbol->key.app, symbol->key.image), column,
		    samples);
	if (table->with_addresses)
		add_listed(table, &symbol->first_address,
			   (struct op_item_key){ address, OP_ADDRESS, id }, column, samples);
}

static void add_rows(struct op_table *table, u32 event)
{
	row_table rows = { 0 };

	if (!report_rows(&table->report, event, OP_TABLE_FIELDS, &rows))
		table->out_of_memory = true;
	vec_each(&rows, row)
		add_row(table, event, row);
	table_free(&rows);
}

/*
 * When the timer took over from an event in mid-run, the two answer the same question. Scripts
 * expect one column, so they get the event that covers more time.
 */
static bool is_shown(const struct report *report, const struct report_event *event)
{
	if (!op_spec_shows(event))
		return false;
	vec_each(&report->events, other)
		if (other->side == event->side && op_spec_shows(other) &&
		    event_kind(other->flags) != event_kind(event->flags) &&
		    other->covered_ns > event->covered_ns &&
		    other->covered_ns + event->covered_ns <= report->run.duration_ns / 8 * 9)
			return false;
	return true;
}

static bool varies(const struct op_table *table, unsigned split)
{
	const struct report *report = &table->report;
	const struct task_key *first = NULL;

	vec_each(&report->counts, count) {
		const struct task_key *task = &report->tasks.at[count->key.task].key;

		if (report->events.at[count->key.event].flags & EVENT_IS_TIMING)
			continue;
		if (!first)
			first = task;
		if (table->separation & split && split_id(task, split) != split_id(first, split))
			return true;
	}
	return false;
}

static int choose_split(struct op_table *table, struct err *err)
{
	const struct report *report = &table->report;
	bool by_cpu = varies(table, OP_CPU);
	u32 events = 0;

	vec_each(&report->events, event)
		events += event->side == SIDE_NEW && is_shown(report, event);
	if (!table->nests_threads)
		table->split = varies(table, OP_TID)    ? OP_TID
			       : varies(table, OP_TGID) ? OP_TGID
							: 0;
	if (!table->nests_threads && (events > 1) + by_cpu + (table->split != 0) > 1)
		return err_usage(err,
				 "Already displaying results for parameter %s; try --merge %s, or "
				 "select with %s",
				 events > 1 ? "event" : "cpu",
				 !table->split          ? "cpu"
				 : events > 1 && by_cpu ? "cpu,tgid"
							: "tgid",
				 events > 1 ? "event:NAME" : "cpu:N");
	if (by_cpu)
		table->split = OP_CPU;
	return 0;
}

static int compare_columns(const struct op_table *table, u32 a, u32 b)
{
	const struct op_column_key *left = &table->columns.at[a].key,
				   *right = &table->columns.at[b].key;
	struct op_event left_event, right_event;
	int order;

	op_event_describe(&left_event, table->backend, table->report.events.at[left->event].name);
	op_event_describe(&right_event, table->backend, table->report.events.at[right->event].name);
	order = strcmp(left_event.name, right_event.name);
	return order ? order : (left->id > right->id) - (left->id < right->id);
}

static int order_columns(struct op_table *table, struct err *err)
{
	const struct report_event *events = table->report.events.at;
	u64 total = 0;

	for (u32 id = 0; id < table->columns.len; id++) {
		struct op_column *column = &table->columns.at[id];

		column->old = NONE;
		if (events[column->key.event].side != SIDE_NEW)
			continue;
		op_list_add(table, &table->shown, id);
		total += column->total;
		for (u32 old = 0; table->is_comparison && old < table->columns.len; old++)
			if (events[table->columns.at[old].key.event].side == SIDE_OLD &&
			    !compare_columns(table, id, old))
				column->old = old;
		if (table->is_comparison && column->old == NONE)
			return err_set(err,
				       "the two profiles have different events, CPUs or threads; "
				       "select one event, or --merge all");
	}
	op_sort(table, &table->shown, compare_columns);
	if (total || table->out_of_memory)
		return 0;
	return err_set(err, "error: no sample files found: profile specification too strict ?");
}

static void name_private_images(struct op_table *table)
{
	char name[160];

	vec_each(&table->images, image) {
		if (image->kind != IMAGE_ANON && image->kind != IMAGE_SPECIAL)
			continue;
		TEXT_FORMAT(name, "%.64s (tgid:%d range:0x%llx-0x%llx)",
			    image->kind == IMAGE_ANON ? "anon" : op_text(table, image->key.path),
			    MAX(image->key.pid, 0), image->low & ~PAGE_MASK,
			    image->high | PAGE_MASK);
		image->name = intern(table, name);
	}
	vec_each(&table->symbols, symbol) {
		const struct op_image *image = &table->images.at[symbol->key.image];

		/* The rest of a kernel that has names is not an image with no symbols. */
		if (!symbol->key.mangled)
			symbol->name = image->kind == IMAGE_KERNEL && !table->hides_kernel
					       ? intern(table, "[unknown]")
					       : image->name;
	}
}

/*
 * OProfile's layouts have room only for samples, so each must stand for as many events as the next.
 * Where they do not, as after runs with different counts, their number is shared out by weight.
 */
static void even_out(struct report *report, u32 id)
{
	struct report_event *event = &report->events.at[id];

	if (event->busy.samples < LEAST_SAMPLES_TO_JUDGE || tally_unevenness(&event->busy) < UNEVEN)
		return;
	event->period = event->busy.weight / event->busy.samples;
	applet_say("warning: the samples of %s were taken at different counts, and are weighted "
		   "to their mean, %llu",
		   event->name, event->period);
	report_even_out(report, id);
}

int op_table_build(struct op_table *table, struct err *err)
{
	struct report *report = &table->report;

	read_settings(table);
	if (choose_split(table, err))
		return -1;
	for (u32 event = 0; event < report->events.len; event++) {
		if (!is_shown(report, &report->events.at[event]))
			continue;
		even_out(report, event);
		if (report->fields & FIELD_STACK)
			add_arcs(table, event);
		add_rows(table, event);
	}
	name_private_images(table);
	if (order_columns(table, err))
		return -1;
	return table->out_of_memory ? err_memory(err) : 0;
}
