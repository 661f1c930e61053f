//build: SOURCE_POLL

/*
 * A thread in state R may only be waiting for a CPU, and one that runs in brief bursts may never be
 * seen in it. So looks say where a thread runs, and the kernel's account says for how long: each
 * sample's weight leans a little towards settling the difference. Only a little, because a weight
 * that followed the last few milliseconds would favour the end of a burst over its start.
 */

#include "core/source/poll/look.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/source/poll/ended.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"

#define ACTIVE_FOR SECOND               /* after it has run, a thread is in every look */
#define READ_EVERY (100 * MILLISECOND)  /* the runtime of one that is not seen running */
#define QUIET_PER_LOOK 2                /* the others take turns, at least so many at a time */
#define QUIET_ROUND (500 * MILLISECOND) /* and all within this, where time allows */
#define MAX_QUIET_PER_LOOK 16
#define SETTLING_SAMPLES 8    /* over which a difference is spread */
#define MAX_ADVANCE_SAMPLES 4 /* that a thread may be given beyond its runtime */
#define MAX_OWED_SAMPLES 32
#define LEAST_TIME (250 * MICROSECOND) /* that is worth a sample of its own */
#define ACCOUNT_LAG (5 * STAT_TICK_NS)
#define MANY_TICKS (12 * STAT_TICK_NS)
#define BOOKS_EVERY (100 * MILLISECOND)
#define BOOKS_COST_SHARE 40
#define BOOKS_PRECISION (3 * STAT_TICK_NS) /* they are sums of two figures in whole ticks */
#define LONGEST_UNSEEN (20 * MILLISECOND)  /* life of a thread */
#define KERNEL_THREAD 0x200000             /* PF_KTHREAD */

static void tally(struct looker *looker, const struct sample *sample)
{
	if (sample->cpu < looker->cpus.len) {
		struct polled_cpu *cpu = &looker->cpus.at[sample->cpu];

		cpu->weight += sample->weight;
		cpu->busy_ns += sample->pid ? sample->weight : 0;
	}
}

/*
 * A thread that got a CPU only after the look, and had not lost one, was still waking from this call
 * or has since fallen asleep in it. The time stays owed to a later sample.
 */
static bool was_running(void *user, const struct sample *sample)
{
	struct looker *looker = user;
	u32 row = table_find(&looker->watch.threads, &sample->tid);
	struct watched *thread;
	struct books books;
	u64 before;

	if (row == NONE || !looker->watch.has_fine_runtime ||
	    !proc_read_books(sample->pid, sample->tid, &books))
		return true;
	thread = &looker->watch.threads.at[row];
	if (books.arrivals == thread->arrivals)
		return true;
	before = thread->preemptions;
	thread->preemptions = proc_status_number(sample->tid, "nonvoluntary_ctxt_switches:", 10);
	if (thread->preemptions != before)
		return true;
	thread->owed_ns += (i64)sample->weight;
	return false;
}

static void deliver(void *user, struct sample *sample, u64 delay_ns)
{
	struct looker *looker = user;
	const struct source *source = looker->watch.source;

	if (!sample->weight)
		return;
	if (delay_ns > looker->prompt_ns)
		looker->late_ns += sample->weight;
	looker->sampled_ns += sample->weight;
	sample->time_ns = sys_now(); /* a thread that waited for a CPU stops only once it runs */
	for (u32 i = 0; i < source->plan->event_count; i++) {
		sample->event = looker->events[i];
		sink_sample(source->sink, sample);
	}
	tally(looker, sample);
}

/* Time of which only the thread is known, as the samples that it is worth. */
static bool deliver_time(struct looker *looker, struct sample *time, enum whose_work whose)
{
	const struct source *source = looker->watch.source;
	u64 samples = (time->weight + looker->share_ns / 2) / looker->share_ns;

	if (!samples && time->weight < LEAST_TIME)
		return false;
	samples = MAX(samples, 1);
	time->time_ns = sys_now();
	for (u32 i = 0; i < source->plan->event_count; i++) {
		time->event = looker->events[i];
		sink_unplaced(source->sink, time, (u32)samples, whose);
	}
	tally(looker, time);
	return true;
}

