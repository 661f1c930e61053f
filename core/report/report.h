#pragma once

/*
 * Profiles with their frames named, added together. Everything is keyed by names and holds only the
 * fields that were asked for, so memory follows the distinct stacks and not the number of profiles.
 * Strings are ids for report_text; id 0 is "" and stands for a name that is unknown or not kept.
 */

#include "core/base/err.h"
#include "core/image/symbolizer.h"
#include "core/report/times.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* What tells samples apart. */
enum report_field {
	FIELD_IMAGE = 1 << 0,
	FIELD_SYMBOL = 1 << 1,
	FIELD_START = 1 << 2,   /* where a named function starts */
	FIELD_LINE = 1 << 3,    /* source file and line */
	FIELD_ADDRESS = 1 << 4, /* each instruction, and each build of an image */
	FIELD_PROGRAM = 1 << 5, /* the executable's path */
	FIELD_PROCESS = 1 << 6,
	FIELD_THREAD = 1 << 7,
	FIELD_CPU = 1 << 8,
	FIELD_STACK = 1 << 9,   /* the callers, and not only the leaf */
	FIELD_INLINE = 1 << 10, /* inlined functions are frames of their own */
	/* Of waits: */
	FIELD_STATE = 1 << 11,
	FIELD_WAKER = 1 << 12,       /* the waker takes the place of the thread */
	FIELD_BLAME = 1 << 13,       /* the cause takes the place of thread and stack */
	FIELD_CAUSE = 1 << 14,       /* the cause is kept beside the stack */
	FIELD_WAIT_KERNEL = 1 << 15, /* their stacks go on into the kernel */
};

#define BY_SYMBOL (FIELD_IMAGE | FIELD_SYMBOL)
#define BY_THREAD (FIELD_PROCESS | FIELD_THREAD)
#define CODE_FIELDS (BY_SYMBOL | FIELD_START | FIELD_LINE | FIELD_ADDRESS)

/* Image 0 is [unknown]. */
struct report_image {
	struct report_image_key {
		u32 path;
		u32 kind;             /* enum image_kind */
		u32 build_id, binary; /* with FIELD_ADDRESS; the second is the symbolizer's */
	} key;
	bool is_program; /* some process ran it as its executable; set where build_id and binary are 0 */
};

/* A place in code. Place 0 is all zeros: nothing is known, or nothing is kept. */
struct report_place {
	struct place_key {
		u64 start;   /* the function's address, always kept for unnamed ones with bounds */
		u64 address; /* as in struct frame_name */
		u64 offset;  /* in the file; for other kinds of image, the address again */
		u32 image;
		u32 symbol;  /* demangled, without parameters */
		u32 mangled; /* a text of the symbolizer, not of the report */
		u32 size;    /* the function's, kept as `start` is */
		u32 file, line;
		u32 twin; /* which of the image's functions of that mangled name, from 0 */
		u32 zero;
	} key;
	u8 sides; /* a bit for each side whose profiles have it */
};

#define ANY_TWIN NONE /* inlined code, which may be of any of them */

/* A function of one binary, for core/report/twins.h. */
struct report_twin {
	struct twin_key {
		u64 offset; /* of its start, as a frame's */
		u32 binary, mangled;
	} key;
	u64 start;
	u32 path, number;
};

/* For core/report/namesakes.h. */
struct report_label {
	struct label_key {
		u32 path, mangled, twin;
	} key;
	u32 label;
};

/* Who ran. Task 0 is all zeros. */
struct report_task {
	struct task_key {
		u32 program, process, thread;
		i32 pid, tid; /* FOLDED_ID when the row stands for several */
		u32 cpu;      /* NONE when unknown */
		u32 state;    /* an enum thread_state */
	} key;
};

/* A call path. Callers come before their callees. */
struct report_node {
	struct node_key {
		u32 caller; /* a node, or NONE */
		u32 place;
	} key;
};

struct tally {
	u64 samples;
	u64 weight;     /* the samples' periods, summed */
	double squares; /* their squares, summed, for margins */
	u64 waited;     /* the part of the weight that was spent off the CPU */
};

struct report_count {
	struct report_count_key {
		u32 node, task, event;
		u32 cause; /* with FIELD_CAUSE, a wait's: a node plus 1 */
	} key;
	struct tally tally;
};

/* Where a count of a profile went that became none of the report's. */
#define COUNT_LEFT_OUT (NONE - 1)
#define COUNT_IDLE (NONE - 2)

#define EVENT_IS_SET_ASIDE (1U << 16) /* a flag: its counts are those of threads that only waited */

