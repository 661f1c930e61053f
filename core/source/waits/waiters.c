//build: WAITS
/* The threads whose waits are followed, and how their time gets into the profile. */

#include "core/profile/copy.h"
#include "core/source/waits/private.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"
#include "core/task/proc.h"

#define SETTLE_NS (50 * MILLISECOND)
/* A wait is entered once it has ended, so that its waker is known, or else after this long. */
#define LONGEST_OPEN_NS (5 * SECOND)
#define KEPT_AFTER_END_NS SECOND /* a thread's last act may be to wake another */
#define MOST_OUTSIDERS 4096

struct waits *waits_new(struct segment *segment, struct tasks *tasks, struct unwinder *unwinder,
			bool foreign)
{
	struct waits *waits = sys_alloc(sizeof(*waits));

	if (!waits)
		return NULL;
	waits->segment = segment;
	waits->profile = &segment->profile;
	waits->tasks = tasks;
	waits->unwinder = unwinder;
	waits->foreign = foreign;
	waits->self = foreign ? 0 : sys_pid();
	waits->generation = waits->profile->generation - 1;
	waits->event =
		profile_event(waits->profile, WAIT_EVENT_NAME, EVENT_WAITING_TIME, WAIT_PERIOD_NS);
	waits->gap_ns = WAIT_PERIOD_NS;
	random_seed(&waits->random);
	waits->has_fine_books = !foreign && proc_books_are_fine();
	if (waits->event != NONE)
		return waits;
	sys_free(waits);
	return NULL;
}

void waits_stop(struct waits *waits)
{
	vec_each(&waits->waiters, waiter)
		pool_free(waits, waiter);
	table_free(&waits->waiters);
}

void waits_free(struct waits *waits)
{
	waits_stop(waits);
	table_free(&waits->outsiders);
	profile_free(&waits->carried);
	sys_free(waits->history);
	sys_free(waits->stack_copy);
	sys_free(waits);
}

size_t waits_bytes(const struct waits *waits)
{
	return table_bytes(&waits->waiters) + table_bytes(&waits->outsiders) +
	       waits->pools * pool_bytes() + (waits->history ? history_bytes() : 0);
}

u32 waits_event(const struct waits *waits)
{
	return waits->event;
}

void waits_use(struct waits *waits, struct wait_means means)
{
	waits->means = means;
	waits->look_ns = 0;
	if (means.wakers && !waits->history)
		waits->history = history_new();
}

void waits_explain(const struct waits *waits, struct findings *findings)
{
	const struct wait_means *means = &waits->means;

	if (!means->switches)
		finding_add(
			findings, FINDING_WAITS_PARTIAL, SEVERITY_NOTE,
			"Exact times and wakers need root, and perf_event of Linux 4.3 or later.",
			"Waits were polled: the shares of short ones are estimates, and who ended "
			"them is unknown.");
	else if (!means->stacks && waits->foreign)
		finding_add(findings, FINDING_WAITS_PARTIAL, SEVERITY_NOTE,
			    "Add -e context-switches/period=1/ -g to perf's options.",
			    "The waits have neither stacks nor wakers.");
	else if (!means->stacks)
		finding_add(findings, FINDING_WAITS_PARTIAL, SEVERITY_NOTE, "Record as root.",
			    "Wait times are exact, but short waits are placed by sampling, and who "
			    "ended "
			    "them is unknown.");
	else if (!means->wakers)
		finding_add(findings, FINDING_WAITS_PARTIAL, SEVERITY_NOTE,
			    waits->foreign
				    ? "Record with opbox record --off-cpu."
				    : "Record as root, on a kernel with CONFIG_EVENT_TRACING.",
			    "Who ended the waits is unknown%s.",
			    waits->foreign ? ", and io counts as sleeping" : "");
}