static void settle_thread(struct looker *looker, struct watched *thread)
{
	struct sample time = { .pid = thread->pid,
			       .tid = thread->key,
			       .cpu = thread->cpu,
			       .weight = (u64)thread->owed_ns };

	if (thread->owed_ns > 0 && deliver_time(looker, &time, WORK_OF_THREAD))
		thread->owed_ns = 0;
}

static void settle_idle(struct looker *looker)
{
	const struct target *target = looker->watch.source->target;
	struct cpu_ticks ticks;
	struct lines lines;

	if (!target->system)
		return;
	lines_open(&lines, "/proc/stat");
	while (proc_next_cpu(&lines, &ticks)) {
		struct sample time = { .cpu = ticks.cpu };
		struct polled_cpu *cpu;

		if (!cpuset_has(&target->cpus, ticks.cpu))
			continue;
		cpu = &looker->cpus.at[ticks.cpu];
		time.weight = ticks.idle_ns - MIN(ticks.idle_ns, cpu->idle_ns);
		if (!cpu->idle_ns || deliver_time(looker, &time, WORK_OF_THREAD))
			cpu->idle_ns = MAX(ticks.idle_ns, 1);
	}
	lines_close(&lines);
}

/*
 * More than `most_ns` is not from brief lives: it is from before the recording, or a child that was
 * not watched here, such as an orphan.
 */
static void settle_ledger(struct looker *looker, struct watched *leader, enum ended_kind kind,
			  u64 most_ns)
{
	struct ledger *ledger = &leader->ledgers[kind];
	struct sample time = { .pid = leader->pid,
			       .tid = leader->key,
			       .cpu = leader->cpu,
			       .weight = (u64)MAX(ledger->unseen_ns, 0) };

	if (most_ns && time.weight < BOOKS_PRECISION)
		return;
	if (time.weight <= most_ns && cpuset_has(&looker->watch.source->target->cpus, time.cpu))
		deliver_time(looker, &time,
			     kind == ENDED_THREADS ? WORK_OF_ITS_THREADS : WORK_OF_ITS_CHILDREN);
	ledger->accounted_ns += (i64)time.weight;
}

static void settle_ended(struct looker *looker, u64 most_ns)
{
	u64 own_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID);

	if (ended_find(&looker->watch))
		vec_each(&looker->watch.threads, thread) {
			settle_ledger(looker, thread, ENDED_THREADS, most_ns);
			settle_ledger(looker, thread, ENDED_CHILDREN, most_ns);
		}
	own_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID) - own_ns;
	looker->watch.births = 0;
	looker->books_read_ns = sys_now();
	looker->next_books_ns = looker->books_read_ns + MAX(BOOKS_EVERY, own_ns * BOOKS_COST_SHARE);
}

static void settle_births(struct looker *looker)
{
	u64 possible_ns = (sys_now() - looker->books_read_ns) * looker->online;

	if (looker->watch.births)
		settle_ended(looker, MIN(looker->watch.births * LONGEST_UNSEEN, possible_ns) +
					     2 * BOOKS_PRECISION);
}

static void read_runtime(struct looker *looker, struct watched *thread,
			 const struct proc_stat *stat, u64 now)
{
	u64 runtime;

	if (!watch_read_runtime(&looker->watch, thread, stat, &runtime))
		return;
	if (runtime > thread->runtime_ns) {
		u64 used = runtime - thread->runtime_ns;
		/* More than has passed is the account of a thread whose exec gave it this id. */
		bool inherited = thread->key == thread->pid &&
				 used > sys_now() - thread->rested_ns + ACCOUNT_LAG;

		thread->active_ns = now;
		if (!inherited && cpuset_has(&looker->watch.source->target->cpus, thread->cpu))
			thread->owed_ns += (i64)used;
	}
	thread->runtime_ns = runtime;
	thread->read_ns = now;
}

/* For how much time a sample of this running thread would stand; 0 if it has had its share. */
static u64 weigh(const struct looker *looker, struct watched *thread)
{
	i64 share = (i64)looker->share_ns, advance = MAX_ADVANCE_SAMPLES * share;

	/* Where it may only be waiting, nothing but time that it has used earns it a sample. */
	if (looker->crowded && thread->owed_ns < share / 2)
		return 0;
	if (looker->watch.has_fine_runtime)
		return thread->owed_ns < -advance
			       ? 0
			       : (u64)(share + thread->owed_ns / SETTLING_SAMPLES);
	/* No tick misses a thread that never sleeps. It is held back slowly, over many of them. */
	if (thread->owed_ns < 0 && thread->read_ns - thread->rested_ns > MANY_TICKS)
		return (u64)share * (MANY_TICKS - MIN((u64)-thread->owed_ns, MANY_TICKS)) /
		       MANY_TICKS;
	/* Any other they can miss altogether, so they do not hold it back where it runs alone. */
	thread->owed_ns = MAX(thread->owed_ns, -advance - 2 * (i64)STAT_TICK_NS);
	return (u64)(share + MAX(thread->owed_ns, 0) / SETTLING_SAMPLES);
}

