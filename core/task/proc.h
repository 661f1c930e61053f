#pragma once

/* What /proc says of tasks. Each int result is 0 or -errno. */

#include "core/base/err.h"
#include "core/base/file.h"
#include "core/image/image.h"

#define KERNEL_NAME_LENGTH 15
#define TASK_NAME_BYTES 48 /* the kernel keeps 16; recordings of Android apps have more */

#define STAT_TICK_NS 10000000ULL /* USER_HZ is 100 on every supported CPU */

int proc_require(struct err *err); /* fails if it is not mounted */

/* The fields of a stat file, numbered as in proc(5). */
enum stat_field {
	STAT_PARENT = 4,
	STAT_GROUP = 5,
	STAT_FLAGS = 9,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_USER_TICKS = 14,
	STAT_SYSTEM_TICKS = 15,
	STAT_CHILDREN_USER_TICKS = 16, /* of those that it has waited for */
	STAT_CHILDREN_SYSTEM_TICKS = 17,
	STAT_THREADS = 20,
	STAT_START_TIME = 22,
	STAT_SIZE = 23,
	STAT_CODE_START = 26,
	STAT_CODE_END = 27,
	STAT_STACK_START = 28,
	STAT_SP = 29,
	STAT_PC = 30,
	STAT_CPU = 39,
	STAT_FIELDS,
};

struct proc_stat {
	char state;
	u64 field[STAT_FIELDS]; /* without their signs */
	char name[TASK_NAME_BYTES];
};

bool proc_parse_stat(const char *text, struct proc_stat *stat);
int proc_read_stat(i32 pid, i32 tid, struct proc_stat *stat); /* tid 0: the whole process */

static inline u64 proc_ticks_ns(const struct proc_stat *stat)
{
	return (stat->field[STAT_USER_TICKS] + stat->field[STAT_SYSTEM_TICKS]) * STAT_TICK_NS;
}

static inline u64 proc_children_ns(const struct proc_stat *stat)
{
	return (stat->field[STAT_CHILDREN_USER_TICKS] + stat->field[STAT_CHILDREN_SYSTEM_TICKS]) *
	       STAT_TICK_NS;
}

static inline bool proc_is_dead(const struct proc_stat *stat)
{
	return stat->state == 'Z' || stat->state == 'X';
}

/* The scheduler's own books on a thread. */
struct books {
	u64 ran_ns, delayed_ns, arrivals;
};

bool proc_read_books(i32 pid, i32 tid, struct books *books);
bool proc_books_are_fine(void); /* they may be missing, all zeros, or in jiffies */

/* True for an executable mapping in a line of a maps file. The path then points into the line. */
bool proc_parse_mapping(char *line, struct mapping_record *mapping);

/* The number on a line of a task's status file, such as "Tgid:"; 0 if it is not there. */
#define PROC_UNREADABLE (~0ULL) /* the task may be there, but the file could not be read */
u64 proc_status_number(i32 tid, const char *label, unsigned base);

struct cpu_ticks {
	u32 cpu;
	u64 busy_ns, idle_ns;
	u64 task_ns, stolen_ns; /* parts of the busy time; the rest went to interrupts */
};

/* Steps through the online CPUs of /proc/stat. */
bool proc_next_cpu(struct lines *stat, struct cpu_ticks *ticks);

i32 proc_newest_pid(void); /* the id last given to a process or thread, or 0 if it is hidden */

/* Lists the threads of a process, or for pid 0 all processes. */
int proc_open_ids(struct dir *dir, i32 pid);
i32 proc_next_id(struct dir *dir); /* 0 at the end, where it closes the list */
