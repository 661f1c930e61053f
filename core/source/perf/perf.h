#pragma once

/*
 * What the files of the perf_event source share.
 *
 * A post is a CPU with its ring. For each thread of the target (or once, for the whole system) a
 * post holds a tracker, which reports tasks and mappings and tells how long the target ran, and
 * for each stream of samples one or two lanes. The two differ in period and take turns.
 */

#include "core/base/random.h"
#include "core/source/perf/clock.h"
#include "core/source/perf/record.h"
#include "core/source/perf/ring.h"
#include "core/source/source.h"
#include "core/task/proc.h"

#define MAX_STREAMS (MAX_SAMPLED_EVENTS + 1)
#define TRACKER MAX_STREAMS /* in place of a stream */
/*
 * In place of a lane: a disabled event that is not inherited. Without one the kernel swaps a
 * thread's events with its child's copies, and once that child ends no period can be changed.
 */
#define ANCHOR 2
#define SAMPLE_TIME_OFFSET 24 /* after the header, ip and tid */
#define SAMPLE_ID_OFFSET 32

/* A planned event, or the slow clock that times the others. */
struct stream {
	u32 event;       /* the profile's id */
	i64 to_drawn;    /* the weight before the next sample that thinning keeps... */
	u64 after_drawn; /* ...and from there to the end of its period */
	u32 lanes;
	u64 periods[2];   /* what each lane should have next */
	u64 weight_unit;  /* weights are rounded to it, which makes them small to store */
	bool kernel_rate; /* the kernel chooses its periods */
	/* Lane 0 takes every event, for as long as they are rare; see rare.c. */
	bool takes_all, is_frequent;
	u64 paced_ns, paced_weight;
	i64 allowance;
	bool redraws;                   /* its periods can be changed during the run */
	u64 owed;                       /* to the first samples of new threads; see young.c */
	u64 rate_counter, rate_busy_ns; /* the totals when the period last followed the rate */
	u64 inherited_period; /* the longest that a new thread has been given, which it keeps */
	struct perf_layout layout;
	struct planned_event planned; /* its period follows the rate */
};

static inline u64 perf_round(const struct stream *stream, u64 weight)
{
	u64 unit = stream->weight_unit;

	return quotient(weight + unit / 2, unit) * unit;
}

static inline bool stream_takes_all(const struct stream *stream)
{
	return ENABLED(FEATURE_RARE_EVENTS) && stream->takes_all;
}

/* What one stream has given on one post. */
struct yield {
	u64 counter, counter_ns;
	u64 samples, weight; /* before thinning; the weight includes that of lost samples */
	u64 excused;         /* the part of the counter that threads ran just before they ended */
	u64 written_off;     /* a part that nothing explained; modulo 2^64 */
	u64 lost_records;    /* by read(), since losses were last counted */
	u64 throttled;
	u64 sampled_at_busy_ns; /* the post's busy time at its last sample */
};

struct post {
	int cpu; /* -1 on kernels that need a ring for each thread */
	i32 tid; /* only then */
	int fd;  /* a disabled event that owns the ring; its task outlives the target's */
	struct ring ring;
	bool watched;
	u64 watched_since_ns; /* how far its coverage is counted */
	u32 due, head;        /* during a drain: must be read up to, and may be */
	u64 next_time;        /* during a drain: of the record at the tail */
	bool full;            /* at the start of this drain */
	bool overflowed;      /* it may have lost records that no record has told of yet */
	u64 target_ns, busy_ns;
	u64 surveyed_ns;      /* target_ns when coverage was last counted */
	u64 lost_records;     /* that it has told of since losses were last counted */
	struct yield *yields; /* one a stream */
};

struct descriptor {
	struct {
		u64 id; /* the kernel's, which samples carry */
	} key;
	int fd, partner_fd; /* the second is the other lane's */
	u32 post;
	u8 stream, lane;
	u8 copy; /* which size of stack copy it has */
	bool tracks;
	bool starts_short; /* it keeps its first, shortened period until it has earned another */
	u32 samples;       /* of its own, since its period was set */
	u64 period;        /* threads that inherited it may have an older one */
	u64 credit;        /* events that a change of period discarded, owed to the next sample */
	u64 counter, ran_ns, lost; /* as last read */
};

/* The sizes in which samples can copy the stack, rising, and the choice among them. */
struct copy_fit {
	bool is_wanted;
	u32 sizes[3], count, current;
	struct stack_use calm;      /* since the last choice */
	u32 patience;               /* how many samples must fit a smaller size */
	u64 held_until_ns, hold_ns; /* after a ring was full, it does not grow for a while */
};

/* A thread that was born during the recording. */
struct young_thread {
	i32 key; /* its tid */
	i32 pid;
	u64 born;              /* on the clock of the records */
	u64 life_ns, ended_ns; /* 0 while it lives */
	u32 cpu;               /* where it ended */
	u32 speedup;           /* that it inherited */
	u32 samples;           /* of the clock */
	u32 sampled;           /* a bit for each stream */
};

struct hiding {
	struct {
		i32 pid; /* or 0 */
		char name[TASK_NAME_BYTES];
	} executing, suspect; /* one has mapped nothing yet, and one has outlived its exit */
	u32 drains;           /* since the suspect was found */
	u64 start_time;       /* the suspect's */
	i32 reported_pid;
};

