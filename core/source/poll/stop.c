//build: SOURCE_POLL

/*
 * A stop is noticed with PTRACE_GETSIGINFO and not with wait, because wait takes the signal that a
 * thread stopped for: it would be lost if opbox were killed before handing it back.
 */

#include "core/source/poll/stop.h"

#include <sys/mman.h>

#include "core/image/files.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"
#include "core/sys/ptrace.h"
#include "core/sys/signal.h"
#include "core/task/proc.h"

#define CHECK_EVERY (10 * MILLISECOND)
#define CLOSING_PATIENCE (5 * SECOND)
#define GUARDED_BYTES (MAX_STOPS * sizeof(i32))

int stopper_open(struct stopper *stopper)
{
	int rc = sys_signal_catch(SIGCHLD); /* were it ignored, no stop would send it */

	stopper->stack = sys_alloc(stopper->needs.stack_bytes);
	return stopper->stack ? MIN(rc, 0) : -ENOMEM;
}

/*
 * PTRACE_ATTACH sends a real SIGSTOP, which outlives a tracer that is killed. This process sleeps
 * until opbox has gone, and then continues whatever it was stopping.
 */
static _Noreturn void guard(const struct stopper *stopper, const int lifeline[2])
{
	char byte;

	sys_signal_restore();
	sys_setsid();
	sys_signal_ignore(SIGTERM);
	sys_close(lifeline[1]);
	sys_read(lifeline[0], &byte, 1);
	for (u32 slot = 0; slot < MAX_STOPS; slot++)
		if (stopper->guarded[slot] > 0)
			sys_kill(stopper->guarded[slot], SIGCONT);
	sys_exit(0);
}

