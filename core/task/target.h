#pragma once

/* What is measured: a command, processes, threads, CPUs or the whole system. */

#include "core/base/cpuset.h"
#include "core/base/err.h"
#include "core/base/table.h"

/* As the user gave it. With nothing set, it is the whole system. */
struct target_request {
	bool system;
	word_list processes; /* comma lists of pids and names */
	word_list threads;
	const char *cpus;
	bool wait;       /* for a named process to be launched */
	u64 duration_ns; /* 0 for no limit */
	char **command;  /* or NULL */
	bool command_output_to_stderr;
};

struct target_thread {
	i32 pid, tid;
};

/* A process that was named, or with -t a thread. */
struct target_root {
	i32 pid, tid;
	u64 start_time; /* tells it from a later one with its id */
};

struct target_tid {
	i32 key;
};

/* Beside -p or -t too, a command only sets the time: it is then not among `threads`. */
struct target {
	bool system;        /* all that runs on `cpus`; a command then only sets the time */
	bool follow;        /* new threads and children belong to it: not so for -t */
	struct cpuset cpus; /* those present, online or not, unless the request names some */
	VEC(struct target_thread) threads; /* those of a process stand together */
	i32 command_pid;                   /* 0 without a command */
	bool command_held;                 /* forked, and waiting for target_release to exec */
	bool command_ended;
	int exit_status; /* the command's: 128 + signal, or 126 or 127 when it could not be run */
	int exit_signal; /* or 0 */

	VEC(struct target_root) roots; /* target_ended drops those that it finds ended */
	TABLE(struct target_tid) known;
	const char *command_name;
	int release_pipe[2], failure_fd; /* open while the command is held */
};

/* With `wait` it blocks until every name matches, or until SIGINT, SIGTERM or SIGHUP. */
int target_open(struct target *target, const struct target_request *request, struct err *err);
/* Appends threads that the named processes have started since; returns how many, or -errno. */
int target_rescan(struct target *target);
/* Lets the command run, if there is one, and returns once it has been executed. */
int target_release(struct target *target, struct err *err);
/* Never blocks. True once the command, or else every named process or thread, has ended. */
bool target_ended(struct target *target);
/* Ends a command that still runs, with `signal` and after a grace with SIGKILL, and reaps it. */
void target_end_command(struct target *target, int signal);
void target_close(struct target *target); /* a command that is still held never runs */
