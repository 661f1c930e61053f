//kconfig: config APPLET_EVENTS
//kconfig:	bool "events: list what can be counted and sampled"
//kconfig:	default SET_DEFAULT
//kconfig:	select FEATURE_CPU_TABLES
//kconfig:	select FEATURE_SYSFS_EVENTS
#include "applets/applet.h"
#include "core/base/text.h"
#include "core/event/tables.h"
#include "core/event/traced.h"
#include "core/health/catalog.h"

#define NAME_COLUMNS 26

struct events_request {
	const char *cpu, *group, *format;
};

static const struct option events_options[] = {
	OPTION(TEXT, 0, "cpu", struct events_request, cpu, "NAME", "another core's, or 'list'"),
	OPTION(TEXT, 'e', "event", struct events_request, group, "GROUP",
	       "the tracepoints of a group"),
	OPTION(TEXT, 0, "format", struct events_request, format, "FORMAT", "text or json"),
	OPTIONS_END,
};

struct listing {
	struct json *json; /* NULL for text */
	const char *cpus;  /* of the present section */
};

static struct out *const out = &standard_output;

static void write_row(const char *name, const char *middle, const char *description)
{
	size_t width;

	out_text(out, "  ");
	width = out_name(out, name);
	out_repeat(out, ' ', width < NAME_COLUMNS ? NAME_COLUMNS - width : 1);
	if (!*description) {
		out_printf(out, "%s\n", middle);
		return;
	}
	out_printf(out, "%-6s ", middle);
	out_wrapped(out, description, 3 + MAX(width + 1, NAME_COLUMNS) + MAX(strlen(middle), 6),
		    NAME_COLUMNS + 9);
}

static void write_number(struct json *json, u64 number)
{
	char text[24];

	TEXT_FORMAT(text, "0x%02llx", number);
	json_text(json, "number", text);
}

static void write_tried(void *user, const struct catalog_entry *entry)
{
	struct listing *listing = user;
	struct json *json = listing->json;

	if (!json) {
		write_row(entry->name,
			  entry->samples  ? "both"
			  : entry->counts ? "count"
					  : "no",
			  entry->description);
		return;
	}
	json_open(json, NULL, '{');
	json_text(json, "name", entry->name);
	json_text(json, "kind", entry->kind);
	json_text(json, "cpus", listing->cpus);
	if (entry->has_number)
		write_number(json, entry->number);
	json_bool(json, "count", entry->counts);
	json_bool(json, "sample", entry->samples);
	json_text(json, "description", entry->description);
	json_close(json, '}');
}

static void write_section(const struct machine *machine, const struct pmu *pmu,
			  struct findings *findings, struct json *json)
{
	struct cpuset present;
	char cpus[64];
	struct listing listing = { json, cpus };

	cpuset_present(&present);
	cpuset_format(pmu ? &pmu->cpus : &present, cpus, sizeof(cpus));
	if (!json && pmu)
		out_printf(out, "\nHardware events on CPU %s (%s):\n", cpus,
			   pmu->backend ? pmu->backend->name : "no table for this core");
	else if (!json)
		out_text(out, "\nSoftware events:\n");
	catalog_walk(machine, pmu, findings, write_tried, &listing);
}

static void write_tracepoint(void *user, const char *name)
{
	struct json *json = user;

	if (json) {
		json_text(json, NULL, name);
		return;
	}
	out_text(out, "  ");
	out_name(out, name);
	out_char(out, '\n');
}

/* There are thousands, so text names only their groups until one is asked for. */
static int list_tracepoints(const char *group, struct json *json, struct err *err)
{
	int rc;

	if (!ENABLED(FEATURE_TRACEPOINTS))
		return err_lacks(err, "tracepoints", "FEATURE_TRACEPOINTS");
	if (json)
		json_open(json, "tracepoints", '[');
	else if (!group)
		out_text(out, "\nTracepoints (-e GROUP lists a group):\n");
	rc = traced_list(group, json || group, write_tracepoint, json, err);
	if (json)
		json_close(json, ']');
	else if (rc < 0 && !group)
		out_wrapped(out, err->text, 0, 0);
	return rc;
}

static void list_here(struct json *json)
{
	struct findings findings = { 0 };
	struct machine machine;
	struct err why;

	machine_detect(&machine);
	if (machine.perf.refusal) {
		machine_explain(&machine, machine.perf.refusal, 0, &why);
		finding_set(&findings, FINDING_POLLED, SEVERITY_WARNING, why.text,
			    "No event can be opened, so opbox can only poll.");
	}
	if (json) {
		json_text(json, "cpu", machine.cpu);
		json_open(json, "events", '[');
	} else {
		out_name(out, machine.cpu);
		out_text(out, "\nEach event was tried: \"both\" counts and samples, \"count\" only "
			      "counts.\n");
	}
	write_section(&machine, NULL, &findings, json);
	for (u32 i = 0; i < machine.pmu_count; i++)
		write_section(&machine, &machine.pmus[i], &findings, json);
	if (json)
		json_close(json, ']');
	list_tracepoints(NULL, json, &why);
	if (json) {
		findings_write_json(&findings, json);
	} else {
		out_flush(out);
		applet_show_findings(&findings);
	}
	findings_free(&findings);
}

