#include "core/collect/collector.h"

#include "core/base/text.h"
#include "core/collect/following.h"
#include "core/collect/request.h"
#include "core/collect/saving.h"
#include "core/event/traced.h"
#include "core/source/waits/waits.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"
#include "core/task/follow.h"

#define DEFAULT_MAX_SIZE (64 << 20)
/* A check rides on the source's wake-ups where it can, so that an idle device stays asleep. */
#define CHECK_EARLIEST_NS (750 * MILLISECOND)
#define CHECK_LATEST_NS SECOND
/* While code runs, it is looked at this often: soon its file may be gone, or its address reused. */
#define LOOK_NS (100 * MILLISECOND)
#define HARMFUL_PERCENT 10 /* of a CPU, for the collector itself */
#define SHORTEST_JUDGED_NS SECOND
#define BUSY_SAMPLES 16
#define QUIET_LOOKS 3 /* in a row, after which the device is left to sleep */

enum { SIGNAL_FD, CLOCK_FD, OWN_FDS }; /* in the set to poll, before the source's */

int collector_open(struct collector *collector, const struct recording *request, struct err *err)
{
	struct profile *profile = &collector->segment.profile;
	struct source *source = &collector->source;
	enum unwind_mode unwind = UNWIND_NONE;

	memset(collector, 0, sizeof(*collector));
	collector->request = request;
	collector->clock_fd = -1;
	*source = (struct source){ .machine = &collector->machine,
				   .plan = &collector->plan,
				   .target = &collector->target };
	if (request_read(request, &collector->plan, &unwind, err) ||
	    request_read_timeline(request->timeline, &collector->timeline_bytes, err) ||
	    target_open(&collector->target, &request->target, err))
		return -1;
	if (ENABLED(SOURCE_POLL))
		collector->plan.prefers_stacks = unwind != UNWIND_NONE && !request->events.len;
	machine_detect(&collector->machine);
	request_describe(request, &collector->machine, &profile->run);
	profile->run.system_wide = collector->target.system;
	source->sink = collector->sink = sink_new(&collector->segment, unwind, false, err);
	if (!source->sink ||
	    (ENABLED(WAITS) && request->off_cpu && sink_record_waits(source->sink, false, err)) ||
	    source_choose(source, request->source, err) || health_plan(source, request, err))
		return -1;
	if (target_is_command(&collector->target))
		collector->target.offspring.tasks = sink_tasks(collector->sink);
	return 0;
}

static struct waits *waits_of(const struct collector *collector)
{
	return ENABLED(WAITS) && collector->sampling ? sink_waits(collector->sink) : NULL;
}

static void count_time(struct collector *collector, u64 now)
{
	struct profile *profile = &collector->segment.profile;
	u64 passed = collector->accounted_ns ? now - collector->accounted_ns : 0;
	u64 own_ns = sys_clock(CLOCK_PROCESS_CPUTIME_ID);

	if (collector->sampling)
		profile->run.own_ns += own_ns - collector->own_ns;
	collector->own_ns = own_ns;
	collector->accounted_ns = now;
	if (!collector->sampling && !collector_is_waiting(collector)) {
		profile->run.paused_ns += passed;
		return;
	}
	profile->run.duration_ns += passed;
	for (u32 i = 0; i < collector->plan.event_count; i++) {
		u32 event = source_event_id(&collector->source, &collector->plan.events[i]);

		if (event == NONE)
			continue;
		profile->events.at[event].covered_ns += passed;
		if (ENABLED(FEATURE_CPU_BUDGET))
			budget_describe(&collector->budget, &collector->plan.events[i].event,
					&profile->events.at[event]);
	}
	if (ENABLED(WAITS) && sink_waits(collector->sink))
		profile->events.at[waits_event(sink_waits(collector->sink))].covered_ns += passed;
	if (collector->sampling && collector->source.kind->counts_coverage)
		return;
	cpuset_each(&collector->target.cpus, cpu)
		sink_cover(collector->sink, cpu, (i64)passed);
}

static bool has_budget(const struct collector *collector)
{
	return ENABLED(FEATURE_CPU_BUDGET) && collector->sampling && collector->plan.chooses_rate &&
	       collector->source.kind->slow_down;
}

static int open_source(struct collector *collector, struct err *err)
{
	struct source *source = &collector->source;

	source->fds.len = 0;
	source->is_ending = false;
	if (source_start(source, err))
		return -1;
	collector->checked_ns = sys_now();
	count_time(collector, collector->checked_ns);
	collector->sampling = true;
	if (has_budget(collector))
		budget_begin(&collector->budget, source, collector->checked_ns, collector->own_ns);
	TEXT_COPY(collector->segment.profile.run.source, source->kind->name);
	return 0;
}

