//build: WAITS
/* Follows each thread through its switches and wakes, which give every wait its exact length. */

#include "core/source/waits/private.h"

#define BLAMED_STEP_NS (2 * MILLISECOND) /* a long wait has a cause for each of its parts */
#define MOST_BLAMED_STEPS 16
#define LONGEST_SWITCH_NS (50 * MICROSECOND)
#define UNSEEN_GAPS 16 /* a wait so long that was never seen is like no other */

static void blame(struct waits *waits, struct waiter *waiter, struct piece *piece)
{
	if (!waits->history)
		return;
	if (piece->key.state == STATE_RUNNABLE)
		history_blame_cpu(waits, waiter, piece);
	else if (piece->key.waker_kind == WAKER_THREAD)
		history_blame_waker(waits, waiter, piece);
	history_add_wait(waits, waiter, piece);
}

static void enter_known(struct waits *waits, struct waiter *waiter, const struct piece *whole)
{
	u64 length = whole->to_ns - whole->from_ns, steps = 1;
	struct piece run = *whole;

	if (waits->history && (whole->key.state == STATE_RUNNABLE || whole->key.waker != NONE))
		steps = CLAMP(length / BLAMED_STEP_NS, 1, MOST_BLAMED_STEPS);
	for (u64 step = 0; step < steps; step++) {
		struct piece part = *whole;

		part.from_ns += length * step / steps;
		part.to_ns = whole->from_ns + length * (step + 1) / steps;
		blame(waits, waiter, &part);
		if (step && !memcmp(&part.key, &run.key, sizeof(run.key)))
			part.from_ns = run.from_ns;
		else if (step)
			pool_add_known(waits, waiter, &run, run.to_ns - run.from_ns);
		run = part;
	}
	pool_add_known(waits, waiter, &run, run.to_ns - run.from_ns);
}

/*
 * Every long wait is seen, and stands for itself. A short one that was seen stands for others too: by
 * its length if a switch gave its stack, and else by its looks, which favour length by themselves.
 */
static void enter_sleep(struct waits *waits, struct waiter *waiter, u64 to_ns, u64 end_ns)
{
	const struct open_wait *wait = &waiter->wait;
	const struct wait_means *means = &waits->means;
	u64 length = to_ns - waiter->since_ns, whole = end_ns - wait->began_ns;
	bool is_long = whole >= 2 * waits->gap_ns && wait->peeked_ns <= end_ns;
	struct piece piece = waiter_piece(
		waiter, waiter->since_ns, to_ns, wait->stack,
		wait->knows_state ? wait->state : waits_recall(waits, wait->stack)->state);
	u64 evidence = wait->peeked_ns ? wait->looks * !means->stacks : length;

	if (wait->has_stack
		    ? is_long || (means->stacks && !means->is_thinned && !pool_has_unplaced(waiter))
		    : whole >= UNSEEN_GAPS * waits->gap_ns) {
		enter_known(waits, waiter, &piece);
		return;
	}
	blame(waits, waiter, &piece);
	pool_add_unplaced(waits, waiter, piece.from_ns, to_ns, (i64)length);
	if (wait->has_stack)
		waiter->sleeping_stack = wait->stack;
	if (wait->has_stack && evidence)
		pool_add_evidence(waits, waiter, &piece, evidence);
}

void waiter_account(struct waits *waits, struct waiter *waiter, u64 end_ns)
{
	const struct open_wait *wait = &waiter->wait;
	u64 since = waiter->since_ns, woken = since;
	u32 stack = wait->stack;
	struct piece runnable;

	if (end_ns <= since)
		return;
	if (!waiter->is_off) {
		waiter->ran_ns += end_ns - since;
		waiter->unsampled_ns += (i64)(end_ns - since);
		waiter->since_ns = end_ns;
		return;
	}
	/* With no record of the wake, the books say how long such threads then wait for a CPU. */
	if (wait->woken_ns)
		woken = CLAMP(wait->woken_ns, since, end_ns);
	else if (wait->state != STATE_RUNNABLE)
		woken = end_ns - (u64)CLAMP(waiter->latency_ns, 0, (i64)(end_ns - since));
	if (woken > since)
		enter_sleep(waits, waiter, woken, end_ns);
	if (!wait->has_stack)
		stack = wait->state == STATE_RUNNABLE ? waiter->running_stack
						      : waiter->sleeping_stack;
	runnable = waiter_piece(waiter, woken, end_ns, stack, STATE_RUNNABLE);
	if (end_ns > woken)
		enter_known(waits, waiter, &runnable);
	waiter->latency_ns -= (i64)(end_ns - woken);
	waiter->since_ns = end_ns;
}

