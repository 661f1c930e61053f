/* From the events that were asked for to those that work here. */

#include "core/health/plan.h"

#include "core/base/text.h"
#include "core/health/health.h"
#include "core/health/timing.h"
#include "core/sys/clock.h"

#define MIN_CLOCK_PERIOD (SECOND / MAX_RATE_HZ)
/* A period that suits a PMU's interrupt can swamp a slow core when it drives a timer. */
#define MIN_STAND_IN_US 250
/* The probe's loop says little of how often a real program meets a rare event. */
#define MIN_HARDWARE_PERIOD 10000
/* Interrupts that come closer than both of these can starve the collector, and go unthrottled. */
#define STORM_GAP (40 * MICROSECOND)
#define STORM_PERIOD 40000

static struct findings *findings_of(const struct source *source)
{
	return sink_findings(source->sink);
}

/* Shares are as good at a lower rate, so only someone who chose the rate is warned. */
static u32 allowed_rate(const struct source *source, u32 rate_hz)
{
	u32 limit = source->kind->rate_limit_hz ? source->kind->rate_limit_hz() : 0;

	if (!limit || limit >= rate_hz)
		return rate_hz;
	finding_add(findings_of(source), FINDING_THROTTLED,
		    rate_hz == DEFAULT_RATE_HZ ? SEVERITY_NOTE : SEVERITY_WARNING,
		    "Lower the rate with -F, or raise kernel.perf_event_max_sample_rate.",
		    "The rate was lowered from %u Hz to %u Hz.", rate_hz, limit);
	return limit;
}

/* `period` counts only where no rate is planned. */
static void plan_clock(const struct source *source, struct planned_event *planned, u64 period)
{
	u32 tick = report_low_res_timer(findings_of(source));

	if (planned->rate_hz) {
		period = (u32)SECOND / planned->rate_hz;
	} else if (period < SECOND) {
		u32 asked = (u32)SECOND / MAX((u32)period, (u32)MIN_CLOCK_PERIOD);
		u32 allowed = allowed_rate(source, asked);

		if (allowed < asked || period < MIN_CLOCK_PERIOD)
			period = (u32)SECOND / allowed;
	}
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
	struct event *event = &planned->event;
	u32 us = (u32)MIN(event->period, UINT32_MAX) / assumed_mhz(source->machine);
	bool no_user = event->exclude_user, no_kernel = event->exclude_kernel;
	struct err unused;

	event_parse(event, source->machine, "cpu-clock", &unused);
	event->exclude_user = no_user;
	event->exclude_kernel = no_kernel;
	plan_clock(source, planned, MAX(us, MIN_STAND_IN_US) * MICROSECOND);
}

int plan_stand_in(struct source *source, struct planned_event *planned,
		  const struct diagnosis *diagnosis, const char *when, struct err *err)
{
	char sequel[160];

	if (source->plan->strict || !planned->event.is_cycles) {
		TEXT_FORMAT(sequel, "%s; %s", when,
			    planned->event.is_cycles ? "--strict forbids a stand-in"
						     : "no clock can stand in");
		return diagnosis_refuse(diagnosis, sequel, err);
	}
	diagnosis_report(diagnosis, STAND_IN_SEQUEL, findings_of(source));
	use_clock(source, planned);
	drop_if_twin(source->plan, planned);
	return 0;
}

static int plan_hardware(struct source *source, struct planned_event *planned, struct err *err)
{
	const struct machine *machine = source->machine;
	struct event *event = &planned->event;
	struct diagnosis diagnosis;

	if (event_settle(event, machine, source->plan->strict, findings_of(source), err))
		return -1;
	source_probe(source, event, &source->target->cpus, &diagnosis);
	if (diagnosis.fault == FAULT_NO_MODE_FILTER && machine->perf.kernel_mode &&
	    !source->plan->strict) {
		diagnosis_report(&diagnosis, "; samples are filtered instead", findings_of(source));
		planned->filter_modes = true;
	} else if (diagnosis.fault) {
		return plan_stand_in(source, planned, &diagnosis, "", err);
	}
	if (planned->rate_hz) {
		u64 mean_gap = (u32)SECOND / planned->rate_hz;

		event->period = diagnosis.ns ? diagnosis.count * mean_gap / diagnosis.ns
					     : mean_gap * assumed_mhz(machine) / 1000;
		event->period = MAX(event->period, MIN_HARDWARE_PERIOD);
	} else if (diagnosis.ns) {
		u64 least = MIN(diagnosis.count * STORM_GAP / diagnosis.ns, STORM_PERIOD);

		if (event->period < least) {
			finding_add(findings_of(source), FINDING_THROTTLED, SEVERITY_WARNING,
				    "Give a longer one, or a rate with -F.",
				    "The period was raised to %llu, or the CPU would do nothing "
				    "but sample.",
				    least);
			event->period = least;
		}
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
	if (!event->is_clock && plan_has_interval(plan))
		return err_usage(err, "--interval samples on the clock alone; leave out -e");
	if (source->kind->admit(source, event, err))
		return -1;
	if (plan_has_interval(plan))
		event->period = (plan->min_gap_ns + plan->max_gap_ns) / 2;
	if (CAN_CHOOSE_RATE)
		plan->chooses_rate &= !event->period || !(event->is_clock || event->is_hardware);
	if (!event->period)
		event->period = request->period;
	if (!event->period)
		planned->rate_hz = allowed_rate(source, request->rate_hz ? (u32)request->rate_hz
									 : DEFAULT_RATE_HZ);
	if (event->is_hardware)
		return plan_hardware(source, planned, err);
	if (event->is_clock)
		plan_clock(source, planned, event->period);
	else if (!event->period)
		event->period = 1;
	drop_if_twin(plan, planned);
	return 0;
}

static bool names_a_clock(const struct recording *request)
{
	vec_each(&request->events, each)
		if (strcasestr(*each, "clock"))
			return true;
	return false;
}

static int plan_events(struct source *source, const struct recording *request, struct err *err)
{
	char text[EVENT_TEXT_BYTES];

	source->plan->event_count = 0;
	/* Waits are in nanoseconds, so the running must be too. */
	if (ENABLED(WAITS) && request->off_cpu && !names_a_clock(request) &&
	    plan_event(source,
		       &(struct recording){ .rate_hz = request->rate_hz,
					    .period = request->events.len ? 0 : request->period },
		       "cpu-clock", err))
		return -1;
	vec_each(&request->events, each)
		for (const char *list = *each; event_next_text(&list, text, sizeof(text));)
			if (plan_event(source, request, text, err))
				return -1;
	if (source->plan->event_count)
		return 0;
	if (request->events.len)
		return err_usage(err, "-e names no event; try -e cycles");
	return plan_event(
		source, request,
		plan_has_interval(source->plan) ? "cpu-clock" : source->kind->default_event, err);
}

int health_plan(struct source *source, const struct recording *request, struct err *err)
{
	if (source->plan->fixed_period)
		finding_set(
			findings_of(source), FINDING_FIXED_PERIOD, SEVERITY_WARNING,
			"Leave out --fixed-period unless you need it.",
			"A fixed period can lock onto timer-driven work and misjudge its share.");
	return plan_events(source, request, err) ? -1 : health_enforce(source, err);
}
