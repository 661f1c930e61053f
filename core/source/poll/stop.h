#pragma once

/*
 * Brief ptrace stops. A thread is traced only from the request until it has stopped and been read,
 * and a request never blocks: a thread that waits for a CPU or a disk stops when it next runs.
 */

#include "core/source/poll/registers.h"
#include "core/unwind/unwind.h"

#define MAX_STOPS 64

struct stop {
	struct sample sample; /* its tid is 0 in a free slot */
	u64 due_ns,
		delay_ns; /* the instant that the sample is for, and how long after it the stop came */
	u64 check_ns;     /* when to ask next whether it will ever come */
	bool resent;      /* a second SIGSTOP may be on its way */
	bool exited;
};

struct stopper {
	struct unwind_needs needs;
	i32 command_pid; /* whose exit status belongs to the target */
	/* Gets each sample once its thread runs again; with no ip if the thread has gone,
	 * and with no weight if it was not running. */
	void (*deliver)(void *user, struct sample *sample, u64 delay_ns);
	/* Is asked, while a thread is stopped at a system call, whether it was running there. */
	bool (*was_running)(void *user, const struct sample *sample);
	void *user;

	struct stop stops[MAX_STOPS];
	u32 awaited; /* stops that are due to come */
	u8 *stack;
	struct polled_registers registers;

	/* Only for kernels without PTRACE_SEIZE: */
	volatile i32 *guarded; /* the pid of each slot, shared with the guard */
	int guard_pid, guard_fd;
};

/* The caller has set the first five members and zeroed the rest. Each int is 0 or -errno. */
int stopper_open(struct stopper *stopper);
/* -EBUSY while this thread's last stop, or too many others, are still to come. */
int stopper_request(struct stopper *stopper, const struct sample *sample, u64 due_ns);
void stopper_collect(struct stopper *stopper); /* reads and resumes those that have stopped */
void stopper_close(struct stopper *stopper);