/* A dying thread may switch after its exit was reported, and is then found gone. */
static struct waiter *waiter_at(struct waits *waits, const struct sample *at)
{
	struct waiter *waiter = waiter_find(waits, at->tid);

	waits_follow_ids(waits);
	waits->switched_ns = at->time_ns;
	if (!waiter)
		waiter = waiter_add(waits, at->pid, at->tid, at->time_ns);
	return waiter;
}

void waits_take_stack(struct waits *waits, const struct sample *sample,
		      const struct departure *departure)
{
	struct waiter *waiter = waiter_at(waits, sample);
	struct process *process;
	struct open_wait *wait;

	if (!waiter || waiter->ended_ns || waits->segment->starved)
		return;
	/* It was running after all, or the record of its arrival was lost. */
	waiter->is_off = false;
	waiter_clear_wait(waiter);
	wait = &waiter->wait;
	tasks_thread(waits->tasks, sample->pid, sample->tid, &process);
	wait->stack = unwind_sample(waits->unwinder, process, sample);
	wait->has_stack = true;
	wait->knows_state = departure->state != STATE_RUNNING;
	if (wait->knows_state)
		wait->state = (u8)departure->state;
	if (departure->state == STATE_RUNNABLE && departure->next_name)
		wait->displacer =
			waits_thread_of(waits, 0, departure->next_tid, departure->next_name);
}

void waits_leave(struct waits *waits, const struct sample *at, bool was_preempted)
{
	struct waiter *waiter = waiter_at(waits, at);

	waits->tells_preemption |= was_preempted;
	if (!waiter || waiter->ended_ns)
		return;
	if (waiter->is_off)
		waiter_clear_wait(waiter);
	waiter->is_off = false;
	waiter->cpu = at->cpu;
	waiter_account(waits, waiter, at->time_ns);
	waiter->is_off = true;
	waiter->is_presumed = false;
	waiter->wait.began_ns = at->time_ns;
	if (was_preempted) {
		waiter->wait.state = STATE_RUNNABLE;
		waiter->wait.knows_state = true;
	}
}

/* The clock runs for a moment before a switch is recorded. Its samples show how long that is. */
static u64 arrival_ns(const struct waits *waits, const struct waiter *waiter, u64 recorded_ns)
{
	u32 clock = profile_clock_event(waits->profile);
	i64 ahead =
		clock == NONE
			? 0
			: -waiter->unsampled_ns -
				  (i64)(SPARED_PERIODS * waits->profile->events.at[clock].period);

	return MAX(recorded_ns - (u64)CLAMP(ahead / 16, 0, (i64)LONGEST_SWITCH_NS),
		   waiter->since_ns);
}

void waits_arrive(struct waits *waits, const struct sample *at)
{
	struct waiter *waiter = waiter_at(waits, at);

	if (waiter && waiter->ended_ns)
		waiter = waiter_add(waits, at->pid, at->tid, at->time_ns);
	if (!waiter)
		return;
	if (!waiter->is_off && waiter->is_presumed) {
		waiter->is_off = true;
		waiter->wait.state = STATE_RUNNABLE;
	}
	if (waiter->wait.state != STATE_RUNNABLE || waiter->cpu == NONE)
		waiter->cpu = at->cpu;
	/* A wake may come just before the switch, but then the wait is brief. */
	waits->unseen_wakes += waits->means.wakers && !waiter->is_presumed &&
			       !waiter->wait.woken_ns && waiter->wait.state != STATE_RUNNABLE &&
			       at->time_ns > waiter->wait.began_ns + 2 * LONGEST_SWITCH_NS;
	waits->arrivals++;
	waiter_account(waits, waiter, arrival_ns(waits, waiter, at->time_ns));
	waiter_clear_wait(waiter);
	waiter->cpu = at->cpu;
	waiter->is_off = waiter->is_presumed = false;
}

void waits_wake(struct waits *waits, i32 tid, enum waker_kind kind, const struct sample *waker)
{
	struct waiter *waiter = waiter_find(waits, tid);
	struct open_wait *wait = waiter ? &waiter->wait : NULL;

	waits_follow_ids(waits);
	if (!waiter || !waiter->is_off || wait->woken_ns || wait->state == STATE_RUNNABLE)
		return;
	wait->woken_ns = waker->time_ns;
	wait->waker_tid = waker->tid;
	if (kind == WAKER_THREAD)
		wait->waker = waits_thread_of(waits, waker->pid, waker->tid, NULL);
	wait->waker_kind = (u8)(kind == WAKER_THREAD && wait->waker == NONE ? WAKER_UNKNOWN : kind);
}