void collector_close_source(struct collector *collector)
{
	if (collector->sampling)
		collector->source.kind->close(&collector->source);
	if (waits_of(collector))
		waits_stop(waits_of(collector));
	collector->sampling = false;
	collector->source.fds.len = 0;
}

static struct store_place limit_place(const struct collector *collector,
				      const struct store_place *place)
{
	struct store_place limited = *place;

	if (!limited.max_bytes)
		limited.max_bytes = collector->request->max_size;
	if (!limited.max_bytes)
		limited.max_bytes = DEFAULT_MAX_SIZE;
	if (ENABLED(TIMELINE))
		limited.timeline_bytes = collector->timeline_bytes;
	return limited;
}

int collector_resume(struct collector *collector, struct err *err)
{
	if (collector->sampling)
		return 0;
	if (open_source(collector, err))
		return -1;
	watchdog_free(collector->watchdog);
	collector->watchdog = watchdog_new(&collector->source);
	if (collector->watchdog)
		return 0;
	collector_close_source(collector);
	return err_memory(err);
}

int collector_start(struct collector *collector, const struct store_place *place, struct err *err)
{
	const struct recording *request = collector->request;
	int rc = request->priority ? sys_set_realtime((int)request->priority) : 0;

	if (rc < 0)
		return err_set(err,
			       "cannot take real-time priority: %s; run as root, or leave out -r",
			       strerror(-rc));
	if (target_catch_signals(&collector->target, err))
		return -1;
	if (place) {
		struct store_place limited = limit_place(collector, place);

		if (segment_place(&collector->segment, &limited, err))
			return -1;
		if (ENABLED(TIMELINE))
			collector->clock_fd = sys_watch_wall_clock();
	}
	if (collector_resume(collector, err) || target_release(&collector->target, err))
		return -1;
	if (follow_is_on(&collector->target))
		following_begin(collector);
	rc = segment_begin(&collector->segment, collector->accounted_ns, err);
	saving_note_write(collector);
	return rc;
}

static void drain(struct collector *collector, bool all)
{
	if (collector->finished)
		return;
	count_time(collector, sys_now());
	if (collector->sampling)
		collector->source.kind->drain(&collector->source, all);
	if (waits_of(collector)) {
		u64 due_ns = waits_tend(waits_of(collector), collector->accounted_ns);

		collector->source.wake_ns = MIN(collector->source.wake_ns, due_ns);
	}
	if (all)
		segment_follow_clocks(&collector->segment);
}

static void judge_overhead(struct collector *collector)
{
	struct profile *profile = &collector->segment.profile;
	u64 unasked_ns = profile->run.own_ns - MIN(collector->excused_ns, profile->run.own_ns);
	u64 percent = 100 * unasked_ns / MAX(profile->run.duration_ns, 1);
	const struct finding *earlier = finding_of(&profile->findings, FINDING_OVERHEAD);

	if (percent >= HARMFUL_PERCENT && profile->run.duration_ns >= SHORTEST_JUDGED_NS)
		finding_set(&profile->findings, FINDING_OVERHEAD, SEVERITY_WARNING,
			    "Lower the rate with -F.",
			    "opbox itself used %llu%% of a CPU, which can change what it measures.",
			    percent);
	else if (earlier && earlier->severity == SEVERITY_WARNING)
		finding_clear(&profile->findings, FINDING_OVERHEAD);
}

static void drain_and_judge(struct collector *collector)
{
	drain(collector, true);
	if (collector_is_waiting(collector))
		following_judge(collector);
	if (!collector->sampling)
		return;
	if (waits_of(collector))
		waits_flush(waits_of(collector), collector->accounted_ns);
	sink_judge(collector->sink);
	watchdog_judge(collector->watchdog);
	judge_overhead(collector);
}

static int restart_source(struct collector *collector, struct err *err)
{
	struct source *source = &collector->source;

	if (collector->sampling && source->kind->restart)
		return source->kind->restart(source, err);
	collector_close_source(collector);
	return open_source(collector, err);
}

static int check_health(struct collector *collector, struct err *err)
{
	enum watch_step step;

	tasks_sweep(sink_tasks(collector->sink));
	sink_judge(collector->sink);
	step = watchdog_check(collector->watchdog, err);
	while (step == WATCH_RESTART)
		step = restart_source(collector, err)
			       ? watchdog_restart_failed(collector->watchdog, err)
			       : WATCH_CONTINUE;
	return step == WATCH_CONTINUE ? 0 : -1;
}