static void take_sample(struct looker *looker, struct watched *thread, const struct proc_stat *stat)
{
	/* Old kernels give the PC as of the last kernel entry: true unless it runs beside us. */
	u64 pc = looker->online == 1 ? stat->field[STAT_PC] : 0;
	bool has_user_code = !(stat->field[STAT_FLAGS] & KERNEL_THREAD) && stat->field[STAT_SIZE];
	struct sample sample = { .pid = thread->pid,
				 .tid = thread->key,
				 .cpu = thread->cpu,
				 .weight = weigh(looker, thread) };
	int rc = -ENOEXEC;
	bool refused;

	if (!sample.weight)
		return;
	watch_check_mappings(&looker->watch, thread, stat);
	if (has_user_code && (!pc || looker->stopper.needs.stack_bytes))
		rc = stopper_request(&looker->stopper, &sample, looker->due_ns);
	if (rc == -EBUSY)
		return;
	thread->owed_ns -= (i64)sample.weight;
	/* One that is exiting is refused too, but only once. */
	refused = rc && rc != -ESRCH && has_user_code && !pc;
	looker->refusals += refused && thread->was_refused;
	thread->was_refused = refused;
	if (!rc)
		return;
	sample.ip = has_user_code ? pc : 0;
	deliver(looker, &sample, sample.ip ? sys_now() - looker->due_ns : 0);
}

/* With `busy`, the CPUs seen in use so far, it may take a sample. False once the thread is gone. */
static bool visit(struct looker *looker, struct watched *thread, struct cpuset *busy, u64 now)
{
	bool due = !busy || thread->was_running || now - thread->read_ns >= READ_EVERY;
	bool fine = looker->watch.has_fine_runtime;
	struct proc_stat stat;
	int rc;

	if (due && fine) /* first, to leave a thread little time to fall asleep before its stop */
		read_runtime(looker, thread, NULL, now);
	rc = proc_read_stat(thread->pid, thread->key, &stat);
	if (rc)
		return rc != -ENOENT && rc != -ESRCH;
	if (stat.field[STAT_START_TIME] != thread->start_time)
		return false;
	thread->cpu = (u32)stat.field[STAT_CPU];
	thread->parent = (i32)stat.field[STAT_PARENT];
	if (!fine || (!due && proc_is_dead(&stat)))
		read_runtime(looker, thread, &stat, now);
	if (!strchr("RtT", stat.state)) /* a stop may be ours */
		thread->rested_ns = thread->read_ns;
	thread->was_running = stat.state == 'R' && thread->key != looker->self;
	if (thread->was_running)
		thread->active_ns = now;
	if (thread->active_ns)
		watch_note_changes(&looker->watch, thread, &stat);
	if (busy && thread->was_running &&
	    cpuset_has(&looker->watch.source->target->cpus, thread->cpu)) {
		looker->cpu_was_shared |= cpuset_has(busy, thread->cpu);
		looker->crowded |= looker->cpu_was_shared;
		cpuset_add(busy, thread->cpu);
		take_sample(looker, thread, &stat);
	} else if (!busy || thread->owed_ns > (i64)(MAX_OWED_SAMPLES * looker->share_ns)) {
		settle_thread(looker, thread);
	}
	return !watch_is_over(thread->pid, thread->key, &stat);
}

static void visit_row(struct looker *looker, u32 row, struct cpuset *busy, u64 now)
{
	struct watched *thread = &looker->watch.threads.at[row];

	/* A leader seems gone for the instant in which another thread's exec takes its place. */
	for (int tries = thread->key == thread->pid ? 2 : 1; tries--;)
		if (visit(looker, thread, busy, now))
			return;
	settle_thread(looker, thread);
	ended_note(&looker->watch, thread);
	tasks_exit(sink_tasks(looker->watch.source->sink), thread->pid, thread->key);
	table_remove(&looker->watch.threads, row);
}

