/*
 * Holds each CPU's samples against its counter, and its counter against the time that the target
 * ran. A rare event or a brood of short-lived threads looks like a dead PMU in those figures, so
 * what they raise is only a suspicion, which the probe then settles.
 */

#include "core/health/watchdog.h"

#include "core/base/text.h"
#include "core/health/plan.h"
#include "core/health/timing.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define MIN_PATIENCE (200 * MILLISECOND)
#define SUSPECT_PERIODS 20
/* Each new thread starts a period afresh, so a process tree needs more before silence is proof. */
#define SURE_PERIODS 100
#define TRICKLE 16     /* one sample in this many is as good as none */
#define BURST_SHARE 16 /* a stretch that lacks one sample in this many had a gap */
#define SUSPECT_QUIET (16 * MILLISECOND)
#define REOPEN_MUST_LAST (10 * SECOND)

struct suspicion {
	struct diagnosis seen;
	bool sure;    /* even if a fresh event works */
	bool lasting; /* a fresh event fails too */
	u64 good_ns;
};

static struct mark *mark_of(const struct watchdog *watchdog, u32 event, u32 cpu)
{
	return &watchdog->marks[event * watchdog->cpus + cpu];
}

static bool read_since_opening(const struct watchdog *watchdog, u32 event, u32 cpu,
			       struct event_totals *totals)
{
	struct source *source = watchdog->source;

	*totals = (struct event_totals){ 0 };
	return source->kind->read(source, event, cpu, totals);
}

bool watchdog_read(const struct watchdog *watchdog, u32 event, u32 cpu, struct event_totals *totals)
{
	const struct event_totals *before = &mark_of(watchdog, event, cpu)->unjudged;
	bool watched = read_since_opening(watchdog, event, cpu, totals);

	totals->counter -= before->counter;
	totals->counter_ns -= before->counter_ns;
	totals->due -= MIN(totals->due, before->due);
	totals->weight -= before->weight;
	totals->watched_ns -= before->watched_ns;
	totals->busy_ns -= before->busy_ns;
	totals->throttled -= before->throttled;
	return watched;
}

static void judge_from_now(struct watchdog *watchdog)
{
	ticks_read_cpus(watchdog->ticks_now, watchdog->cpus);
	memcpy(watchdog->ticks_then, watchdog->ticks_now,
	       watchdog->cpus * sizeof(struct cpu_ticks));
	watchdog->judged_since_ns = sys_now();
}

/* The source's totals start again from zero. */
static void start_afresh(struct watchdog *watchdog)
{
	const struct finding *mismatch = finding_of(watchdog->findings, FINDING_RATE_MISMATCH);

	if (mismatch)
		watchdog->earlier_mismatch = *mismatch;
	memset(watchdog->marks, 0,
	       sizeof(struct mark) * watchdog->cpus * watchdog->source->plan->event_count);
	judge_from_now(watchdog);
	watchdog->patience_ns = MIN_PATIENCE;
}

void watchdog_begin_segment(struct watchdog *watchdog)
{
	struct source *source = watchdog->source;

	source->kind->begin_segment(source);
	watchdog->earlier_mismatch.severity = SEVERITY_NOTE;
	for (u32 event = 0; event < source->plan->event_count; event++)
		cpuset_each(&source->target->cpus, cpu) {
			struct mark *mark = mark_of(watchdog, event, cpu);

			read_since_opening(watchdog, event, cpu, &mark->unjudged);
			mark->missed = 0;
		}
	judge_from_now(watchdog);
	watchdog->segment_ns = watchdog->judged_since_ns;
}

struct watchdog *watchdog_new(struct source *source)
{
	struct watchdog *watchdog;
	size_t cpus = 0, marks;

	cpuset_each(&source->target->cpus, cpu)
		cpus = cpu + 1;
	marks = cpus * source->plan->event_count;
	watchdog = sys_alloc(sizeof(*watchdog) + marks * sizeof(struct mark) +
			     2 * cpus * sizeof(struct cpu_ticks));
	if (!watchdog)
		return NULL;
	watchdog->source = source;
	watchdog->findings = sink_findings(source->sink);
	watchdog->cpus = (u32)cpus;
	watchdog->marks = (struct mark *)(watchdog + 1);
	watchdog->ticks_then = (struct cpu_ticks *)(watchdog->marks + marks);
	watchdog->ticks_now = watchdog->ticks_then + cpus;
	start_afresh(watchdog);
	watchdog->segment_ns = watchdog->judged_since_ns;
	return watchdog;
}

void watchdog_free(struct watchdog *watchdog)
{
	sys_free(watchdog);
}

static bool samples_all_modes(const struct planned_event *planned)
{
	return planned->filter_modes ||
	       !(planned->event.exclude_user || planned->event.exclude_kernel);
}

