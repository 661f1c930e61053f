#pragma once

/* Which threads polling looks at, found without any news from the kernel. */

#include "core/source/source.h"
#include "core/task/proc.h"

enum ended_kind { ENDED_THREADS, ENDED_CHILDREN, ENDED_KINDS };

/* The CPU time of a process's threads, or children, that have ended. See ended.h. */
struct ledger {
	i64 accounted_ns; /* in the profile, or from before the recording */
	i64 unseen_ns;    /* the rest, at the last reading */
};

struct watched {
	i32 key; /* its tid */
	i32 pid, parent;
	u64 start_time;
	u64 runtime_ns;  /* by the kernel's account, at the last reading */
	i64 owed_ns;     /* how much of that no sample stands for yet; below 0 if too many do */
	u64 arrivals;    /* on a CPU, at that reading */
	u64 preemptions; /* at its last stop */
	u64 read_ns;     /* when the runtime was read */
	u64 rested_ns;   /* the last such time before it was seen asleep */
	u64 active_ns;   /* when it was last known to have run */
	u64 layout;      /* changes with an exec */
	u64 faults;      /* when its mappings were last read */
	struct ledger ledgers[ENDED_KINDS]; /* only in the first thread of a process */
	u32 name_hash;
	u32 cpu;
	bool was_running, was_refused;
};

struct watch {
	struct source *source;
	TABLE(struct watched) threads;
	bool has_fine_runtime; /* nanoseconds; else ticks */
	bool started;          /* a thread found from now on is new, and all its time counts */
	u32 runnable;          /* on the whole machine, opbox included; 0 if unknown */
	u64 start_time;        /* that of opbox: older children of a target are not followed */
	i32 newest_ids[2]; /* the last id that the kernel had given out, at the last two looks */
	u64 births;        /* on the whole machine */
	i32 scanned_id;
	u64 next_scan_ns, next_mappings_ns;
};

/* `source` is set and the rest zeroed. Returns 0 or -errno. */
int watch_open(struct watch *watch);
void watch_discover(struct watch *watch, u64 now); /* adds the threads that have appeared */
/* False if it cannot be read. `stat` is needed only without fine runtimes. */
bool watch_read_runtime(const struct watch *watch, struct watched *thread,
			const struct proc_stat *stat, u64 *ns);
/* Tells the sink's tasks of a new name or an exec. */
void watch_note_changes(struct watch *watch, struct watched *thread, const struct proc_stat *stat);

/* Before a sample: reads the mappings anew if a library may have taken another's place. */
void watch_check_mappings(struct watch *watch, struct watched *thread,
			  const struct proc_stat *stat);

/* A leader that has exited stays for as long as its threads run. */
static inline bool watch_is_over(i32 pid, i32 tid, const struct proc_stat *stat)
{
	return proc_is_dead(stat) && (pid != tid || stat->field[STAT_THREADS] < 2);
}