static bool is_active(const struct watched *thread, u64 now)
{
	return thread->active_ns && now < thread->active_ns + ACTIVE_FOR;
}

/* Once a second. A library may have given its place to another, so mappings are read anew. */
static void keep_up(struct looker *looker, u64 now)
{
	struct cpuset online;

	cpuset_online(&online);
	looker->online = cpuset_count(&online);
	tasks_distrust(sink_tasks(looker->watch.source->sink));
	looker->next_upkeep_ns = now + SECOND;
}

void looker_look(struct looker *looker)
{
	struct watch *watch = &looker->watch;
	struct cpuset busy = { 0 };
	u64 now = sys_now(), turns;

	tasks_set_time(sink_tasks(watch->source->sink), now);
	watch_discover(watch, now);
	looker->crowded = looker->cpu_was_shared || watch->runnable > looker->online + 1;
	looker->cpu_was_shared = false;
	/* Backwards, since the last row takes the place of one that is removed. */
	for (u32 row = watch->threads.len; row--;)
		if (is_active(&watch->threads.at[row], now))
			visit_row(looker, row, &busy, now);
	turns = watch->threads.len * looker->share_ns / QUIET_ROUND;
	turns = CLAMP(turns, QUIET_PER_LOOK,
		      MAX_QUIET_PER_LOOK * (1 + looker->share_ns / MILLISECOND));
	for (u32 left = watch->threads.len; turns && left && watch->threads.len; left--) {
		u32 row = looker->next_quiet++ % watch->threads.len;
		const struct watched *thread = &watch->threads.at[row];

		if (!is_active(thread, now)) {
			turns--;
			if (now - thread->read_ns >= READ_EVERY / 10)
				visit_row(looker, row, &busy, now);
		}
	}
	if (now >= looker->next_books_ns)
		settle_births(looker);
	if (now >= looker->next_upkeep_ns)
		keep_up(looker, now);
}

void looker_settle(struct looker *looker, bool at_end)
{
	for (u32 row = looker->watch.threads.len; row--;) {
		struct watched *thread = &looker->watch.threads.at[row];

		if (at_end)
			visit_row(looker, row, NULL, sys_now());
		else if (thread->owed_ns > (i64)(SETTLING_SAMPLES * looker->share_ns) &&
			 !thread->was_running)
			settle_thread(looker, thread);
	}
	settle_idle(looker);
}

/* No kernel walks the frame pointers for us, so those too need registers and a stack. */
static struct unwind_needs needs_without_chain(const struct sink *sink)
{
	struct unwind_needs needs = sink_needs(sink);

	if (needs.user_chain && !needs.register_mask)
		needs.register_mask = ~0ULL;
	/* No ring holds these copies, and a read ends where the stack does. */
	if (needs.register_mask)
		needs.stack_bytes = MOST_STACK_COPY;
	return needs;
}

int looker_open(struct looker *looker, struct source *source)
{
	u32 cpus = 0;
	int rc;

	looker->watch.source = source;
	tasks_set_time(sink_tasks(source->sink), sys_now());
	looker->self = sys_pid();
	looker->share_ns = source->plan->events[0].event.period;
	looker->stopper.needs = needs_without_chain(source->sink);
	looker->stopper.command_pid = source->target->command_pid;
	looker->stopper.deliver = deliver;
	looker->stopper.was_running = was_running;
	looker->stopper.user = looker;
	for (u32 i = 0; i < source->plan->event_count; i++)
		if ((looker->events[i] = source_event_id(source, &source->plan->events[i])) == NONE)
			return -ENOMEM;
	cpuset_each(&source->target->cpus, cpu)
		cpus = cpu + 1;
	if (!vec_splice(&looker->cpus, 0, 0, cpus))
		return -ENOMEM;
	if ((rc = stopper_open(&looker->stopper)) < 0 || (rc = watch_open(&looker->watch)) < 0)
		return rc;
	keep_up(looker, sys_now());
	settle_ended(looker, 0);
	settle_idle(looker);
	return 0;
}

void looker_close(struct looker *looker)
{
	stopper_close(&looker->stopper);
	table_free(&looker->watch.threads);
	vec_free(&looker->cpus);
}