static enum fault inspect_cpu(struct watchdog *watchdog, const struct planned_event *planned,
			      const struct event_totals *now, struct mark *mark,
			      struct suspicion *suspicion)
{
	const struct event *event = &planned->event;
	u64 counted = now->counter - mark->counter, sampled = now->weight - mark->weight;
	u64 ran = now->busy_ns - mark->moved_ran_ns;
	bool held = now->counter_ns == mark->moved_counter_ns;
	bool moved = now->counter != mark->moved_counter || now->throttled != mark->throttled;
	u64 periods;

	mark->longest_period = MAX(mark->longest_period, MAX(now->period, event->period));
	periods = counted / mark->longest_period;
	if (moved || ran >= watchdog->patience_ns) {
		mark->moved_counter = now->counter;
		mark->moved_counter_ns = now->counter_ns;
		mark->moved_ran_ns = now->busy_ns;
	}
	if (!moved) {
		if (ran < watchdog->patience_ns)
			return FAULT_NONE;
		suspicion->sure |= held || (event->is_cycles && samples_all_modes(planned));
		suspicion->seen.count = 0;
		suspicion->seen.ns = held ? 0 : ran;
		return held ? FAULT_BUSY : FAULT_STALLED;
	}
	if (now->throttled != mark->throttled)
		sampled = counted;
	if (sampled >= counted / 4) {
		mark->good_ns = sys_now();
	} else if (periods < SUSPECT_PERIODS) {
		return FAULT_NONE;
	} else if (sampled * TRICKLE < counted) {
		/* The mark stays, so that the evidence grows. */
		suspicion->sure |= periods >= SURE_PERIODS || watchdog->source->target->system;
		suspicion->seen.count = counted;
		suspicion->seen.ns = ran;
		return FAULT_SILENT_INTERRUPT;
	}
	if (now->due >
	    mark->due + sampled + SUSPECT_PERIODS * mark->longest_period + counted / BURST_SHARE)
		mark->missed += now->due - mark->due - sampled;
	mark->due = now->due;
	mark->counter = now->counter;
	mark->weight = now->weight;
	mark->throttled = now->throttled;
	return sampled < counted / 4 ? FAULT_SILENT_INTERRUPT : FAULT_NONE;
}

/* No later check may come to show whether a silence that has just begun goes on. */
static enum fault inspect_silence(const struct planned_event *planned,
				  const struct event_totals *now, struct suspicion *suspicion)
{
	u64 samples = now->weight / MAX(now->period, 1);
	u64 sampled_ns = now->busy_ns - MIN(now->quiet_ns, now->busy_ns);

	if (now->quiet_ns < SUSPECT_QUIET)
		return FAULT_NONE;
	/* A CPU that the target has only just come to has no mean rate of its own. */
	if (samples < SUSPECT_PERIODS && planned->rate_hz) {
		samples = planned->rate_hz;
		sampled_ns = SECOND;
	}
	/* Cycles keep to about their mean rate. If they counted on, judge_rates tells of it. */
	if (planned->event.is_cycles && samples_all_modes(planned) &&
	    now->weight + SUSPECT_PERIODS * now->period > now->counter)
		suspicion->sure |= now->quiet_ns / SURE_PERIODS * samples > sampled_ns;
	suspicion->seen.ns = now->quiet_ns;
	return FAULT_STALLED;
}

/* Returns whether the event has failed, and then says how in `suspicion`. */
static bool inspect(struct watchdog *watchdog, u32 event, bool is_last, struct suspicion *suspicion)
{
	const struct source *source = watchdog->source;
	const struct planned_event *planned = &source->plan->events[event];
	struct diagnosis *seen = &suspicion->seen, probed;
	struct cpuset online;

	*suspicion = (struct suspicion){ .good_ns = sys_now() };
	if (!planned->event.is_hardware)
		return false;
	cpuset_online(&online);
	cpuset_each(&source->target->cpus, cpu) {
		struct mark *mark = mark_of(watchdog, event, cpu);
		u64 good_ns = mark->good_ns;
		struct event_totals now;
		enum fault fault;

		/* A CPU goes unwatched when it is offline, or came online without a PMU. */
		if (!read_since_opening(watchdog, event, cpu, &now))
			fault = cpuset_has(&online, cpu) ? FAULT_NO_PMU : FAULT_NONE;
		else if (!(fault = inspect_cpu(watchdog, planned, &now, mark, suspicion)) &&
			 is_last)
			fault = inspect_silence(planned, &now, suspicion);
		if (fault) {
			seen->fault = fault;
			cpuset_add(&seen->cpus, cpu);
			suspicion->good_ns =
				MIN(suspicion->good_ns, MAX(good_ns, watchdog->judged_since_ns));
		}
	}
	if (!seen->fault)
		return false;
	TEXT_COPY(seen->event, planned->event.name);
	source_probe(source, &planned->event, &seen->cpus, &probed);
	/* Our own events may be what holds every counter, and a mode filter is already known. */
	if (probed.fault == FAULT_NO_MODE_FILTER ||
	    (probed.fault == FAULT_BUSY && seen->fault != FAULT_BUSY))
		probed.fault = FAULT_NONE;
	suspicion->lasting = probed.fault;
	if (probed.fault)
		*seen = probed;
	if (!suspicion->sure && !suspicion->lasting && seen->fault == FAULT_STALLED)
		watchdog->patience_ns = MIN(watchdog->patience_ns * 2, 60 * SECOND);
	return suspicion->sure || suspicion->lasting;
}

