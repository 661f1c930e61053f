/* From the events that were asked for to those that work here. */

#include "core/health/plan.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/health/health.h"
#include "core/health/timing.h"
#include "core/sys/clock.h"

#define MIN_CLOCK_PERIOD (SECOND / MAX_RATE_HZ)
/* A period that suits a PMU's interrupt can swamp a slow core when it drives a timer. */
#define MIN_STAND_IN_PERIOD (250 * MICROSECOND)
/* The probe's loop says little of how often a real program meets a rare event. */
#define MIN_HARDWARE_PERIOD 10000

static struct findings *findings_of(const struct source *source)
{
	return &source->sink->profile->findings;
}

static u64 rate_limit(const struct source *source)
{
	i64 limit;

	if (!source->kind->uses_perf_event ||
	    file_read_number(&limit, "/proc/sys/kernel/perf_event_max_sample_rate") < 0 ||
	    limit < 1)
		return MAX_RATE_HZ;
	return MIN((u64)limit, MAX_RATE_HZ);
}

/* Shares are as good at a lower rate, so only someone who chose the rate is warned. */
static u64 allowed_rate(const struct source *source, u64 rate_hz)
{
	u64 limit = rate_limit(source);

	if (rate_hz <= limit)
		return rate_hz;
	finding_add(findings_of(source), FINDING_THROTTLED,
		    rate_hz == DEFAULT_RATE_HZ ? SEVERITY_NOTE : SEVERITY_WARNING,
		    "Ask for less with -F, or raise kernel.perf_event_max_sample_rate.",
		    "The rate was lowered from %llu Hz to the kernel's limit, %llu Hz.", rate_hz,
		    limit);
	return limit;
}

static void plan_clock(const struct source *source, struct planned_event *planned, u64 period)
{
	u64 tick = report_low_res_timer(findings_of(source));

	period = MAX(period, MIN_CLOCK_PERIOD);
	if (period < SECOND)
		period = MAX(period, SECOND / allowed_rate(source, (SECOND + period - 1) / period));
	planned->event.period = MAX(period, tick);
	planned->rate_hz = 0;
	planned->filter_modes = false;
}

/* Samples of one name and mode are one event in the profile, so a twin would double them. */
static void drop_if_twin(struct plan *plan, struct planned_event *planned)
{
	const struct event *event = &planned->event;

	for (u32 i = 0; i < plan->event_count; i++) {
		const struct event *other = &plan->events[i].event;

		if (other != event && !strcmp(other->name, event->name) &&
		    other->exclude_user == event->exclude_user &&
		    other->exclude_kernel == event->exclude_kernel) {
			*planned = plan->events[--plan->event_count];
			return;
		}
	}
}

static u32 assumed_mhz(const struct machine *machine)
{
	return machine->mhz ? machine->mhz : 1000;
}

static void use_clock(const struct source *source, struct planned_event *planned)
{
	struct event cycles = planned->event;
	u64 us = cycles.period / assumed_mhz(source->machine);
	struct err unused;

	event_parse(&planned->event, source->machine, "cpu-clock", &unused);
	planned->event.exclude_user = cycles.exclude_user;
	planned->event.exclude_kernel = cycles.exclude_kernel;
	plan_clock(source, planned,
		   planned->rate_hz ? SECOND / planned->rate_hz
				    : MAX(MIN(us, UINT32_MAX) * MICROSECOND, MIN_STAND_IN_PERIOD));
}

int plan_stand_in(struct source *source, struct planned_event *planned,
		  const struct diagnosis *diagnosis, const char *when, struct err *err)
{
	char sequel[160];

	if (!planned->event.is_cycles) {
		TEXT_FORMAT(sequel, "%s, and no clock can stand in for %s", when,
			    planned->event.name);
		return diagnosis_refuse(diagnosis, sequel, err);
	}
	TEXT_FORMAT(sequel, "%s; %s", when,
		    source->plan->strict ? "--strict forbids cpu-clock in its place"
					 : "sampling on cpu-clock instead");
	if (source->plan->strict)
		return diagnosis_refuse(diagnosis, sequel, err);
	diagnosis_report(diagnosis, sequel, findings_of(source));
	use_clock(source, planned);
	drop_if_twin(source->plan, planned);
	return 0;
}