void waits_judge(const struct waits *waits, struct findings *findings)
{
	if (waits_miss_wakes(waits))
		finding_add(
			findings, FINDING_WAITS_PARTIAL, SEVERITY_NOTE, "Record as root.",
			"This kernel did not say which interrupt, timer or other program ended a "
			"wait.");
	if (waits->hides_memory && !waits->shows_memory)
		finding_add(
			findings, FINDING_WAITS_PARTIAL, SEVERITY_WARNING,
			"Tell them apart by thread and kernel function, or use Linux 3.3 or later.",
			"This kernel hides the stack of a sleeping thread, so waits have no "
			"callers.");
	if (waits->was_refused)
		finding_add(
			findings, FINDING_WAITS_PARTIAL, SEVERITY_WARNING,
			"Run as root, or start the program with opbox record. Check "
			"kernel.yama.ptrace_scope.",
			"Some threads could not be read as they slept, so their waits have no user "
			"code.");
}

static void move_stacks(struct waits *waits, struct profile *to, const struct profile *from)
{
	vec_each(&waits->waiters, waiter) {
		waiter->wait.stack = profile_copy_stack(to, from, waiter->wait.stack);
		waiter->running_stack = profile_copy_stack(to, from, waiter->running_stack);
		waiter->sleeping_stack = profile_copy_stack(to, from, waiter->sleeping_stack);
	}
}

void waits_carry_over(struct waits *waits)
{
	waits_follow_ids(waits);
	move_stacks(waits, &waits->carried, waits->profile);
	waits->is_carrying = true;
}

void waits_follow_ids(struct waits *waits)
{
	if (waits->generation == waits->profile->generation)
		return;
	waits->generation = waits->profile->generation;
	if (waits->is_carrying)
		move_stacks(waits, waits->profile, &waits->carried);
	waits->is_carrying = false;
	profile_free(&waits->carried);
	vec_each(&waits->waiters, waiter) {
		pool_free(waits, waiter);
		waiter->thread = waiter->wait.waker = waiter->wait.displacer = NONE;
		if (waiter->wait.waker_kind == WAKER_THREAD)
			waiter->wait.waker_kind = WAKER_UNKNOWN;
	}
	table_free(&waits->outsiders);
	memset(waits->remembered, 0xff, sizeof(waits->remembered));
	if (waits->history)
		history_forget(waits->history);
}

struct remembered *waits_recall(struct waits *waits, u32 stack)
{
	struct remembered *slot = &waits->remembered[stack % REMEMBERED_STACKS];

	if (slot->stack != stack || stack == NONE)
		*slot = (struct remembered){ stack, NONE, STATE_SLEEPING };
	return slot;
}

struct waiter *waiter_find(struct waits *waits, i32 tid)
{
	u32 row = table_find(&waits->waiters, &tid);

	return row == NONE ? NULL : &waits->waiters.at[row];
}

void waiter_clear_wait(struct waiter *waiter)
{
	waiter->wait = (struct open_wait){
		.stack = NONE, .state = STATE_SLEEPING, .waker = NONE, .displacer = NONE
	};
}

struct waiter *waiter_add(struct waits *waits, i32 pid, i32 tid, u64 time_ns)
{
	u32 row = tid <= 0 || tid == waits->self ? NONE : table_intern(&waits->waiters, &tid);
	struct waiter *waiter;

	if (row == NONE)
		return NULL;
	waiter = &waits->waiters.at[row];
	pool_free(waits, waiter);
	*waiter = (struct waiter){ tid,
				   pid,
				   NONE,
				   NONE,
				   time_ns,
				   .is_presumed = true,
				   .running_stack = NONE,
				   .sleeping_stack = NONE,
				   .read_ns = time_ns };
	waiter_clear_wait(waiter);
	return waiter;
}

void waits_add_thread(struct waits *waits, i32 pid, i32 tid, u64 time_ns, bool is_new)
{
	struct waiter *waiter = waiter_find(waits, tid);

	waits_follow_ids(waits);
	if (waiter && !waiter->ended_ns)
		return;
	waiter = waiter_add(waits, pid, tid, time_ns);
	if (waiter && !waits->foreign && !(is_new && waits->means.switches))
		looks_begin(waits, waiter);
}

u32 waiter_thread(struct waits *waits, struct waiter *waiter)
{
	struct process *process;

	/* The tasks forget a thread soon after its end. */
	if (!waiter->ended_ns || waiter->thread == NONE)
		waiter->thread = tasks_thread(waits->tasks, waiter->pid, waiter->key, &process);
	return waiter->thread;
}

