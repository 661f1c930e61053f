#pragma once

/* What the files behind waits.h share. */

#include "core/base/random.h"
#include "core/source/waits/waits.h"
#include "core/sys/clock.h"
#include "core/task/proc.h"

#define WAIT_PERIOD_NS MILLISECOND /* the grain of waits whose stacks are all known */
#define SPARED_PERIODS 3           /* by which the samples may differ from the running time */
#define REMEMBERED_STACKS 256

/* A stretch of one thread's time off the CPU. */
struct piece {
	u64 from_ns, to_ns;
	u32 stack;
	struct wait_key key;
};

struct waiter {
	i32 key; /* its tid */
	i32 pid;
	u32 thread; /* the profile's id when it was last entered there, or NONE */
	u32 cpu;
	u64 since_ns;             /* its time is accounted for up to here */
	u64 ended_ns;             /* or 0 */
	bool is_off, is_presumed; /* the second: no switch has confirmed the first */

	/* The open wait. Before a switch, the one that is about to begin. */
	struct open_wait {
		u64 began_ns, woken_ns;
		u64 peeked_ns;    /* if a look has found its stack: when */
		u32 stack, looks; /* fair ones */
		u8 state;
		bool has_stack, knows_state;
		u8 waker_kind;
		i32 waker_tid;
		u32 waker, displacer; /* threads of the profile, or NONE */
	} wait;

	u32 running_stack, sleeping_stack; /* the latest of each kind, or NONE */
	u32 last_act;
	struct pool *pool; /* or NULL */
	u64 ran_ns;
	i64 unsampled_ns; /* how much of that no sample stands for */
	i64 latency_ns;   /* waited for a CPU, by the books, and not yet entered */

	struct books books;
	u64 read_ns, next_read_ns; /* of the books */
};

struct waits {
	struct segment *segment;
	struct profile *profile;
	struct tasks *tasks;
	struct unwinder *unwinder;
	bool foreign;
	struct wait_means means;
	bool tells_preemption; /* a switch has been marked as one */
	bool has_fine_books;
	bool was_refused;
	bool hides_memory, shows_memory; /* the kernel has, of a sleeping thread */
	i32 self;
	u32 event, generation;
	struct random random;
	TABLE(struct waiter) waiters;
	u32 pools;
	u64 arrivals, unseen_wakes;
	u64 switched_ns, settled_ns;

	u64 round_ns, lateness_ns;         /* when the present look began, and how late looks are */
	u64 look_ns, gap_ns, look_cost_ns; /* the next look, and the mean time between them */
	u8 *stack_copy;

	struct history *history; /* only with wakers */
	/* What was last learnt of a wait with this stack, for those that nothing is known of. */
	struct remembered {
		u32 stack, cause_stack;
		u8 state;
	} remembered[REMEMBERED_STACKS];
	TABLE(struct outsider {
		i32 key;
		u32 thread;
	}) outsiders;

	bool is_carrying;
	struct profile carried;
};

/* Some kernels tell a thread's events only of the wakes that its own target causes. */
static inline bool waits_miss_wakes(const struct waits *waits)
{
	return waits->unseen_wakes > 4 + waits->arrivals / 50;
}

/* waiters.c */
void waits_follow_ids(struct waits *waits); /* each entry point begins with it */
struct waiter *waiter_find(struct waits *waits, i32 tid);
struct waiter *waiter_add(struct waits *waits, i32 pid, i32 tid, u64 time_ns); /* or NULL */
void waiter_clear_wait(struct waiter *waiter);
u32 waiter_thread(struct waits *waits, struct waiter *waiter); /* the profile's id, or NONE */
/* The same for any thread. `name` may be NULL. */
u32 waits_thread_of(struct waits *waits, i32 pid, i32 tid, const char *name);
struct remembered *waits_recall(struct waits *waits, u32 stack);
struct piece waiter_piece(const struct waiter *waiter, u64 from_ns, u64 to_ns, u32 stack,
			  u32 state);
void waiter_write(struct waits *waits, struct waiter *waiter, const struct piece *piece,
		  u64 weight);

/* pool.c */
void pool_add_known(struct waits *waits, struct waiter *waiter, const struct piece *piece,
		    u64 weight);
void pool_add_unplaced(struct waits *waits, struct waiter *waiter, u64 from_ns, u64 to_ns, i64 ns);
void pool_add_evidence(struct waits *waits, struct waiter *waiter, const struct piece *piece,
		       u64 evidence);
bool pool_has_unplaced(const struct waiter *waiter);
void pool_settle(struct waits *waits, struct waiter *waiter, bool whole);
void pool_free(struct waits *waits, struct waiter *waiter);
size_t pool_bytes(void);

/* causes.c */
struct history *history_new(void);
size_t history_bytes(void);
void history_forget(struct history *history);
void history_add_sample(struct waits *waits, struct waiter *waiter, const struct sample *sample,
			u32 stack);
void history_add_wait(struct waits *waits, struct waiter *waiter, const struct piece *piece);
/* Each sets the piece's culprit and cause, if the history knows them. */
void history_blame_waker(struct waits *waits, const struct waiter *waiter, struct piece *piece);
void history_blame_cpu(struct waits *waits, const struct waiter *waiter, struct piece *piece);

/* switches.c: enters the open wait up to that time, as if it ended there. */
void waiter_account(struct waits *waits, struct waiter *waiter, u64 end_ns);

/* looks.c */
void looks_begin(struct waits *waits, struct waiter *waiter);
u64 looks_take(struct waits *waits, u64 now); /* returns when the next is due */
void looks_account(struct waits *waits, struct waiter *waiter, u64 until_ns); /* without switches */

/* peek.c */
u32 peek_kernel_frame(struct profile *profile, const char *function); /* "" for any */
/* The stack of a sleeping thread, or NONE. False if it has moved on meanwhile. */
bool peek_stack(struct waits *waits, const struct waiter *waiter, const struct proc_stat *stat,
		u32 *stack);
