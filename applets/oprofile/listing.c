//build: FEATURE_OPROFILE_NAMES
#include "applets/oprofile/listing.h"

#define ABOUT "Where a PMU cannot sample cycles, a timer stands in, with a warning."

/* Cycles come first and the timer last, as every machine takes those two. */
struct listing {
	struct table_walk walk;
	bool started, ended;
	struct op_event event;
};

static const char *next_name(struct listing *listing)
{
	if (!listing->started) {
		listing->started = true;
		return "cycles";
	}
	while (table_next_event(&listing->walk))
		if (!listing->walk.event.lacked &&
		    strcmp(listing->walk.event.name, "cpu_cycles") != 0)
			return listing->walk.event.name;
	listing->ended = true;
	return "cpu-clock";
}

static bool next_event(struct listing *listing)
{
	if (listing->ended)
		return false;
	op_event_describe(&listing->event, listing->walk.backend, next_name(listing));
	return true;
}

void op_list_text(const struct cpu_backend *backend, struct out *out)
{
	struct listing listing = { .walk.backend = backend };
	const struct op_event *event = &listing.event;

	out_printf(out, "oprofile: available events for CPU type \"%s\"\n\n" ABOUT "\n\n",
		   op_cpu_name(backend));
	while (next_event(&listing)) {
		out_printf(out, "%s: (counter: all)\n\t%s (min count: %u)\n", event->name,
			   event->description, event->min_count);
		if (event->unit_mask)
			out_printf(out, "\tUnit masks (default 0x%x)\n\t----------\n\t0x%02x: %s\n",
				   event->unit_mask, event->unit_mask, event->description);
	}
}

/* The tables hold no character that XML would need escaped. */
void op_list_xml(const struct cpu_backend *backend, struct out *out)
{
	struct listing listing = { .walk.backend = backend };
	const struct op_event *event = &listing.event;
	u32 counters = backend && backend->counters ? backend->counters : 2;

	out_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<help_events schemaversion=\"2.0\">\n"
		"<header title=\"%s\" doc=\"" ABOUT "\"/>\n",
		op_cpu_name(backend));
	while (next_event(&listing)) {
		out_printf(out,
			   "<event event_name=\"%s\" desc=\"%s\" counter_mask=\"%u\" "
			   "min_count=\"%u\">",
			   event->name, event->description, (1U << counters) - 1, event->min_count);
		if (event->unit_mask)
			out_printf(out,
				   "<unit_masks default=\"%u\" category=\"exclusive\">"
				   "<unit_mask mask=\"%u\" desc=\"%s\"/></unit_masks>",
				   event->unit_mask, event->unit_mask, event->description);
		out_text(out, "</event>\n");
	}
	out_text(out, "</help_events>\n");
}

void op_list_android(const struct cpu_backend *backend, struct out *out)
{
	struct listing listing = { .walk.backend = backend };

	out_printf(out, "%-12s | %-30s: %s\n", "counter", "name", "meaning");
	out_repeat(out, '-', 78);
	out_char(out, '\n');
	while (next_event(&listing))
		out_printf(out, "%-12s | %-30s: %s\n", "all", listing.event.name,
			   listing.event.description);
}