static int plan_hardware(struct source *source, struct planned_event *planned, struct err *err)
{
	const struct machine *machine = source->machine;
	struct event *event = &planned->event;
	struct diagnosis diagnosis = { 0 };

	if (event_settle(event, machine, source->plan->strict, findings_of(source), err))
		return -1;
	if (source->kind->uses_perf_event) {
		probe_event(machine, event, &source->target->cpus, &diagnosis);
	} else if (source->kind->clock_only) {
		diagnosis = (struct diagnosis){ FAULT_NO_PMU, .cpus = source->target->cpus };
		TEXT_COPY(diagnosis.event, event->name);
	}
	if (diagnosis.fault == FAULT_NO_MODE_FILTER && machine->perf.kernel_mode) {
		if (source->plan->strict)
			return diagnosis_refuse(&diagnosis, "; --strict forbids filtering", err);
		diagnosis_report(&diagnosis, "; each sample is filtered by its own mode",
				 findings_of(source));
		planned->filter_modes = true;
	} else if (diagnosis.fault) {
		return plan_stand_in(source, planned, &diagnosis, "", err);
	}
	if (planned->rate_hz) {
		u64 mean_gap = SECOND / planned->rate_hz;

		event->period = diagnosis.ns ? diagnosis.count * mean_gap / diagnosis.ns
					     : mean_gap * assumed_mhz(machine) / 1000;
		event->period = MAX(event->period, MIN_HARDWARE_PERIOD);
	}
	drop_if_twin(source->plan, planned);
	return 0;
}

static int plan_event(struct source *source, const struct recording *request, const char *text,
		      struct err *err)
{
	struct plan *plan = source->plan;
	struct planned_event *planned = &plan->events[plan->event_count];
	struct event *event = &planned->event;

	if (plan->event_count == MAX_SAMPLED_EVENTS)
		return err_usage(err, "too many events; give at most %d", MAX_SAMPLED_EVENTS);
	plan->event_count++;
	*planned = (struct planned_event){ 0 };
	if (event_parse(event, source->machine, text, err))
		return -1;
	if (!event->is_clock && plan->max_gap_ns)
		return err_usage(err, "--interval samples on cpu-clock; leave out -e");
	if (source->kind->uses_perf_event && !source->machine->perf.kernel_mode) {
		if (event->exclude_user)
			return machine_explain(source->machine, -EACCES, 0, err);
		if (!event->exclude_kernel)
			finding_add(findings_of(source), FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
				    "Run as root, or: sysctl kernel.perf_event_paranoid=1",
				    "This user may not see the kernel, so time spent there is left "
				    "out.");
		event->exclude_kernel = true;
	}
	if (plan->max_gap_ns)
		event->period = (plan->min_gap_ns + plan->max_gap_ns) / 2;
	if (!event->period)
		event->period = request->period;
	if (!event->period)
		planned->rate_hz =
			allowed_rate(source, request->rate_hz ? request->rate_hz : DEFAULT_RATE_HZ);
	if (event->is_hardware)
		return plan_hardware(source, planned, err);
	if (event->is_clock)
		plan_clock(source, planned,
			   event->period ? event->period : SECOND / planned->rate_hz);
	else if (!source->kind->uses_perf_event)
		return err_set(err, "%s needs perf_event, not the %s source; use -e cpu-clock",
			       event->name, source->kind->name);
	else if (!event->period)
		event->period = 1;
	drop_if_twin(plan, planned);
	return 0;
}

int health_plan(struct source *source, const struct recording *request, struct err *err)
{
	bool on_clock = source->plan->max_gap_ns || source->kind->clock_only;
	char text[EVENT_TEXT_BYTES];

	source->plan->event_count = 0;
	vec_each(&request->events, each)
		for (const char *list = *each; event_next_text(&list, text, sizeof(text));)
			if (plan_event(source, request, text, err))
				return -1;
	if (source->plan->event_count)
		return 0;
	if (request->events.len)
		return err_usage(err, "-e names no event; try -e cycles");
	return plan_event(source, request, on_clock ? "cpu-clock" : "cycles", err);
}
