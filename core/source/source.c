#include "core/source/source.h"

#include "core/base/feature.h"
#include "core/base/text.h"

u32 source_event_id(const struct source *source, const struct planned_event *planned)
{
	const struct event *event = &planned->event;
	u32 flags = (event->is_clock ? EVENT_CPU_TIME : EVENT_COUNT) |
		    (event->exclude_user ? EVENT_NO_USER : 0) |
		    (event->exclude_kernel ? EVENT_NO_KERNEL : 0) |
		    (source->plan->fixed_period ? EVENT_FIXED_PERIOD : 0);

	return sink_event(source->sink, event->name, flags, event->period);
}

void planned_slow_down(struct planned_event *planned, u32 times, u32 over)
{
	planned->event.period = MAX((planned->event.period * times + over / 2) / over, 1);
	if (planned->rate_hz)
		planned->rate_hz = (u32)MAX(((u64)planned->rate_hz * over + times / 2) / times, 1);
}

static int check_kind(const struct source *source, const struct source_kind *kind, struct err *err)
{
	if (sink_waits(source->sink) && !kind->follows_waits)
		return err_set(err, "the %s source cannot record waits; use --source poll",
			       kind->name);
	return kind->usable(source->machine, source->target, err);
}

static int choose_named(struct source *source, const char *name, struct err *err)
{
	const char *symbol = feature_symbol(KIND_SOURCE, name);

	registry_each(sources, each)
		if (names_equal((*each)->name, name)) {
			source->kind = *each;
			return check_kind(source, source->kind, err);
		}
	if (symbol)
		return err_lacks(err, "such source", symbol);
	return err_usage(err, "unknown source '%s'; use auto, perf, oprofile or poll", name);
}

static const struct source_kind *next_kind(const struct source_kind *after)
{
	const struct source_kind *next = NULL;

	registry_each(sources, each)
		if ((!after || (*each)->rank > after->rank) &&
		    (!next || (*each)->rank < next->rank))
			next = *each;
	return next;
}

/* Where frames have no fixed layout, a kernel's own chain of callers ends at once. */
static bool gives_stacks(const struct source *source, const struct source_kind *kind)
{
	return sink_needs(source->sink).user_chain ||
	       (kind->gives_registers && kind->gives_registers(source->machine));
}

static bool choose_for_stacks(struct source *source)
{
	struct err unused;

	for (const struct source_kind *kind = source->kind; (kind = next_kind(kind));)
		if (gives_stacks(source, kind) && !check_kind(source, kind, &unused)) {
			source->kind = kind;
			return true;
		}
	return false;
}

int source_choose(struct source *source, const char *name, struct err *err)
{
	const struct source_kind *kind = source->kind;
	struct err later, *reason = err; /* the best source's refusal is the one to mend */

	if (name && !names_equal(name, "auto"))
		return choose_named(source, name, err);
	if (ENABLED(SOURCE_POLL) && source->plan->prefers_stacks && !source->plan->strict &&
	    choose_for_stacks(source))
		return 0;
	if (!ENABLED(SOURCE_PERF) || ENABLED(APPLET_DOCTOR)) /* else there is a kind to try */
		err_set(err, "this build has no source of samples that works here; "
			     "build it with CONFIG_SOURCE_PERF=y and CONFIG_SOURCE_POLL=y");
	while ((kind = next_kind(kind))) {
		if (!check_kind(source, kind, reason)) {
			source->kind = kind;
			return 0;
		}
		if (source->plan->strict)
			break;
		reason = &later;
	}
	return -1;
}

int source_refuse_software_event(const struct event *event, struct err *err)
{
	return event->is_hardware || event->is_clock
		       ? 0
		       : err_set(err, "%s needs perf_event; use -e cpu-clock", event->name);
}

void source_probe(const struct source *source, const struct event *event, const struct cpuset *cpus,
		  struct diagnosis *diagnosis)
{
	*diagnosis = (struct diagnosis){ 0 };
	if (source->kind->probe)
		source->kind->probe(source->machine, event, cpus, diagnosis);
}

int source_start(struct source *source, struct err *err)
{
	u32 earlier = sink_findings(source->sink)->list.len;
	int rc = source->kind->open(source, err);

	sink_keep_findings_since(source->sink, earlier);
	return rc;
}