/* It must not get among the tasks, which are taken for the target. */
static u32 enter_outsider(struct waits *waits, i32 pid, i32 tid, const char *name)
{
	struct thread_key key = { pid > 0 ? pid : tid, tid };
	struct proc_stat stat;

	if (tid > 0 && pid <= 0)
		key.pid = MAX((i32)proc_status_number(tid, "Tgid:", 10), 0);
	if (tid > 0 && !proc_read_stat(tid, tid, &stat))
		name = stat.name;
	key.process = key.name = profile_string(waits->profile, name ? name : "[unknown]");
	if (key.pid > 0 && !proc_read_stat(key.pid, key.pid, &stat))
		key.process = profile_string(waits->profile, stat.name);
	key.pid = key.pid > 0 ? key.pid : FOLDED_ID;
	key.tid = tid > 0 ? tid : FOLDED_ID;
	return profile_thread(waits->profile, &key);
}

u32 waits_thread_of(struct waits *waits, i32 pid, i32 tid, const char *name)
{
	struct waiter *waiter = waiter_find(waits, tid);
	u32 known, row;

	if (waiter)
		return waiter_thread(waits, waiter);
	if (tid <= 0)
		return enter_outsider(waits, 0, 0, name);
	if (waits->outsiders.len >= MOST_OUTSIDERS)
		table_free(&waits->outsiders);
	known = waits->outsiders.len;
	row = table_intern(&waits->outsiders, &tid);
	if (row == known)
		waits->outsiders.at[row].thread = enter_outsider(waits, pid, tid, name);
	return row == NONE ? NONE : waits->outsiders.at[row].thread;
}

struct piece waiter_piece(const struct waiter *waiter, u64 from_ns, u64 to_ns, u32 stack, u32 state)
{
	struct piece piece = {
		from_ns, to_ns, stack, { state, WAKER_SCHEDULER, NONE, NONE, NONE }
	};

	if (state != STATE_RUNNABLE) {
		piece.key.waker_kind = waiter->wait.waker_kind;
		piece.key.waker = piece.key.culprit = waiter->wait.waker;
	}
	return piece;
}

void waiter_write(struct waits *waits, struct waiter *waiter, const struct piece *piece, u64 weight)
{
	u64 length_ns = MIN(piece->to_ns - piece->from_ns, LONGEST_RECORD_NS);
	struct record record = { .time_ns = piece->to_ns - length_ns,
				 .weight = (weight + MICROSECOND / 2) / MICROSECOND * MICROSECOND,
				 .stack = piece->stack,
				 .samples = 1,
				 .length_us = (u32)((length_ns + MICROSECOND / 2) / MICROSECOND) };

	if (!record.weight)
		return;
	record.context =
		waits->segment->starved
			? NONE
			: profile_wait_context(waits->profile, waiter_thread(waits, waiter),
					       waits->event, &piece->key);
	if (record.context == NONE)
		segment_drop(waits->segment, NONE, 1);
	else
		segment_add(waits->segment, &record);
}

void waits_note_sample(struct waits *waits, const struct sample *sample,
		       const struct record *record)
{
	u32 clock = profile_clock_event(waits->profile);
	struct waiter *waiter = waiter_find(waits, sample->tid);

	if (!waiter || (clock != NONE && sample->event != clock))
		return;
	waits_follow_ids(waits);
	waiter->unsampled_ns -= (i64)record->weight;
	waiter->thread = waits->profile->contexts.at[record->context].key.thread;
	if (record->stack == NONE)
		return;
	waiter->running_stack = record->stack;
	if (!waits->means.switches)
		waiter->next_read_ns = 0;
	if (waits->history)
		history_add_sample(waits, waiter, sample, record->stack);
}

/* News of an exit can be lost, and an exec takes its thread's id away without any. */
static bool is_gone(const struct waits *waits, const struct waiter *waiter)
{
	struct proc_stat stat;
	int rc = waits->foreign ? 0 : proc_read_stat(waiter->pid, waiter->key, &stat);

	return rc == -ENOENT || rc == -ESRCH || (!waits->foreign && !rc && proc_is_dead(&stat));
}

