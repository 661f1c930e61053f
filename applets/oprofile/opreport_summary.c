//build: APPLET_OPREPORT
/* opreport with no -l: applications, each with its images. */
#include "applets/oprofile/opreport.h"

#define HEAD_WIDTH 17

static u32 image_of_item(const struct op_table *table, u32 item)
{
	const struct op_item_key *key = &table->items.at[item].key;

	return key->kind == OP_APP ? key->owner : (u32)key->part;
}

static int by_samples(const struct op_table *table, u32 item, u32 other)
{
	int order = op_compare_samples(table, item, other);

	return order ? order
		     : strcmp(op_image_name(table, image_of_item(table, item)),
			      op_image_name(table, image_of_item(table, other)));
}

static int by_samples_reversed(const struct op_table *table, u32 item, u32 other)
{
	return by_samples(table, other, item);
}

static void write_heads(const struct opreport *job, const char *indent)
{
	const struct op_table *table = &job->table;
	struct op_event event;
	char head[96];

	if (job->style.no_header)
		return;
	out_text(job->out, indent);
	vec_each(&table->shown, column) {
		op_column_event(table, *column, &event);
		if (table->split)
			TEXT_FORMAT(head, "%s:%d",
				    table->split == OP_CPU   ? "cpu"
				    : table->split == OP_TID ? "tid"
							     : "tgid",
				    table->columns.at[*column].key.id);
		else
			TEXT_FORMAT(head, "%s:%llu", event.name, event.count);
		if (strlen(head) > HEAD_WIDTH)
			memcpy(head + HEAD_WIDTH - 3, "...", 4);
		out_repeat(job->out, ' ', HEAD_WIDTH - strlen(head));
		out_name(job->out, head);
		out_char(job->out, '|');
	}
	out_printf(job->out, "\n%s", indent);
	for (u32 i = 0; i < table->shown.len; i++)
		out_text(job->out, "  samples|      %|");
	out_printf(job->out, "\n%s", indent);
	out_repeat(job->out, '-', (HEAD_WIDTH + 1) * table->shown.len);
	out_char(job->out, '\n');
}

static void write_row(const struct opreport *job, const char *indent, u32 item, u32 whole)
{
	const struct op_table *table = &job->table;
	char percent[DECIMAL_BYTES];

	out_text(job->out, indent);
	vec_each(&table->shown, column)
		out_printf(job->out, "%9llu %s ", op_samples(table, item, *column),
			   op_format_percent(percent, op_percent(table, item, whole, *column)));
	out_name(job->out, op_image_name(table, image_of_item(table, item)));
	out_char(job->out, '\n');
}

static void write_images(struct opreport *job, u32 app, const id_list *all_images)
{
	struct op_table *table = &job->table;
	u32 owner = table->items.at[app].key.owner, whole = job->style.global_percent ? NONE : app;
	bool has_others = false;
	id_list images = { 0 };

	vec_each(all_images, item)
		if (table->items.at[*item].key.owner == owner) {
			has_others |= image_of_item(table, *item) != owner;
			if (op_passes_threshold(table, *item, whole))
				op_list_add(table, &images, *item);
		}
	if (has_others && images.len) {
		write_heads(job, "\t");
		vec_each(&images, item)
			write_row(job, "\t", *item, whole);
	}
	vec_free(&images);
}

void opreport_write_summary(struct opreport *job)
{
	struct op_table *table = &job->table;
	id_list apps = { 0 }, images = { 0 };

	for (u32 item = 0; item < table->items.len; item++) {
		if (table->items.at[item].key.kind == OP_APP &&
		    op_passes_threshold(table, item, NONE))
			op_list_add(table, &apps, item);
		if (table->items.at[item].key.kind == OP_IMAGE)
			op_list_add(table, &images, item);
	}
	op_sort(table, &apps, job->style.reverse ? by_samples_reversed : by_samples);
	op_sort(table, &images, job->style.reverse ? by_samples_reversed : by_samples);
	write_heads(job, "");
	vec_each(&apps, app) {
		write_row(job, "", *app, NONE);
		write_images(job, *app, &images);
	}
	vec_free(&apps);
	vec_free(&images);
}
