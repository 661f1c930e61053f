//build: WAITS
/* Looks at threads through /proc, at random times, for what their switches do not tell. */

#include "core/source/waits/private.h"
#include "core/task/proc.h"

#define USUAL_GAP_NS (4 * MILLISECOND)
#define QUIET_GAP_NS (16 * MILLISECOND)
#define QUIET_AFTER_NS SECOND
#define OWN_SHARE 40       /* looks take at most one part in this of a CPU */
#define OWN_SHARE_ALONE 25 /* without switches, all rests on them */
#define SMOOTHING 16
#define LATE_NS (200 * MICROSECOND) /* beyond what is usual */
#define TICK_SLACK_NS (2 * (i64)STAT_TICK_NS)
#define BOOKS_GAP_NS (50 * MILLISECOND)
#define LONGEST_GAP_NS (100 * MILLISECOND) /* for one thread that sleeps on */

/* A stop may be that of the source which polls. */
static bool is_asleep(const struct proc_stat *stat)
{
	return stat->state != 'R' && stat->state != 't';
}

static u8 state_of(const struct proc_stat *stat)
{
	return stat->state == 'D' ? STATE_IO : STATE_SLEEPING;
}

/* A look that had to wait for the CPU lands in whichever sleep ends a thread's run, and is unfair. */
static bool is_fair_look(const struct waits *waits, const struct open_wait *wait)
{
	u64 latest_start = waits->means.switches ? wait->began_ns : waits->round_ns;

	return latest_start <= waits->look_ns + waits->lateness_ns + LATE_NS;
}

static void see_sleep(struct waits *waits, struct waiter *waiter, const struct proc_stat *stat)
{
	struct open_wait *wait = &waiter->wait;
	u64 now = sys_now();

	if (!wait->has_stack) {
		if (!peek_stack(waits, waiter, stat, &wait->stack))
			return;
		wait->has_stack = true;
		wait->peeked_ns = now;
	}
	wait->state = waits_recall(waits, wait->stack)->state = state_of(stat);
	wait->knows_state = true;
	wait->looks += is_fair_look(waits, wait);
}

static bool read_books(const struct waits *waits, const struct waiter *waiter,
		       const struct proc_stat *stat, struct books *books)
{
	if (waits->has_fine_books)
		return proc_read_books(waiter->pid, waiter->key, books);
	*books = (struct books){ stat ? proc_ticks_ns(stat) : 0 };
	return stat;
}

void looks_begin(struct waits *waits, struct waiter *waiter)
{
	struct proc_stat stat;

	if (proc_read_stat(waiter->pid, waiter->key, &stat))
		return;
	read_books(waits, waiter, &stat, &waiter->books);
	waiter->is_off = is_asleep(&stat);
	waiter->wait.began_ns = waiter->since_ns;
	if (waiter->is_off)
		see_sleep(waits, waiter, &stat);
}

static void look_beside_switches(struct waits *waits, struct waiter *waiter, u64 now)
{
	struct open_wait *wait = &waiter->wait;
	struct proc_stat stat;
	struct books books;

	if ((!waits->means.wakers || waits_miss_wakes(waits)) &&
	    waiter->since_ns > waiter->read_ns && now >= waiter->next_read_ns &&
	    read_books(waits, waiter, NULL, &books)) {
		/* What the books have yet to enter is never much, and must not pile up. */
		waiter->latency_ns =
			MAX(waiter->latency_ns + (i64)(books.delayed_ns - waiter->books.delayed_ns),
			    -(i64)BOOKS_GAP_NS);
		waiter->books = books;
		waiter->read_ns = now;
		waiter->next_read_ns = now + BOOKS_GAP_NS;
	}
	if (!waiter->is_off || wait->woken_ns || wait->state == STATE_RUNNABLE)
		return;
	if (wait->has_stack && wait->knows_state) {
		wait->looks += is_fair_look(waits, wait);
		return;
	}
	if ((waits->means.stacks && !wait->has_stack && now < wait->began_ns + waits->gap_ns / 2) ||
	    proc_read_stat(waiter->pid, waiter->key, &stat))
		return;
	if (is_asleep(&stat))
		see_sleep(waits, waiter, &stat);
	else if (!waits->tells_preemption && !wait->looks && now > wait->began_ns + waits->gap_ns)
		wait->state = STATE_RUNNABLE; /* before Linux 4.17 no switch says so */
}