struct perf_source {
	struct source *source;
	u32 stream_count;
	u32 clock_stream; /* the one that tells busy time */
	VEC(struct post) posts;
	TABLE(struct descriptor) descriptors;
	struct unwind_needs needs; /* with the present size of the copy */
	bool has_blind_cpu, expects_hotplug;
	struct random random;
	struct perf_clock clock;
	u64 record_ns; /* the monotonic time of the record that is being taken, or of the last */
	u32 lane;      /* whose turn it is */
	bool lean;     /* descriptors are short: one lane a stream, and the clock's also tracks */
	bool counters_are_fresh;
	u64 opened_ns, turn_started_ns, turn_ends_ns, surveyed_at_ns;
	u64 unwatched_ns; /* at most this long were CPUs online before they were noticed */
	u64 turn_busy_ns;
	bool is_idle; /* the target was, in the last turn */
	u32 anchors;
	u32 last_descriptor; /* that gave a record */
	u32 speedup;  /* periods are this many times shorter, for threads that live briefly */
	u32 thinning; /* a slowdown that leaves the periods as they are, of WHOLE_RATE; or 0 */
	u32 briefs;   /* such threads that have ended since briefs_since_ns */
	u64 briefs_since_ns, briefs_ran_ns;
	TABLE(struct young_thread) young;
	bool some_have_ended;
	u64 short_life_ns; /* about the shortest of late */
	u64 unseen_ns;     /* in this segment: their time whose place in the code is unknown */
	u64 busy_before_segment_ns, counted_before_segment_ns; /* by samples, and by trackers */
	void *spare;                                           /* for a record that wraps */
	struct switches *switches;                             /* or NULL */
	struct copy_fit fit;
	struct hiding hiding;
	struct cpuset online, hotplugged;
	struct stream streams[MAX_STREAMS];
};

#define WHOLE_RATE 16

static inline u32 perf_thinning(const struct perf_source *perf)
{
	return ENABLED(FEATURE_CPU_BUDGET) && perf->thinning ? perf->thinning : WHOLE_RATE;
}

static inline struct switches *perf_switches(const struct perf_source *perf)
{
	return ENABLED(WAITS) ? perf->switches : NULL;
}

/* perf.c */
u32 perf_rate_limit_hz(void);

/* attr.c */
int perf_plan_streams(struct perf_source *perf, struct err *err);
/* Returns -errno where the event cannot be had on that CPU. */
int perf_fill_attr(const struct perf_source *perf, const struct descriptor *descriptor, i32 tid,
		   struct perf_event_attr *attr);
void perf_fill_plain_attr(const struct perf_source *perf, struct perf_event_attr *attr);
bool perf_has_turn(const struct perf_source *perf,
		   const struct descriptor *descriptor);        /* its lane */
u32 perf_copies_of(const struct perf_source *perf, u32 stream); /* how many sizes it is opened in */
bool perf_has_present_copy(const struct perf_source *perf, const struct descriptor *descriptor);

/* fit.c */
void perf_plan_copies(
	struct perf_source *perf); /* once there are rings; planning streams undoes it */
void perf_fit_copy(struct perf_source *perf, u64 now); /* after each drain */

/* rings.c */
u64 perf_stack_rate(const struct perf_source *perf); /* samples with a copy, a second and CPU */
int perf_open_rings(struct perf_source *perf, struct err *err);
void perf_close_rings(struct perf_source *perf);

/* open.c */
int perf_open_events(struct perf_source *perf, bool again, struct err *err);
int perf_watch_post(struct perf_source *perf, u32 post, struct err *err);
void perf_close_events(struct perf_source *perf, u32 post); /* NONE for all posts */

/* drain.c */
void perf_drain_rings(struct perf_source *perf);

/* turns.c */
void perf_draw_periods(struct perf_source *perf, struct stream *stream);
void perf_redraw(struct descriptor *descriptor, u64 period);
void perf_take_turn(struct perf_source *perf);
void perf_follow_rates(struct perf_source *perf);
u64 perf_mean_gap_ns(const struct perf_source *perf);

/* rare.c */
void perf_follow_rarity(struct perf_source *perf, u64 now); /* after each drain */

/* brief.c */
void perf_expect_threads(struct perf_source *perf, u32 threads); /* before they are attached */
bool perf_follow_lives(struct perf_source *perf, u64 now); /* true if the speedup has changed */
/* The weight of about a mean period, or at random 0, so that the sum stays the same. */
u64 perf_thin(struct perf_source *perf, struct stream *stream, u64 weight);

/* young.c */
void perf_note_life(struct perf_source *perf, const struct post *post,
		    const void *record); /* fork or exit */
/* Notes a sample of that stream, and returns the weight to add to it. */
u64 perf_weigh_youth(struct perf_source *perf, u32 index, const struct sample *sample);
void perf_settle_lives(struct perf_source *perf); /* after each drain, once losses are counted */
void perf_judge_lives(struct perf_source *perf);

/* losses.c */
void perf_count_losses(struct perf_source *perf, bool with_untold);
/* Returns how much the stream's samples lack, up to `most`, which is then no longer due. */
u64 perf_excuse_shortfall(struct perf_source *perf, u32 stream, u64 most);
void perf_write_off_shortfalls(struct perf_source *perf); /* while the counters are fresh */

/* hidden.c */
void perf_watch_for_hiding(struct perf_source *perf, const struct post *post,
			   const struct perf_event_header *record);
void perf_report_hiding(struct perf_source *perf, bool at_once);
void perf_report_hiding_again(struct perf_source *perf); /* for a new segment, if it still runs */

/* survey.c */
void perf_read_counters(struct perf_source *perf);
u64 perf_busy_ns(const struct perf_source *perf); /* of the target, on all CPUs */
u64 perf_segment_busy_ns(const struct perf_source *perf);
void perf_survey_cpus(struct perf_source *perf);
