//build: SOURCE_POLL

#include "core/source/poll/ended.h"

static struct ledger *ledger_of(struct watch *watch, i32 pid, enum ended_kind kind)
{
	u32 row = table_find(&watch->threads, &pid);

	return row == NONE ? NULL : &watch->threads.at[row].ledgers[kind];
}

/*
 * The ledger that its time goes to when it ends, or NULL; and how much the profile has of that time.
 * A look that meets a brief thread gives it more than it ran, which stands for others that none met.
 */
static struct ledger *heir_of(struct watch *watch, const struct watched *thread, i64 *known_ns)
{
	*known_ns = (i64)thread->runtime_ns - MIN(thread->owed_ns, 0) +
		    thread->ledgers[ENDED_THREADS].accounted_ns +
		    thread->ledgers[ENDED_CHILDREN].accounted_ns;
	return thread->key == thread->pid ? ledger_of(watch, thread->parent, ENDED_CHILDREN)
					  : ledger_of(watch, thread->pid, ENDED_THREADS);
}

void ended_note(struct watch *watch, const struct watched *thread)
{
	i64 known_ns;
	struct ledger *heir = heir_of(watch, thread, &known_ns);

	if (heir) /* what it is still owed was too little for a sample of its own */
		heir->accounted_ns += known_ns - MAX(thread->owed_ns, 0);
}

static void read_books(struct watched *leader)
{
	struct ledger *threads = &leader->ledgers[ENDED_THREADS];
	struct ledger *children = &leader->ledgers[ENDED_CHILDREN];
	struct proc_stat stat;

	threads->unseen_ns = children->unseen_ns = 0;
	if (leader->key != leader->pid || proc_read_stat(leader->pid, 0, &stat))
		return;
	threads->unseen_ns = (i64)proc_ticks_ns(&stat) - threads->accounted_ns;
	children->unseen_ns = (i64)proc_children_ns(&stat) - children->accounted_ns;
}

/* The books are read first, so whatever happens meanwhile makes the result smaller, not larger. */
bool ended_find(struct watch *watch)
{
	if (!watch->has_fine_runtime || !watch->source->target->follow)
		return false;
	vec_each(&watch->threads, thread)
		read_books(thread);
	vec_each(&watch->threads, thread) {
		struct ledger *ledger = ledger_of(watch, thread->pid, ENDED_THREADS);
		u64 runtime_ns = 0;
		i64 known_ns;

		if (watch_read_runtime(watch, thread, NULL, &runtime_ns))
			known_ns = (i64)runtime_ns;
		else
			ledger = heir_of(watch, thread, &known_ns);
		if (ledger)
			ledger->unseen_ns -= known_ns;
	}
	return true;
}
