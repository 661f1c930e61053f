#pragma once

/*
 * The model: counts of distinct stacks. A stack is a node in a tree of frames, a frame is an image
 * and an offset, and a context says on which thread, CPU and event a count was taken. Rows refer
 * to each other, and to strings, by id, and only to rows that came before them. The numbers of the
 * enums are stored in profiles.
 */

#include "core/base/strings.h"
#include "core/profile/findings.h"
#include "core/profile/timeline.h"
#include "core/profile/waits.h"

#define MAX_EVENTS 32 /* in one profile */
#define MAX_STACK_DEPTH 1024
#define MAX_NAME_BYTES 4096 /* longer names are cut */

/* What a frame's offset means depends on the kind of its image. */
enum image_kind {
	IMAGE_UNKNOWN, /* no mapping held the address; offset 0 */
	IMAGE_FILE,    /* offset in the ELF file */
	IMAGE_KERNEL,  /* address */
	IMAGE_SPECIAL, /* offset in a mapping that the kernel gives, such as [vdso] */
	IMAGE_ANON,    /* address, in the process `owner` */
	IMAGE_CUT,     /* the outermost frame of an unfinished stack; the offset is a cut_reason */
};

enum cut_reason {
	CUT_NO_RULE,    /* nothing tells how to leave this frame */
	CUT_BAD_CALLER, /* the return address is not one */
	CUT_STACK_COPY, /* the stack is larger than the part that was copied */
	CUT_DEPTH,      /* more frames than the limit */
	CUT_PRESSURE,   /* shortened so that no sample is dropped */
	CUT_NO_ACCESS,  /* the kernel gave no user registers or stack */
	CUT_REASONS,
};

/* What an image's `identity` is. */
enum identity_kind {
	IDENTITY_BUILD_ID,     /* or "" */
	IDENTITY_CODE_HASH,    /* of all its code */
	IDENTITY_SAMPLED_HASH, /* of parts of it, as the first release wrote */
	IDENTITY_UNREADABLE,   /* "": the file could not be found */
};

struct profile_image {
	struct image_key {
		u32 path;
		u32 kind;
		u32 identity; /* in hex, as profile_file says; for the kernel, its boot id */
		u32 owner;    /* a pid, for IMAGE_ANON */
		u64 size;     /* these two tell apart files with no build id, and generated code */
		u64 modified_ns;
	} key;
};

/* What the collector saw of an IMAGE_FILE. Without this row, its identity is a build id or "". */
struct profile_file {
	u32 key; /* the image */
	u32 identity_kind;
	u64 code_shift; /* the address of its code less its offset; for the first two kinds */
};

/* A caller's offset is its return address minus 1, which lies within the call. */
struct profile_frame {
	struct frame_key {
		u64 offset;
		u32 image;
		u32 zero;
	} key;
};

struct profile_stack {
	struct stack_key {
		u32 caller; /* a stack, or NONE at the outermost frame */
		u32 frame;
	} key;
};

#define FOLDED_ID (-1) /* the pid or tid of exited threads that were folded together by name */

/* Pid 0 is the kernel's idle task. An exec or a rename gives the thread a new row. */
struct profile_thread {
	struct thread_key {
		i32 pid, tid;
		u32 process, name;
		u32 program; /* the executable's path, or "" */
	} key;
};

struct profile_context {
	struct context_key {
		u32 thread;
		u32 cpu; /* or NONE */
		u32 event;
		u32 wait; /* a row of `waits` plus 1, or 0: see profile_wait_of */
	} key;
};

struct profile_count {
	struct count_key {
		u32 stack; /* NONE when only the thread is known */
		u32 context;
	} key;
	u64 samples;
	u64 weight; /* the samples' periods, summed */
};

/* How much of a count the store has written. */
struct saved_count {
	u64 samples, weight;
};

/* A function that was hit. */
struct profile_name {
	struct name_key {
		u64 start; /* as a frame's offset */
		u32 image;
		u32 name;
	} key;
	u64 size;
	u32 module; /* the kernel module that holds it, or "" */
};

/* What an event's weights measure. It is a part of the event's flags. */
enum event_kind {
	EVENT_COUNT = 0,
	EVENT_CPU_TIME = 1,
	EVENT_WAITING_TIME = 32,
	EVENT_WALL_TIME = EVENT_CPU_TIME | EVENT_WAITING_TIME, /* only in reports */
};

enum event_flag {
	EVENT_IS_TIMING = 2, /* a slow clock beside other events; it tells only who ran */
	EVENT_NO_USER = 4,
	EVENT_NO_KERNEL = 8,
	EVENT_FIXED_PERIOD = 16,
	EVENT_IS_UNEVEN = 64, /* weights differ widely, and the period is their mean by weight */
};

static inline enum event_kind event_kind(u32 flags)
{
	return (enum event_kind)(flags & (EVENT_CPU_TIME | EVENT_WAITING_TIME));
}

static inline bool event_has_waits(u32 flags)
{
	return ENABLED(WAITS) && flags & EVENT_WAITING_TIME;
}