static int start_guard(struct stopper *stopper)
{
	int lifeline[2] = { -1, -1 };
	void *shared;
	int rc = sys_mmap(&shared, GUARDED_BYTES, PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (rc < 0)
		return rc;
	stopper->guarded = shared;
	if ((rc = sys_pipe(lifeline, 0)) >= 0 && !(rc = sys_fork()))
		guard(stopper, lifeline);
	sys_close(lifeline[0]);
	if (rc < 0) {
		sys_close(lifeline[1]);
		sys_munmap(shared, GUARDED_BYTES);
		stopper->guarded = NULL;
		return rc;
	}
	stopper->guard_pid = rc;
	stopper->guard_fd = lifeline[1];
	return 0;
}

static void set_guarded(struct stopper *stopper, const struct stop *stop, i32 pid)
{
	if (stopper->guarded)
		stopper->guarded[stop - stopper->stops] = pid;
}

/* In doubt it is: to forget a thread that we trace would leave it stopped. */
static bool is_traced(i32 tid)
{
	u64 tracer = proc_status_number(tid, "TracerPid:", 10);

	return tracer == (u64)sys_pid() || tracer == PROC_UNREADABLE;
}

/*
 * Attaching waits for an exec in that process. The exec waits for its other threads to be gone,
 * and one that we trace is gone only once we have waited for it.
 */
static int attach(const struct stopper *stopper, int request, i32 pid, i32 tid)
{
	for (const struct stop *stop = stopper->stops; stop < stopper->stops + MAX_STOPS; stop++)
		if (stop->sample.tid && stop->sample.pid == pid) {
			int rc = sys_ptrace_within(request, tid, CHECK_EVERY / MICROSECOND);

			return rc != -ETIMEDOUT ? rc : is_traced(tid) ? 0 : -EBUSY;
		}
	return sys_ptrace(request, tid, 0, 0);
}

static int begin(struct stopper *stopper, const struct stop *stop, i32 pid, i32 tid)
{
	int rc;

	if (!stopper->guarded) {
		rc = attach(stopper, PTRACE_SEIZE, pid, tid);
		if (!rc) /* this fails after an exit or an exec, which a check will find */
			sys_ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		/* An old kernel takes SEIZE for a request to a thread that is not traced. */
		if (!rc || (rc != -EIO && (rc != -ESRCH || sys_signal_thread(pid, tid, 0))))
			return rc;
		if ((rc = start_guard(stopper)) < 0)
			return rc;
	}
	set_guarded(stopper, stop, pid);
	rc = attach(stopper, PTRACE_ATTACH, pid, tid);
	if (rc < 0)
		set_guarded(stopper, stop, 0);
	return rc;
}

int stopper_request(struct stopper *stopper, const struct sample *sample, u64 due_ns)
{
	struct stop *vacant = NULL;
	int rc;

	for (struct stop *stop = stopper->stops; stop < stopper->stops + MAX_STOPS; stop++) {
		if (stop->sample.tid == sample->tid)
			return -EBUSY;
		if (!stop->sample.tid && !vacant)
			vacant = stop;
	}
	if (!vacant)
		return -EBUSY;
	rc = begin(stopper, vacant, sample->pid, sample->tid);
	/* We may have it already, under the id that it had before an exec. */
	if (rc < 0 && (rc != -EPERM || !is_traced(sample->tid)))
		return rc;
	*vacant = (struct stop){ .sample = *sample,
				 .due_ns = due_ns,
				 .check_ns = sys_now() + CHECK_EVERY };
	stopper->awaited++;
	return 0;
}

static void read_thread(struct stopper *stopper, struct sample *sample)
{
	u32 room = stopper->needs.stack_bytes;
	long got;
	int fd;

	if (!poll_read_registers(sample->tid, stopper->needs.register_mask, &stopper->registers,
				 sample))
		return;
	if (stopper->registers.is_at_call && !stopper->was_running(stopper->user, sample))
		sample->weight = 0;
	if (!room || !sample->weight)
		return;
	fd = open_process_memory(sample->tid);
	got = fd < 0 ? fd : sys_pread(fd, stopper->stack, room, stopper->registers.stack_pointer);
	sys_close(fd);
	if (got > 0) {
		sample->stack = stopper->stack;
		sample->stack_bytes = (u32)got;
		sample->stack_is_partial = sample->stack_bytes == room;
	}
}

static void finish(struct stopper *stopper, struct stop *stop)
{
	set_guarded(stopper, stop, 0);
	stopper->awaited -= !stop->exited;
	stopper->deliver(stopper->user, &stop->sample, stop->delay_ns);
	stop->sample.tid = 0;
}

static bool stop_is_queued(i32 tid)
{
	return proc_status_number(tid, "SigPnd:", 16) >> (SIGSTOP - 1) & 1;
}

/* The signal to hand back to a stopped thread; *ours is false if our stop is still to come. */
static int signal_to_return(const struct stopper *stopper, const struct stop *stop,
			    const siginfo_t *info, bool *ours)
{
	*ours = true;
	if (!stopper->guarded)
		return info->si_code >> 8 == PTRACE_EVENT_STOP ? 0 : info->si_signo;
	if (!info->si_signo) /* its process is being stopped, so one more SIGSTOP does no harm */
		return 0;
	*ours = info->si_signo == SIGSTOP && !(stop->resent && stop_is_queued(stop->sample.tid));
	if (info->si_signo == SIGTRAP && info->si_code == SI_USER &&
	    info->si_pid == stop->sample.pid)
		return 0; /* sent after an exec, only because it is traced */
	return info->si_signo == SIGSTOP ? 0 : info->si_signo;
}

/* The id names no thread of ours now. An exec gives any thread the id of its leader. */
static void follow_or_finish(struct stopper *stopper, struct stop *stop)
{
	if (stop->sample.tid != stop->sample.pid && is_traced(stop->sample.pid)) {
		stop->sample.tid = stop->sample.pid;
		stop->check_ns = 0;
	} else {
		finish(stopper, stop);
	}
}

static void check_on_latecomer(struct stopper *stopper, struct stop *stop)
{
	struct sample *sample = &stop->sample;
	struct proc_stat stat;
	int rc = proc_read_stat(sample->pid, sample->tid, &stat);

	stop->check_ns = sys_now() + CHECK_EVERY;
	if (rc == -ENOENT || rc == -ESRCH) {
		follow_or_finish(stopper, stop);
	} else if (!rc && proc_is_dead(&stat)) {
		/* Its parent hears of the exit only after the tracer has. */
		if (sample->tid == stopper->command_pid ||
		    (rc = sys_wait(sample->tid, NULL, WNOHANG | __WALL, NULL)) > 0) {
			finish(stopper, stop);
		} else if (rc < 0) {
			follow_or_finish(stopper, stop);
		} else {
			stopper->awaited -= !stop->exited;
			stop->exited = true;
		}
	} else if (!rc && !is_traced(sample->tid)) {
		/* An exec has swapped it with another thread. */
		if (stop->resent)
			sys_kill(sample->pid, SIGCONT);
		follow_or_finish(stopper, stop);
	} else if (!stopper->guarded) {
		/* If it was seized in an exec, the first request went to an id that was gone. */
		sys_ptrace(PTRACE_INTERRUPT, sample->tid, 0, 0);
	} else if (!rc && !stop_is_queued(sample->tid)) {
		/* Someone's SIGCONT has cancelled our SIGSTOP. */
		stop->resent = true;
		sys_signal_thread(sample->pid, sample->tid, SIGSTOP);
	}
}

static void collect(struct stopper *stopper, struct stop *stop)
{
	siginfo_t info = { 0 };
	i32 tid = stop->sample.tid;
	int signal;
	bool ours;

	if (sys_ptrace(PTRACE_GETSIGINFO, tid, 0, (unsigned long)&info) == -ESRCH) {
		if (sys_now() >= stop->check_ns)
			check_on_latecomer(stopper, stop);
		return;
	}
	stop->delay_ns = sys_now() - stop->due_ns;
	signal = signal_to_return(stopper, stop, &info, &ours);
	if (ours)
		read_thread(stopper, &stop->sample);
	/* If this fails the thread has been killed, and is left for a check to find. */
	if (!sys_ptrace(ours ? PTRACE_DETACH : PTRACE_CONT, tid, 0, (unsigned long)signal) && ours)
		finish(stopper, stop);
	stop->sample.ip = 0;
}

void stopper_collect(struct stopper *stopper)
{
	for (struct stop *stop = stopper->stops; stop < stopper->stops + MAX_STOPS; stop++)
		if (stop->sample.tid)
			collect(stopper, stop);
}

void stopper_close(struct stopper *stopper)
{
	/* Only a stopped thread can be let go. One that never stops is freed when opbox exits. */
	for (u64 end = sys_now() + CLOSING_PATIENCE; stopper->awaited && sys_now() < end;) {
		sys_sleep(MILLISECOND);
		stopper_collect(stopper);
	}
	if (stopper->guarded) {
		sys_close(stopper->guard_fd);
		sys_wait(stopper->guard_pid, NULL, 0, NULL);
		sys_munmap((void *)stopper->guarded, GUARDED_BYTES);
	}
	sys_free(stopper->stack);
}