/*
 * A clock takes no samples in a hidden kernel, and misses some time at each switch. The first is
 * entered as the kernel's, and the second under the thread's latest stack, which is a fair draw.
 */
static void make_up_running(struct waits *waits, struct waiter *waiter, u64 now)
{
	struct profile *profile = waits->profile;
	u32 clock = waits->means.clock_is_whole ? NONE : profile_clock_event(profile);
	u64 period = clock == NONE ? 0 : profile->events.at[clock].period;
	struct record record = { .time_ns = now, .stack = waiter->running_stack };

	if (!period || waits->segment->starved ||
	    waiter->unsampled_ns <= (i64)MAX(SPARED_PERIODS * period, waiter->ran_ns / 200))
		return;
	if (!waiter->ended_ns && is_gone(waits, waiter))
		return;
	if (waits->means.hides_kernel)
		record.stack = profile_stack(profile, NONE, peek_kernel_frame(profile, ""));
	record.samples = (u32)MIN((u64)waiter->unsampled_ns / period - 1, UINT32_MAX);
	record.weight = record.samples * period;
	record.context = profile_context(profile, waiter_thread(waits, waiter), waiter->cpu, clock);
	waiter->unsampled_ns -= (i64)record.weight;
	if (record.context != NONE)
		segment_add(waits->segment, &record);
}

static void account(struct waits *waits, struct waiter *waiter, u64 until_ns)
{
	if (waits->means.switches)
		waiter_account(waits, waiter, until_ns);
	else
		looks_account(waits, waiter, until_ns);
}

void waits_end_thread(struct waits *waits, i32 tid, u64 time_ns)
{
	struct waiter *waiter = waiter_find(waits, tid);

	if (!waiter || waiter->ended_ns)
		return;
	waits_follow_ids(waits);
	account(waits, waiter, time_ns);
	pool_settle(waits, waiter, true);
	waiter_thread(waits, waiter);
	waiter->ended_ns = time_ns;
	make_up_running(waits, waiter, time_ns);
}

static void account_open_wait(struct waits *waits, struct waiter *waiter, u64 until_ns)
{
	if (is_gone(waits, waiter)) {
		waiter->ended_ns = until_ns;
		return;
	}
	if (!waiter->wait.woken_ns)
		waiter->wait.waker_kind = WAKER_NOT_YET;
	account(waits, waiter, until_ns);
	if (!waiter->wait.woken_ns)
		waiter->wait.waker_kind = WAKER_UNKNOWN;
}

static void settle(struct waits *waits, u64 now, u64 longest_open_ns, bool whole)
{
	for (u32 row = waits->waiters.len; row--;) {
		struct waiter *waiter = &waits->waiters.at[row];

		if (!waiter->ended_ns && now > waiter->since_ns) {
			if (waiter->is_off && now - waiter->since_ns >= longest_open_ns)
				account_open_wait(waits, waiter, now);
			else if (!waiter->is_off && !waiter->is_presumed)
				account(waits, waiter, now);
			make_up_running(waits, waiter, now);
		}
		pool_settle(waits, waiter, whole || waiter->ended_ns);
		if (waiter->ended_ns && now > waiter->ended_ns + KEPT_AFTER_END_NS) {
			pool_free(waits, waiter);
			table_remove(&waits->waiters, row);
		}
	}
}

bool waits_find_causes(const struct waits *waits)
{
	return waits->history;
}

u64 waits_tend(struct waits *waits, u64 now)
{
	waits_follow_ids(waits);
	if (now >= waits->settled_ns + SETTLE_NS) {
		waits->settled_ns = now;
		settle(waits, now, LONGEST_OPEN_NS, false);
	}
	return waits->foreign ? ~0ULL : looks_take(waits, now);
}

void waits_flush(struct waits *waits, u64 until_ns)
{
	waits_follow_ids(waits);
	if (until_ns && !waits->foreign) {
		waits->look_ns = 0;
		vec_each(&waits->waiters, waiter)
			waiter->next_read_ns = 0;
		looks_take(waits, until_ns);
	}
	settle(waits, until_ns, 0, true);
}