static struct piece sleep_of(const struct waiter *waiter, u64 from_ns, u64 to_ns)
{
	return waiter_piece(waiter, from_ns, to_ns, waiter->wait.stack, waiter->wait.state);
}

void looks_account(struct waits *waits, struct waiter *waiter, u64 until_ns)
{
	u64 end = MIN(until_ns, waiter->read_ns);
	struct piece piece = sleep_of(waiter, waiter->since_ns, end);

	if (end <= waiter->since_ns)
		return;
	if (waiter->is_off)
		pool_add_known(waits, waiter, &piece, end - waiter->since_ns);
	waiter->since_ns = end;
}

/*
 * The time between two looks belongs half to what each saw. The usual half serves as evidence,
 * since the program itself lengthens some gaps.
 */
static u64 weigh_sleep(struct waits *waits, struct waiter *waiter, u64 now)
{
	struct piece piece = sleep_of(waiter, waiter->read_ns, now);
	u64 half = (now - waiter->read_ns) / 2, usual = waits->gap_ns * 3 / 8;

	if (!waiter->is_off)
		return 0;
	waiter->sleeping_stack = piece.stack;
	pool_add_evidence(waits, waiter, &piece,
			  (half > 4 * usual ? half : usual) * waiter->wait.looks);
	return half;
}

/* Ticks can miss a thread that the source has sampled, and no time may be counted twice. */
static i64 running_since(const struct waits *waits, const struct waiter *waiter,
			 const struct books *books)
{
	if (!waits->has_fine_books && waits->means.clock_is_whole)
		return -waiter->unsampled_ns;
	return (i64)(books->ran_ns - MIN(books->ran_ns, waiter->books.ran_ns));
}

/* The looks say where the thread slept, and its books, if they are fine, for how long. */
static void enter_change(struct waits *waits, struct waiter *waiter, const struct open_wait *next,
			 const struct books *books, u64 now)
{
	i64 passed = (i64)(now - waiter->read_ns), asleep, delayed;
	i64 ran = running_since(waits, waiter, books);
	struct piece runnable;
	u64 seen;

	looks_account(waits, waiter, now);
	seen = weigh_sleep(waits, waiter, now);
	waiter->wait = *next;
	waiter->is_off = next->has_stack;
	seen += weigh_sleep(waits, waiter, now);
	delayed = waits->has_fine_books ? (i64)(books->delayed_ns -
						MIN(books->delayed_ns, waiter->books.delayed_ns))
					: passed - ran - (i64)seen;
	if (!waits->has_fine_books) /* what ticks cannot explain comes off the sleep */
		delayed = MAX(delayed, -TICK_SLACK_NS - waiter->latency_ns);
	asleep = passed - ran - delayed;
	pool_add_unplaced(waits, waiter, waiter->read_ns, now, asleep);
	waiter->ran_ns += (u64)ran;
	waiter->unsampled_ns += ran;
	waiter->latency_ns += delayed;
	/* Whole ticks make a thread seem delayed at one look and early at the next. */
	if (waiter->latency_ns > (waits->has_fine_books ? 0 : TICK_SLACK_NS)) {
		bool was_displaced = waiter->running_stack != NONE && (!seen || 8 * ran > delayed);

		runnable =
			waiter_piece(waiter, waiter->read_ns, now,
				     was_displaced ? waiter->running_stack : waiter->sleeping_stack,
				     STATE_RUNNABLE);
		pool_add_known(waits, waiter, &runnable, (u64)waiter->latency_ns);
		waiter->latency_ns = 0;
	}
	waiter->books = *books;
	waiter->since_ns = waiter->wait.began_ns = waits->switched_ns = now;
}

