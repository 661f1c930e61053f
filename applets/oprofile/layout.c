//build: APPLET_OPREPORT APPLET_OPANNOTATE
#include "applets/oprofile/layout.h"

const char *op_format_percent(char text[DECIMAL_BYTES], double percent)
{
	char number[DECIMAL_BYTES];
	int exponent = 0;

	if (percent <= 0) {
		text_copy(text, DECIMAL_BYTES, "      0");
	} else if (percent > 0.001) {
		text_format(text, DECIMAL_BYTES, "%7.7s", text_decimal(number, percent, 4));
	} else {
		for (; percent < 0.995; exponent++)
			percent *= 10;
		text_format(text, DECIMAL_BYTES, "%se-%02d", text_decimal(number, percent, 1),
			    exponent);
	}
	return text;
}

void op_column_event(const struct op_table *table, u32 column, struct op_event *event)
{
	const struct report_event *recorded =
		&table->report.events.at[table->columns.at[column].key.event];
	char name[sizeof(recorded->name)];

	TEXT_FORMAT(name, "%.*s", (int)strcspn(recorded->name, ":"), recorded->name);
	op_event_describe(event, table->backend, name);
	event->count = recorded->period;
}

static void write_events(const struct op_table *table, const char *prefix, struct out *out)
{
	struct op_event event;
	u32 last = NONE;

	vec_each(&table->shown, column) {
		if (table->columns.at[*column].key.event == last)
			continue;
		last = table->columns.at[*column].key.event;
		op_column_event(table, *column, &event);
		out_printf(out, "%sCounted ", prefix);
		out_name(out, event.name);
		out_text(out, " events (");
		out_name(out, event.description);
		out_printf(out, ") with a unit mask of 0x%02x (%s) count %llu\n", event.unit_mask,
			   event.unit_mask ? "Fixed by the event" : "No unit mask", event.count);
	}
}

void op_write_header(const struct op_table *table, const char *prefix, struct out *out)
{
	const struct profile_run *run = &table->report.run;
	char value[8];
	bool is_timer = op_setting(run, "--timer", value, sizeof(value));

	out_printf(out, "%sCPU: %s", prefix, op_cpu_name(is_timer ? NULL : table->backend));
	if (run->cpu_mhz)
		out_printf(out, ", speed %u MHz (estimated)", run->cpu_mhz);
	out_char(out, '\n');
	if (is_timer)
		out_printf(out, "%sProfiling through timer interrupt\n", prefix);
	else
		write_events(table, prefix, out);
	for (u32 i = 0; table->split && i < table->shown.len; i++)
		out_printf(out, "%s%s %d\n", prefix,
			   table->split == OP_CPU   ? "Samples on CPU"
			   : table->split == OP_TID ? "Processes with a thread ID of"
						    : "Processes with a thread group ID of",
			   table->columns.at[table->shown.at[i]].key.id);
}