/* Returns whether a signal came. */
static bool wait_for_work(struct collector *collector, u64 until_ns)
{
	const struct source *source = &collector->source;
	u64 now = sys_now(), wake = MIN(until_ns, collector->checked_ns + CHECK_LATEST_NS);
	struct pollfd only_own[OWN_FDS], *set = only_own;
	u32 count = OWN_FDS;
	u64 expiries;

	wake = MIN(wake, MIN(collector->target.ends_ns, collector->target.look_ns));
	if (follow_is_on(&collector->target))
		wake = MIN(wake, collector->target.following.look_ns);
	if (!collector->segment.write_error)
		wake = MIN(wake, saving_due_ns(collector));
	if (collector->sampling)
		wake = MIN(wake, source->wake_ns);
	if (collector->sampling && collector->quiet_looks < QUIET_LOOKS)
		wake = MIN(wake, now + LOOK_NS);
	if (source->fds.len && vec_reserve(&collector->poll_set, source->fds.len + OWN_FDS)) {
		set = collector->poll_set.at;
		memcpy(set + OWN_FDS, source->fds.at, source->fds.len * sizeof(*set));
		count += source->fds.len;
	}
	set[SIGNAL_FD] = (struct pollfd){ .fd = collector->target.signal_fd, .events = POLLIN };
	set[CLOCK_FD] = (struct pollfd){ .fd = collector->clock_fd, .events = POLLIN };
	wake = wake > now ? wake - now : 0;
	if (sys_poll(set, count, (int)((wake + MILLISECOND - 1) / MILLISECOND)) < 0) {
		sys_sleep(MIN(wake, 10 * MILLISECOND));
		set[SIGNAL_FD].revents = POLLIN;
	}
	for (u32 i = OWN_FDS; i < count; i++)
		if (set[i].revents & (POLLHUP | POLLNVAL)) /* it would stay ready for ever */
			source->fds.at[i - OWN_FDS].fd = -1;
	if (ENABLED(TIMELINE) && set[CLOCK_FD].revents) {
		/* At once, so that few samples from after a suspend are taken for earlier ones. */
		sys_read(collector->clock_fd, &expiries, sizeof(expiries));
		drain(collector, true);
	}
	if (set[SIGNAL_FD].revents)
		sys_signal_drain();
	return set[SIGNAL_FD].revents;
}

static bool has_news(const struct findings *findings, u32 changes_before)
{
	if (findings->changes != changes_before)
		vec_each(&findings->list, finding)
			if (!finding->shown)
				return true;
	return false;
}

/* Time after the target's end would dilute its CPU use, so a reported exit is looked into at once. */
static bool exit_was_reported(const struct collector *collector)
{
	const struct target *target = &collector->target;

	return target->roots.len && collector->source.kind->reports_exits &&
	       !tasks_is_alive(sink_tasks(collector->sink),
			       target->roots.at[target->roots.len - 1].tid);
}

static void end(struct collector *collector, enum run_end why)
{
	collector->ended = true;
	collector->segment.profile.run.ended_by = (u8)why;
}

static int follow(struct collector *collector, u64 now, struct err *err)
{
	if (!follow_is_on(&collector->target) ||
	    (now < collector->target.following.look_ns && !exit_was_reported(collector)))
		return 0;
	return following_tend(collector, err);
}

static void look_at_samples(struct collector *collector, bool all)
{
	const struct profile *profile = &collector->segment.profile;
	u64 before = profile->samples - profile->idle_task_samples;

	drain(collector, all);
	if (profile->samples - profile->idle_task_samples - before >= BUSY_SAMPLES)
		collector->quiet_looks = 0;
	else if (collector->quiet_looks < QUIET_LOOKS)
		collector->quiet_looks++;
}

/* What the owner does between its calls, such as a dump, does not follow the rate. */
static void keep_budget(struct collector *collector, u64 *own_ns)
{
	u64 before = *own_ns;

	if (!has_budget(collector))
		return;
	*own_ns = sys_clock(CLOCK_PROCESS_CPUTIME_ID);
	budget_keep(&collector->budget, &collector->source, sys_now(), *own_ns - before);
}