/* What was spent below a place, beyond the counts whose nodes lead through it. */
struct report_caller {
	struct tally tally;
	u32 last_walk; /* so that recursion counts once */
};

struct report_event {
	u32 flags; /* enum event_flag */
	u32 side;
	u64 period, covered_ns;
	struct tally busy;                 /* what shares are shares of */
	u64 idle_samples;                  /* selected too, but in no count */
	struct tally unselected;           /* busy, and left out by the filter */
	VEC(struct report_caller) callers; /* by place, with `sums_callers` */
	u32 walks;
	char name[64]; /* with :u or :k where a profile holds both */
};

/* A sample as filters see it. Its image is that of its leaf. */
struct report_sample {
	const char *program, *process, *thread, *image;
	i32 pid, tid;
	u32 cpu;
	const struct profile_event *event;
	bool in_kernel; /* or in one of its modules */
};

/* Zero it, set the first group of members, then add profiles. */
struct report {
	unsigned fields; /* enum report_field */
	bool merging;    /* several profiles are added: warnings name their file */
	bool by_name;    /* processes and threads of one name are one, and have no ids */
	u32 side;        /* events added under different sides stay apart, for comparing */
	bool keep_mangled;
	bool sums_callers;    /* FIELD_STACK is only for the totals of rows, which need no paths */
	bool joins_waits;     /* with the clock, as the event "wall-time" */
	bool sets_idle_aside; /* threads that only waited, if others worked */
	struct symbolizer *symbolizer; /* not freed with the report */
	/* Chooses samples, or is NULL. Those of timing events have a NULL image. */
	bool (*select)(const void *filter, const struct report_sample *sample);
	const void *filter;
	struct extract *extract; /* or NULL */

	u32 profiles;
	bool has_waits, knows_wakers;
	bool is_one_run; /* they are the files of one series */
	u64 end_ns;      /* by the wall clock */
	struct findings findings;
	VEC(struct report_event) events;
	VEC(struct profile_cpu) cpus;
	struct strings strings;
	id_list copies; /* by the symbolizer's text: its string here plus 1, or 0 */
	TABLE(struct report_image) images;
	TABLE(struct report_place) places;
	TABLE(struct report_twin) twins;
	TABLE(struct report_label) labels;
	TABLE(struct report_task) tasks;
	TABLE(struct report_node) nodes; /* a tree */
	TABLE(struct report_count) counts;
	struct report_times times;
	struct profile_run run; /* of the latest profile; times and losses are of all */
};

/* Findings about the profile's images are added to it. `origin` names it in merged warnings. */
int report_add(struct report *report, struct profile *profile, const char *origin, struct err *err);
int report_add_file(struct report *report, const char *path, struct err *err); /* or "-" */
void report_free(struct report *report);

/*
 * The event of that name on the current side, or for NULL the one that covers the most time; NONE,
 * with `err` set, when there is no such event. Timing events are never chosen.
 */
u32 report_event(struct report *report, const char *name, struct err *err);
bool event_is_called(const struct report_event *event, const char *name);         /* as with -e */
bool report_shows(const struct report *report, const struct report_event *event); /* could it? */
/* The event whose weights, less their waits, give the CPU times beside `event`; or NONE. */
u32 report_clock(const struct report *report, u32 event);

/* The same place or task with only some fields kept; NONE when memory has run out. */
u32 report_place(struct report *report, struct place_key place, unsigned fields);
u32 report_task(struct report *report, struct task_key task, unsigned fields);

/* The string for one of the symbolizer's texts; NONE when memory has run out. */
u32 report_copy_text(struct report *report, u32 text, bool demangle);
const char *report_text(const struct report *report, u32 string);
const char *report_image_path(const struct report *report, u32 place);
bool report_is_cut(const struct report *report, u32 place); /* the mark of an unfinished stack */
enum code_kind {
	CODE_OF_PROGRAM,
	CODE_OF_LIBRARY,
	CODE_OF_KERNEL,
	CODE_IS_CUT
}; /* as in data.js */
enum code_kind report_code_kind(const struct report *report, u32 place);
/*
 * The symbol, with what tells it from its namesakes; else "image+0xSTART", else "[image]". Valid until
 * the next call.
 */
const char *report_label(const struct report *report, u32 place);
/* Whether a user who types `name` may mean this place's function. */
bool report_is_called(const struct report *report, u32 place, const char *name);
/* Fills `places` with a node's path, leaf first, and returns its length. */
#define MAX_PATH_DEPTH (2 * MAX_STACK_DEPTH)
u32 report_path(const struct report *report, u32 node, u32 places[MAX_PATH_DEPTH]);

void tally_add(struct tally *sum, const struct tally *part);