static inline const char *event_unit(u32 flags)
{
	return event_kind(flags) == EVENT_COUNT ? "count" : "nanoseconds";
}

struct profile_event {
	u32 flags;
	u64 period;     /* the mean that was asked for */
	u64 covered_ns; /* for how long it was sampled */
	char name[64];
};

struct profile_cpu {
	u64 covered_ns; /* for how long this CPU was watched */
	u64 lost;
};

/* Why a recording ended. */
enum run_end {
	END_UNKNOWN, /* also while it goes on */
	END_TARGET,
	END_DURATION,
	END_SIGNAL,
	END_SIZE,
	END_FAILURE,
};

/* What became of the command, if there was one. */
enum command_end {
	COMMAND_UNKNOWN,
	COMMAND_EXITED,      /* by itself; the code is its status */
	COMMAND_SIGNALLED,   /* the code is the signal, which opbox did not send */
	COMMAND_INTERRUPTED, /* the recording ended before it did */
};

/* What is known of a recording as a whole. */
struct profile_run {
	u64 start_ns;      /* by the wall clock, as that was last set */
	u64 boot_ns;       /* the start again, as the time since boot; 0 when unknown */
	u64 series_ns;     /* the boot_ns of the first file that this collector wrote */
	u64 duration_ns;   /* spent sampling */
	u64 paused_ns;     /* suspended, stopped, or between appended runs */
	u64 time_grain_ns; /* how much older a sample may be than its time says */
	u64 lost, throttled;
	u64 own_ns;  /* the collector's CPU time while it sampled; 0 when unknown */
	u32 cpu_mhz; /* 0 when unknown */
	i32 collector_pid;
	bool has_stacks, system_wide;
	u8 ended_by;    /* an enum run_end */
	u8 command_end; /* an enum command_end */
	u8 command_code;
	char isa[16]; /* uname's machine */
	char cpu[64]; /* Cortex-A9 */
	char kernel[72];
	char host[72];
	char boot_id[40];
	char source[16];    /* perf, oprofile, poll or import */
	char settings[512]; /* as a command line, with the target */
};

static inline u64 profile_run_length_ns(const struct profile_run *run)
{
	return run->duration_ns + run->paused_ns;
}

static inline u64 profile_run_end_ns(const struct profile_run *run)
{
	return run->start_ns + profile_run_length_ns(run);
}

/* All zeros is an empty profile. */
struct profile {
	struct findings findings;
	VEC(struct profile_event) events;
	VEC(struct profile_cpu) cpus; /* by CPU number */
	/* These two leave out timing events, and outlast profile_forget. */
	u64 samples;
	u64 idle_task_samples;

	u32 generation; /* rises when the ids below change, for those who cache them */
	struct strings strings;
	TABLE(struct profile_image) images;
	TABLE(struct profile_frame) frames;
	TABLE(struct profile_stack) stacks; /* a tree */
	TABLE(struct profile_thread) threads;
	TABLE(struct profile_context) contexts;
	TABLE(struct profile_count) counts;
	VEC(struct saved_count) saved; /* by count; a profile that is only read has none */
	TABLE(struct profile_name) names;
	TABLE(struct profile_file) files;
	struct timeline timeline; /* a collector leaves its own to the store */
	TABLE(struct profile_wait) waits;
	struct profile_run run;
};

/* Each returns the row's id, or NONE when memory has run out or an id given to it is NONE. */
u32 profile_string(struct profile *profile, const char *text);
u32 profile_image(struct profile *profile, const struct image_key *key);
u32 profile_plain_image(struct profile *profile, enum image_kind kind, const char *path);
u32 profile_frame(struct profile *profile, u32 image, u64 offset);
u32 profile_stack(struct profile *profile, u32 caller, u32 frame); /* the caller may be NONE */
u32 profile_thread(struct profile *profile, const struct thread_key *key);
u32 profile_context(struct profile *profile, u32 thread, u32 cpu, u32 event);
/* Events of one name and mode are one event. NONE also past MAX_EVENTS. */
u32 profile_event(struct profile *profile, const char *name, u32 flags, u64 period);

bool profile_count(struct profile *profile, u32 stack, u32 context, u64 samples, u64 weight);
/* Makes `saved` reach one past the counts, so that it holds the next one too. */
bool profile_extend_saved(struct profile *profile);
bool profile_name(struct profile *profile, u32 image, u64 start, u64 size, const char *name,
		  const char *module);
bool profile_file(struct profile *profile, u32 image, enum identity_kind kind, u64 code_shift);
struct profile_cpu *profile_cpu(struct profile *profile, u32 cpu); /* or NULL */

static inline const char *profile_text(const struct profile *profile, u32 string)
{
	return strings_get(&profile->strings, string);
}

size_t profile_bytes(const struct profile *profile);
typedef bool thread_test(void *user, i32 tid);
/* Folds together by name the threads that are not `alive`. Thread and context ids change. */
bool profile_fold_threads(struct profile *profile, thread_test *alive, void *user);
/* Drops the rows and their memory, but keeps the run, events and findings. */
void profile_forget(struct profile *profile);
void profile_free(struct profile *profile);