/* False if the thread is in the same sleep as at the last look. */
static bool find_change(struct waits *waits, struct waiter *waiter, u64 now)
{
	struct waiter seen = *waiter;
	struct proc_stat stat;
	struct books books;

	if (waiter->is_off && read_books(waits, waiter, NULL, &books) &&
	    !memcmp(&books, &waiter->books, sizeof(books)))
		return false;
	if (proc_read_stat(waiter->pid, waiter->key, &stat) || proc_is_dead(&stat) ||
	    !read_books(waits, waiter, &stat, &books)) {
		waiter->read_ns = waiter->read_ns / 2 + now / 2;
		waits_end_thread(waits, waiter->key, now);
		return true;
	}
	waiter_clear_wait(&seen);
	if (is_asleep(&stat))
		see_sleep(waits, &seen, &stat);
	if (!waits->has_fine_books && waiter->is_off && seen.wait.has_stack &&
	    seen.wait.stack == waiter->wait.stack && books.ran_ns == waiter->books.ran_ns)
		return false;
	enter_change(waits, waiter, &seen.wait, &books, now);
	return true;
}

static void look_alone(struct waits *waits, struct waiter *waiter, u64 now)
{
	if (now < waiter->next_read_ns || now <= waiter->read_ns)
		return;
	if (!find_change(waits, waiter, now)) {
		waiter->next_read_ns =
			now + MIN((now - waiter->wait.began_ns) / 16, LONGEST_GAP_NS);
		waiter->wait.looks = 1;
	}
	waiter->read_ns = now;
}

/* Where switches tell all, looks can wait for the collector's own rounds. */
static u64 next_look_ns(const struct waits *waits)
{
	const struct wait_means *means = &waits->means;

	return means->stacks && means->states && !means->is_thinned ? ~0ULL : waits->look_ns;
}

/* For a report's margins. Looks share out time in brief spans, so each is worth half a sample. */
static void note_grain(struct waits *waits)
{
	struct profile_event *event = &waits->profile->events.at[waits->event];

	if (waits->means.stacks)
		return;
	event->flags |= EVENT_IS_UNEVEN;
	event->period = MAX(event->period, 2 * waits->gap_ns);
}

u64 looks_take(struct waits *waits, u64 now)
{
	const struct wait_means *means = &waits->means;
	u64 cost_ns, gap_ns;

	if (now < waits->look_ns)
		return next_look_ns(waits);
	cost_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID);
	waits->round_ns = now;
	waits->lateness_ns += MIN(now - waits->look_ns, waits->gap_ns) / SMOOTHING -
			      waits->lateness_ns / SMOOTHING;
	waits->gap_ns = MAX(USUAL_GAP_NS,
			    waits->look_cost_ns * (means->switches ? OWN_SHARE : OWN_SHARE_ALONE));
	note_grain(waits);
	vec_each(&waits->waiters, waiter)
		if (!waiter->ended_ns)
			(means->switches ? look_beside_switches : look_alone)(waits, waiter, now);
	cost_ns = sys_clock(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
	/* The first look at a stack opens its files, which says little of the next. */
	cost_ns = MIN(cost_ns, waits->gap_ns / 4);
	waits->look_cost_ns += cost_ns / SMOOTHING - waits->look_cost_ns / SMOOTHING;
	gap_ns = now > waits->switched_ns + QUIET_AFTER_NS ? MAX(waits->gap_ns, QUIET_GAP_NS)
							   : waits->gap_ns;
	/* Counted from when it was due, a late look does not put the next in step with the program. */
	waits->look_ns = MAX(waits->look_ns, now - MIN(now, 4 * gap_ns));
	while (waits->look_ns <= now)
		waits->look_ns += random_between(&waits->random, gap_ns / 4, gap_ns / 4 * 5);
	return next_look_ns(waits);
}