int collector_run(struct collector *collector, u64 until_ns, struct err *err)
{
	u32 changes = collector->segment.profile.findings.changes;
	struct target *target = &collector->target;
	u64 own_ns = ENABLED(FEATURE_CPU_BUDGET) ? sys_clock(CLOCK_PROCESS_CPUTIME_ID) : 0;
	bool interrupted = false;

	while (!collector->ended && !interrupted) {
		bool signalled = wait_for_work(collector, until_ns);
		u64 now = sys_now();
		bool checks = now >= collector->checked_ns + CHECK_EARLIEST_NS;
		bool looks = signalled || checks || now >= target->look_ns;

		look_at_samples(collector, checks);
		if (target_must_stop(target))
			end(collector, target->stop_signal   ? END_SIGNAL
				       : target->duration_ns ? END_DURATION
							     : END_TARGET);
		else if ((looks || exit_was_reported(collector)) && target_ended(target))
			end(collector, END_TARGET);
		if (collector->ended)
			break;
		if (checks)
			collector->checked_ns = now;
		if ((checks && collector->sampling && check_health(collector, err)) ||
		    follow(collector, now, err)) {
			end(collector, END_FAILURE);
			return -1;
		}
		saving_keep_up(collector, now);
		if (ENABLED(FEATURE_CPU_BUDGET))
			keep_budget(collector, &own_ns);
		if (segment_lost_its_reader(&collector->segment))
			end(collector, END_FAILURE);
		else if (segment_is_full(&collector->segment) && !collector->rotates)
			end(collector, END_SIZE);
		interrupted = signalled || checks || now >= until_ns ||
			      segment_is_full(&collector->segment) ||
			      has_news(&collector->segment.profile.findings, changes);
	}
	return 0;
}

/* A dump or rotation may take a pass over kallsyms. It was asked for, and no rate would lower it. */
static void excuse_time_since_drain(struct collector *collector)
{
	if (collector->sampling)
		collector->excused_ns += sys_clock(CLOCK_PROCESS_CPUTIME_ID) - collector->own_ns;
}

int collector_dump(struct collector *collector, const char *path, struct err *err)
{
	int rc;

	drain_and_judge(collector);
	rc = path ? segment_save_as(&collector->segment, path, err)
		  : saving_write(collector, STORE_SYNC, err);
	excuse_time_since_drain(collector);
	return rc;
}

int collector_mark(struct collector *collector, u64 time_ns, const char *text, struct err *err)
{
	drain(collector, false);
	if (!collector->finished && segment_mark(&collector->segment, time_ns, text))
		return 0;
	return err_set(err, "the collector keeps no times now; start it without --timeline 0");
}

void collector_pause(struct collector *collector)
{
	collector->source.is_ending = true;
	drain_and_judge(collector);
	collector_close_source(collector);
}

/* What has tallied for the old segment's findings starts from nothing. */
static void begin_segment(struct collector *collector)
{
	sink_begin_segment(collector->sink);
	if (collector->sampling)
		watchdog_begin_segment(collector->watchdog);
	saving_note_write(collector);
	collector->threads_after_fold = 0;
	collector->excused_ns = 0;
}

void collector_clear(struct collector *collector)
{
	segment_clear(&collector->segment);
	begin_segment(collector);
}

int collector_rotate(struct collector *collector, const struct store_place *place, bool finish,
		     struct err *err)
{
	struct store_place limited = limit_place(collector, place);
	const struct store *old = collector->segment.store;
	int rc;

	drain_and_judge(collector);
	rc = segment_close(&collector->segment, finish ? SEGMENT_FINISH : SEGMENT_DISCARD, &limited,
			   err);
	if (collector->segment.store != old)
		begin_segment(collector);
	excuse_time_since_drain(collector);
	return rc;
}

static void note_command_end(const struct target *target, struct profile_run *run)
{
	int signal = target->exit_signal;

	if (!target->command_ended || (signal && signal == target->stop_signal)) {
		run->command_end = COMMAND_INTERRUPTED;
	} else {
		run->command_end = signal ? COMMAND_SIGNALLED : COMMAND_EXITED;
		run->command_code = (u8)(signal ? signal : target->exit_status);
	}
}

int collector_finish(struct collector *collector, struct err *err)
{
	collector->source.is_ending = true;
	drain_and_judge(collector);
	collector_close_source(collector);
	collector->finished = true;
	if (collector->target.command_pid)
		note_command_end(&collector->target, &collector->segment.profile.run);
	if (segment_close(&collector->segment, SEGMENT_FINISH, NULL, err))
		return -1;
	return health_enforce(&collector->source, err);
}

void collector_leave_file(struct collector *collector)
{
	store_close(collector->segment.store);
	collector->segment.store = NULL;
}

void collector_close(struct collector *collector)
{
	watchdog_free(collector->watchdog);
	collector_close_source(collector);
	target_close(&collector->target);
	if (ENABLED(FEATURE_TRACEPOINTS))
		probes_remove();
	if (ENABLED(TIMELINE) && collector->request)
		sys_close(collector->clock_fd);
	collector_leave_file(collector);
	if (!ENABLED(FEATURE_CLEAN_UP))
		return;
	sink_free(collector->sink);
	segment_free(&collector->segment);
	vec_free(&collector->source.fds);
	vec_free(&collector->poll_set);
}