/* The events that the core has, or else those of its family that it lacks. */
static void write_table(const struct cpu_backend *backend, bool lacked, struct json *json)
{
	const char *heading = lacked ? "\nNot on this core:\n" : "\n";

	if (json)
		json_open(json, lacked ? "lacks" : "events", '[');
	for (struct table_walk walk = { .backend = backend }; table_next_event(&walk);) {
		char nearest[TABLE_NAME_BYTES], number[24], advice[64] = "";
		const struct table_event *row = &walk.event;
		struct table_event other;

		if (row->lacked != lacked)
			continue;
		if (lacked && table_find_stand_in(backend, row->name, nearest, sizeof(nearest)) &&
		    !(table_find_event(backend, nearest, 0, &other) ? other.lacked
								    : strchr(nearest, '_') != NULL))
			TEXT_FORMAT(advice, "the nearest is %s", nearest);
		if (json) {
			json_open(json, NULL, '{');
			json_text(json, "name", row->name);
			write_number(json, row->number);
			json_text(json, "description", row->description);
			if (*advice)
				json_text(json, "nearest", nearest);
			json_close(json, '}');
			continue;
		}
		out_text(out, heading);
		heading = "";
		TEXT_FORMAT(number, "0x%02llx", row->number);
		write_row(row->name, number, lacked ? advice : row->description);
	}
	if (json)
		json_close(json, ']');
}

static void write_core(const struct cpu_backend *backend, struct json *json)
{
	bool has_pmu = !(backend->traits & CPU_NO_PMU);
	bool filters = has_pmu && !(backend->traits & CPU_NO_MODE_FILTER);
	bool cycle_counter = backend->traits & CPU_CYCLE_COUNTER;
	char note[256];

	if (json) {
		json_text(json, "cpu", backend->name);
		if (backend->counters || !has_pmu)
			json_integer(json, "counters", backend->counters);
		else
			json_text(json, "counters", NULL);
		json_bool(json, "cycle_counter", cycle_counter);
		json_bool(json, "mode_filter", filters);
		json_text(json, "approximate", backend->approximate);
		json_text(json, "errata", backend->errata);
	} else if (!has_pmu) {
		out_printf(out, "%s has no PMU: use cpu-clock.\n", backend->name);
	} else {
		out_printf(out, "%s: ", backend->name);
		if (backend->counters)
			out_printf(out, "%u counters%s; ", backend->counters,
				   cycle_counter ? " and a cycle counter" : "");
		out_printf(out, "%s user from kernel mode\n", filters ? "tells" : "cannot tell");
		for (u32 i = 0; i < 2; i++) {
			const char *text = i ? backend->errata : backend->approximate;

			if (text) {
				TEXT_FORMAT(note, "Note: %s", text);
				out_wrapped(out, text_trim(note), 0, 2);
			}
		}
	}
	write_table(backend, false, json);
	write_table(backend, true, json);
}

static void write_core_names(struct json *json)
{
	if (json)
		json_open(json, "cpus", '[');
	for (const struct cpu_backend *each = NULL; (each = backend_after(each));)
		if (json)
			json_text(json, NULL, each->name);
		else
			out_printf(out, "%s\n", each->name);
	if (json)
		json_close(json, ']');
}

/* People write "Cortex A9", and "a12" for a core that shares a table. */
static const struct cpu_backend *find_core(const char *typed, struct err *err)
{
	const struct cpu_backend *found;
	char name[64], cortex[72], similar[160] = "";

	TEXT_COPY(name, text_skip_space(typed));
	for (char *at = text_trim(name); (at = strchr(at, ' '));)
		*at = '-';
	TEXT_FORMAT(cortex, "cortex-%s", name);
	if ((found = backend_named(name)) || (found = backend_named(cortex)))
		return found;
	for (const struct cpu_backend *each = NULL; *name && (each = backend_after(each));)
		if (strcasestr(each->name, name))
			TEXT_APPEND(similar, "%s%s", *similar ? ", " : "", each->name);
	if (*similar)
		err_usage(err, "'%s' is not one core; choose from %s", typed, similar);
	else
		err_usage(err,
			  "this build has no table for '%s'; --cpu list names those it has, and "
			  "the CONFIG_CPU_ symbols bring others",
			  typed);
	return NULL;
}

static int events_run(void *data, char **operands, struct err *err)
{
	const struct events_request *request = data;
	const struct cpu_backend *backend = NULL;
	struct json writer = { .out = out }, *json;
	bool wants_json;

	(void)operands;
	if (applet_wants_json(request->format, &wants_json, err))
		return -1;
	if (request->cpu && !names_equal(request->cpu, "list") &&
	    !(backend = find_core(request->cpu, err)))
		return -1;
	json = wants_json ? &writer : NULL;
	if (json)
		json_open(json, NULL, '{');
	if (backend)
		write_core(backend, json);
	else if (request->cpu)
		write_core_names(json);
	else if (!request->group)
		list_here(json);
	else if (list_tracepoints(request->group, json, err) < 0)
		return -1;
	if (json)
		json_close(json, '}');
	return EXIT_DONE;
}

APPLET(events, .name = "events", .summary = "List what can be counted and sampled here",
       .usage = "[--cpu NAME] [-e GROUP] [--format json]",
       .example = "opbox events\nopbox events --cpu cortex-a9", .options = events_options,
       .request_bytes = sizeof(struct events_request), .run = events_run);