/* Takes the gap off the coverage, and words it. The last good check may hide its start. */
static void account_gap(const struct watchdog *watchdog, const struct suspicion *suspicion,
			char *text, size_t size)
{
	u32 from = (u32)((suspicion->good_ns - watchdog->segment_ns) / SECOND);
	u64 now = sys_now();

	cpuset_each(&suspicion->seen.cpus, cpu)
		sink_cover(watchdog->source->sink, cpu, -(i64)(now - suspicion->good_ns));
	text_format(text, size, "; samples are missing between %u s and %u s", from - !!from,
		    (u32)((now - watchdog->segment_ns) / SECOND) + 1);
}

static enum watch_step restart(struct watchdog *watchdog)
{
	start_afresh(watchdog);
	return WATCH_RESTART;
}

static enum watch_step leave_pmu(struct watchdog *watchdog, u32 event,
				 const struct diagnosis *diagnosis, const char *when,
				 struct err *err)
{
	struct source *source = watchdog->source;
	u32 earlier = watchdog->findings->list.len;
	struct finding finding;
	char sequel[160];

	if (!plan_stand_in(source, &source->plan->events[event], diagnosis, when, err)) {
		/* The stand-in is true of every later segment, and the gap only of this one. */
		sink_keep_findings_since(source->sink, earlier);
		TEXT_FORMAT(sequel, "%s" STAND_IN_SEQUEL, when);
		diagnosis_finding(diagnosis, sequel, &finding);
		finding_replace(watchdog->findings, &finding);
		return restart(watchdog);
	}
	diagnosis_finding(diagnosis, when, &finding);
	finding.severity = SEVERITY_ERROR;
	finding_merge(watchdog->findings, &finding);
	return WATCH_GIVE_UP;
}

enum watch_step watchdog_check(struct watchdog *watchdog, struct err *err)
{
	struct suspicion suspicion;
	char gap[96];

	for (u32 event = 0; event < watchdog->source->plan->event_count; event++) {
		if (!inspect(watchdog, event, false, &suspicion))
			continue;
		account_gap(watchdog, &suspicion, gap, sizeof(gap));
		if (suspicion.lasting ||
		    (watchdog->reopened_ns && sys_now() - watchdog->reopened_ns < REOPEN_MUST_LAST))
			return leave_pmu(watchdog, event, &suspicion.seen, gap, err);
		TEXT_APPEND(gap, "; it was reopened");
		diagnosis_report(&suspicion.seen, gap, watchdog->findings);
		watchdog->reopened_ns = sys_now();
		return restart(watchdog);
	}
	watchdog_explain(watchdog);
	return WATCH_CONTINUE;
}

enum watch_step watchdog_restart_failed(struct watchdog *watchdog, struct err *cause)
{
	const struct source *source = watchdog->source;

	for (u32 i = 0; i < source->plan->event_count; i++) {
		const struct event *event = &source->plan->events[i].event;
		struct diagnosis diagnosis;

		if (!event->is_hardware)
			continue;
		source_probe(source, event, &source->target->cpus, &diagnosis);
		if (!diagnosis.fault || diagnosis.fault == FAULT_NO_MODE_FILTER) {
			diagnosis = (struct diagnosis){ FAULT_BUSY, .refusal = cause->code,
							.cpus = source->target->cpus };
			TEXT_COPY(diagnosis.event, event->name);
		}
		return leave_pmu(watchdog, i, &diagnosis, " when reopened", cause);
	}
	return WATCH_GIVE_UP;
}

void watchdog_judge(struct watchdog *watchdog)
{
	struct suspicion suspicion;
	char gap[96];

	ticks_read_cpus(watchdog->ticks_now, watchdog->cpus);
	for (u32 event = 0; event < watchdog->source->plan->event_count; event++)
		if (inspect(watchdog, event, true, &suspicion)) {
			account_gap(watchdog, &suspicion, gap, sizeof(gap));
			diagnosis_report(&suspicion.seen, gap, watchdog->findings);
		}
	judge_rates(watchdog);
	if (ENABLED(FEATURE_TICK_CHECK))
		judge_ticks(watchdog);
	judge_sample_count(watchdog, SEVERITY_WARNING);
	judge_waiting(watchdog);
}
