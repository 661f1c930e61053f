//build: APPLET_EVENTS
#include "core/health/catalog.h"

#include "core/base/file.h"
#include "core/event/generic.h"
#include "core/event/probe.h"
#include "core/event/sysfs.h"
#include "core/event/tables.h"
#include "core/sys/file.h"

#define TRIAL_PERIOD 1000000

static const char descriptions[] = "cycles clock cycles of the core\n"
				   "instructions instructions completed\n"
				   "cache-references accesses to a cache that the kernel picks\n"
				   "cache-misses misses in that cache\n"
				   "branches branches completed\n"
				   "branch-misses branches predicted wrongly\n"
				   "bus-cycles clock cycles of the bus\n"
				   "stalled-cycles-frontend cycles with no instruction to issue\n"
				   "stalled-cycles-backend cycles waiting for data or a unit\n"
				   "ref-cycles cycles of a clock that keeps its speed\n"
				   "cpu-clock nanoseconds, by each CPU's timer\n"
				   "task-clock nanoseconds that the target ran\n"
				   "page-faults page faults of both kinds\n"
				   "context-switches switches from one thread to another\n"
				   "cpu-migrations moves of a thread to another CPU\n"
				   "minor-faults page faults served from memory\n"
				   "major-faults page faults that read from storage\n"
				   "alignment-faults unaligned accesses that the kernel mended\n"
				   "emulation-faults instructions that the kernel emulated\n";

struct walk {
	const struct machine *machine;
	u32 cpu;
	/* What the probe found of the cycle counter, and of the others. */
	struct diagnosis cycles, others;
	catalog_visitor *visit;
	void *user;
};

static bool opens(const struct walk *walk, const struct event *event, u64 period)
{
	struct event tried = *event;
	int fd;

	tried.exclude_kernel = !walk->machine->perf.kernel_mode;
	fd = probe_open(walk->machine, &tried, walk->cpu, period, -1);
	sys_close(fd);
	return fd >= 0;
}

static bool stops_counting(enum fault fault)
{
	return fault == FAULT_STALLED || fault == FAULT_GARBAGE || fault == FAULT_BUSY;
}

static void try_and_visit(const struct walk *walk, const struct event *event,
			  struct catalog_entry *entry)
{
	const struct diagnosis *found = event->is_cycles ? &walk->cycles : &walk->others;

	entry->name = event->name;
	entry->counts = opens(walk, event, 0);
	if (!entry->counts && event->type == PERF_TYPE_HW_CACHE)
		return;
	entry->counts &= !stops_counting(found->fault) && !found->counting;
	entry->samples = entry->counts && found->fault != FAULT_SILENT_INTERRUPT &&
			 opens(walk, event, TRIAL_PERIOD);
	walk->visit(walk->user, entry);
}

static void walk_generic(const struct walk *walk, bool hardware)
{
	struct event event;

	for (u32 i = 0; generic_event(i, &event); i++) {
		char description[64];
		struct catalog_entry entry = { .description = description };

		if (!table_find_line(descriptions, event.name, description, sizeof(description)))
			*description = 0;
		entry.kind = !hardware                          ? "software"
			     : event.type == PERF_TYPE_HARDWARE ? "hardware"
								: "cache";
		if (event.is_hardware == hardware)
			try_and_visit(walk, &event, &entry);
	}
}

static void walk_table(const struct walk *walk, const struct pmu *pmu)
{
	for (struct table_walk rows = { .backend = pmu->backend }; table_next_event(&rows);) {
		struct catalog_entry entry = { .kind = "core", .has_number = true };
		struct table_event row;
		struct event event;
		struct err unused;

		if (!pmu_find_event(pmu, rows.event.name, 0, &row) || row.lacked ||
		    event_parse(&event, walk->machine, row.name, &unused) ||
		    event.origin == EVENT_GENERIC)
			continue;
		entry.description = row.description;
		entry.number = row.number;
		try_and_visit(walk, &event, &entry);
	}
}

static void walk_sysfs(const struct walk *walk, const struct pmu *pmu)
{
	const char *name;
	struct dir dir;

	dir_open(&dir, PMU_DIRECTORY "/%s/events", pmu->name);
	while ((name = dir_next(&dir))) {
		struct catalog_entry entry = { .kind = "sysfs",
					       .description = "",
					       .has_number = true };
		struct table_event row;
		struct event event;
		struct err unused;

		if (table_find_event(pmu->backend, name, 0, &row) ||
		    event_parse(&event, walk->machine, name, &unused) ||
		    event.origin != EVENT_NAMED || !sysfs_encode(pmu->name, name, &event))
			continue;
		entry.number = event.config;
		try_and_visit(walk, &event, &entry);
	}
	dir_close(&dir);
}

static void probe(const struct walk *walk, const struct pmu *pmu, const char *name,
		  struct diagnosis *diagnosis, struct findings *findings)
{
	struct event event;
	struct err unused;

	generic_find(name, &event);
	event_settle(&event, walk->machine, false, findings, &unused);
	probe_event(walk->machine, &event, &pmu->cpus, diagnosis);
	if (diagnosis->fault && diagnosis->fault != FAULT_UNSUPPORTED)
		diagnosis_report(diagnosis, "", findings);
}

void catalog_walk(const struct machine *machine, const struct pmu *pmu, struct findings *findings,
		  catalog_visitor *visit, void *user)
{
	struct walk walk = { machine, NONE, .visit = visit, .user = user };

	if (pmu) {
		walk.cpu = cpuset_next(&pmu->cpus, 0);
		if (!machine->perf.refusal)
			probe(&walk, pmu, "cycles", &walk.cycles, findings);
		walk.others = walk.cycles;
		if (!machine->perf.refusal && !walk.cycles.fault)
			probe(&walk, pmu, "instructions", &walk.others, findings);
	}
	walk_generic(&walk, pmu);
	if (pmu) {
		walk_table(&walk, pmu);
		walk_sysfs(&walk, pmu);
	}
}
