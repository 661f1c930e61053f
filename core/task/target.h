#pragma once

/* What is measured: a command, processes, threads, CPUs or the whole system. */

#include "core/base/cpuset.h"
#include "core/base/err.h"
#include "core/base/table.h"
#include "core/task/match.h"
#include "core/task/offspring.h"

#define NEVER UINT64_MAX /* as a time */

/* As the user gave it. With nothing set, it is the whole system. */
struct target_request {
	bool system;
	word_list processes; /* comma lists of pids and names */
	word_list threads;
	const char *cpus;
	const char *app;   /* an Android package */
	bool wait;         /* for a named process to be launched */
	bool follow_names; /* across exits and restarts */
	u64 duration_ns;   /* 0 for no limit */
	char **command;    /* or NULL */
	bool command_output_to_stderr;
};

struct target_thread {
	i32 pid, tid;
};

/* A process that was named, or with -t a thread. */
struct target_root {
	i32 pid, tid;
	u64 start_time; /* tells it from a later one with its id */
	bool is_new;    /* --follow has found it, and the source does not have it yet */
	bool refused;   /* the source could not take it */
};

struct followed_name {
	char text[256];
	enum match least;
};

struct following {
	bool is_on;
	VEC(struct followed_name) names;
	u64 look_ns, sweep_ns; /* when new processes are next looked at, and when all */
	i32 newest_pids[2];    /* at the sweep before the last, and at the last */
};

struct target_tid {
	i32 key;
};

/* Beside -p or -t too, a command only sets the time: it is then not among `threads`. */
struct target {
	bool system; /* all that runs on `cpus`; a command then only sets the time */
	bool follow; /* new threads and children belong to it: not so for -t */
	VEC(struct target_thread) threads; /* those of a process stand together */
	i32 command_pid;                   /* 0 without a command */
	bool command_held;                 /* forked, and waiting for target_release to exec */
	bool command_ended;
	bool command_failed; /* it could not be run */
	int exit_status; /* the command's: 128 + signal, or 126 or 127 when it could not be run */
	int exit_signal; /* or 0 */
	struct following following;

	/* From target_release on: */
	u64 ends_ns;      /* by --duration, or by the limit for a command's offspring; or NEVER */
	u64 look_ns;      /* when target_ended is next due though no signal has come, or NEVER */
	u64 idle_tail_ns; /* how long it took to see that the offspring had fallen idle */
	int signal_fd;    /* readable when a signal has come */
	int stop_signal;  /* SIGINT, SIGTERM or SIGHUP, once one has asked opbox to stop */
	bool stop_was_typed;
	bool ended;

	VEC(struct target_root) roots; /* target_ended drops those that it finds ended */
	TABLE(struct target_tid) known;
	u64 duration_ns;
	const char *command_name;
	bool command_is_background;      /* it began with SIGINT ignored */
	int release_pipe[2], failure_fd; /* open while the command is held */
	struct offspring offspring;
	struct cpuset cpus; /* those present, online or not, unless the request names some */
};

/* With `wait` it blocks until every name matches, or until SIGINT, SIGTERM or SIGHUP. */
int target_open(struct target *target, const struct target_request *request, struct err *err);
/* With -p, a thread's id stands for its process. Returns 0, -ESRCH or another -errno. */
int target_add_root(struct target *target, i32 id);
int target_read_root(const struct target *target, struct target_root *root); /* likewise */
/* Returns 1 for a thread that is new, 0 for a known one, or -ENOMEM. */
int target_add_thread(struct target *target, i32 pid, i32 tid);
/* Appends threads that the named processes have started since; returns how many, or -errno. */
int target_rescan(struct target *target);
int target_catch_signals(struct target *target, struct err *err);
/* Starts the time, and lets the command run, if there is one; returns once it is executed. */
int target_release(struct target *target, struct err *err);
/* Never blocks. True once the command's work, or else every named process or thread, has ended. */
bool target_ended(struct target *target);
/* True once a signal has come or the time is up. */
bool target_must_stop(struct target *target);
/* A command that is still held never runs. One that runs is left alone. */
void target_close(struct target *target);

/* The command is what is measured, and does not only set the time. */
static inline bool target_is_command(const struct target *target)
{
	return target->command_pid && target->threads.len &&
	       target->threads.at[0].tid == target->command_pid;
}

/* For sources that find new processes by their parents, which an orphan has lost. */
static inline bool target_has_orphan(const struct target *target, i32 pid)
{
	return target_is_command(target) && offspring_includes(&target->offspring, pid);
}
