/* Holds an event against what each kind of core really implements. */

#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/event/tables.h"

/* The event's row in a core's table, when it was asked for by that name or number. */
static bool find_row(const struct event *event, const struct pmu *pmu, struct table_event *row)
{
	if (event->origin == EVENT_NAMED)
		return pmu_find_event(pmu, event->name, 0, row);
	return event->origin == EVENT_RAW && pmu_find_event(pmu, NULL, event->config, row);
}

/* The first core that does not implement the event, with its row there; or NULL. */
static const struct cpu_backend *
find_lacking(const struct event *event, const struct machine *machine, struct table_event *row)
{
	for (u32 i = 0; i < machine->pmu_count; i++)
		if (find_row(event, &machine->pmus[i], row) && row->lacked)
			return machine->pmus[i].backend;
	return NULL;
}

static int replace_lacked(struct event *event, const struct machine *machine, bool strict,
			  struct findings *findings, struct err *err)
{
	struct table_event row, unused;
	const struct cpu_backend *backend = find_lacking(event, machine, &row);
	struct event nearest;
	char name[TABLE_NAME_BYTES];
	bool found;

	if (!backend)
		return 0;
	found = table_find_stand_in(backend, row.name, name, sizeof(name)) &&
		!event_parse(&nearest, machine, name, err) &&
		!find_lacking(&nearest, machine, &unused);
	err_set(err, "the %s lacks %s (0x%02llx)", backend->name, row.name, row.number);
	if (!found)
		return err_set(err, "event-unsupported: %s; choose another event", err->text);
	if (strict)
		return err_set(err, "event-unsupported: %s; the nearest is -e %s", err->text, name);
	finding_add(findings, FINDING_EVENT_UNSUPPORTED, SEVERITY_WARNING,
		    "Ask for the stand-in by its own name, or refuse it with --strict.",
		    "The %s lacks %s (0x%02llx); using the nearest event, %s.", backend->name,
		    row.name, row.number, name);
	nearest.period = event->period;
	nearest.exclude_user = event->exclude_user;
	nearest.exclude_kernel = event->exclude_kernel;
	*event = nearest;
	return 0;
}

int event_settle(struct event *event, const struct machine *machine, bool strict,
		 struct findings *findings, struct err *err)
{
	if (!ENABLED(FEATURE_CPU_TABLES) || !event->is_hardware)
		return 0;
	if (replace_lacked(event, machine, strict, findings, err))
		return -1;
	for (u32 i = 0; i < machine->pmu_count; i++) {
		const struct cpu_backend *backend = machine->pmus[i].backend;
		struct table_event row;
		struct event generic;
		char how[160];

		if (!backend)
			continue;
		if (find_row(event, &machine->pmus[i], &row) && generic_find(row.name, &generic))
			event->is_cycles |= generic.is_cycles;
		if (table_find_line(backend->approximate, event->name, how, sizeof(how)))
			finding_add(findings, FINDING_EVENT_APPROXIMATE, SEVERITY_NOTE,
				    "Compare such counts only with others from this kind of core.",
				    "%s on the %s %s.", event->name, backend->name, how);
	}
	return 0;
}
