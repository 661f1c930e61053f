//build: WAITS
/* What each thread and CPU has done of late, to tell what kept a thread waiting. */

#include "core/base/cpuset.h"
#include "core/source/waits/private.h"
#include "core/sys/memory.h"

#define ACTS 16384

/* A sample, which has no length, or a wait. Acts are linked by their serial numbers. */
struct act {
	u64 to_ns;
	u32 length_ns;
	u32 culprit, stack;
	u32 before_in_thread, before_on_cpu;
};

struct history {
	u32 next, first; /* serial numbers; 0 is none */
	u32 last_on_cpu[MAX_CPUS];
	struct act acts[ACTS];
};

struct history *history_new(void)
{
	struct history *history = sys_alloc(sizeof(*history));

	if (history)
		history->next = history->first = 1;
	return history;
}

size_t history_bytes(void)
{
	return sizeof(struct history);
}

void history_forget(struct history *history)
{
	history->first = history->next;
}

static const struct act *act_of(const struct history *history, u32 serial)
{
	u32 age = history->next - serial;

	return serial && age && age <= MIN(history->next - history->first, ACTS)
		       ? &history->acts[serial % ACTS]
		       : NULL;
}

static u32 add_act(struct history *history, struct waiter *waiter, struct act act)
{
	act.before_in_thread = waiter->last_act;
	history->acts[history->next % ACTS] = act;
	waiter->last_act = history->next;
	return history->next++;
}

void history_add_sample(struct waits *waits, struct waiter *waiter, const struct sample *sample,
			u32 stack)
{
	u32 *last = &waits->history->last_on_cpu[sample->cpu % MAX_CPUS];

	*last = add_act(waits->history, waiter,
			(struct act){ sample->time_ns, 0, waiter->thread, stack, 0, *last });
}

void history_add_wait(struct waits *waits, struct waiter *waiter, const struct piece *piece)
{
	struct act act = { piece->to_ns, (u32)CLAMP(piece->to_ns - piece->from_ns, 1, UINT32_MAX),
			   piece->key.culprit, piece->key.cause_stack };

	if (act.culprit == NONE) {
		act.culprit = waiter_thread(waits, waiter);
		act.stack = piece->stack == NONE ? waiter->sleeping_stack : piece->stack;
	}
	add_act(waits->history, waiter, act);
}

static u64 distance(const struct act *act, u64 instant)
{
	return act->to_ns > instant ? act->to_ns - instant : instant - act->to_ns;
}

/* The wait that holds the instant, or else the sample within the span that is nearest to it. */
static const struct act *act_at(const struct history *history, u32 serial, bool of_cpu,
				struct time_span span, u64 instant)
{
	const struct act *act, *nearest = NULL;

	for (; (act = act_of(history, serial)) && act->to_ns >= span.from_ns;
	     serial = of_cpu ? act->before_on_cpu : act->before_in_thread) {
		if (act->length_ns && act->to_ns - instant < act->length_ns)
			return act;
		if (!act->length_ns && act->to_ns <= span.to_ns &&
		    (!nearest || distance(act, instant) < distance(nearest, instant)))
			nearest = act;
		if (nearest && act->to_ns < instant)
			break;
	}
	return nearest;
}

/*
 * A short wait seldom holds a sample, and one from outside it would show what the waker does when
 * nobody waits for it. So it takes the cause of the last such wait that did hold one.
 */
void history_blame_waker(struct waits *waits, const struct waiter *waiter, struct piece *piece)
{
	const struct waiter *waker = waiter_find(waits, waiter->wait.waker_tid);
	struct time_span whole = { waiter->wait.began_ns, waiter->wait.woken_ns };
	struct remembered *remembered = waits_recall(waits, piece->stack);
	const struct act *act;

	if (!waker)
		return;
	act = act_at(waits->history, waker->last_act, false, whole,
		     random_between(&waits->random, piece->from_ns, piece->to_ns));
	if (act && !act->length_ns)
		remembered->cause_stack = act->stack;
	if (act)
		piece->key.culprit = act->culprit;
	piece->key.cause_stack = act ? act->stack : remembered->cause_stack;
}

void history_blame_cpu(struct waits *waits, const struct waiter *waiter, struct piece *piece)
{
	u64 instant = random_between(&waits->random, piece->from_ns, piece->to_ns);
	const struct act *act = act_at(
		waits->history, waits->history->last_on_cpu[waiter->cpu % MAX_CPUS], true,
		(struct time_span){ piece->from_ns - WAIT_PERIOD_NS, piece->to_ns }, instant);
	u32 displacer = waiter->wait.displacer;
	const struct waiter *holder =
		displacer == NONE
			? NULL
			: waiter_find(waits, waits->profile->threads.at[displacer].key.tid);

	/* A sample that is far off, or older than the wait, leaves it to a thread outside the target. */
	if (act && act->culprit != waiter->thread &&
	    (displacer == NONE || holder ||
	     (act->to_ns >= piece->from_ns && distance(act, instant) < WAIT_PERIOD_NS))) {
		piece->key.culprit = act->culprit;
		piece->key.cause_stack = act->stack;
	} else {
		piece->key.culprit = displacer;
		piece->key.cause_stack = holder ? holder->running_stack : NONE;
	}
}
