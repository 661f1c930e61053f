#pragma once

/*
 * The stretch of a recording that goes into one file. It owns the tables, counters and findings of
 * that stretch, and only what is named as lasting passes to the next one. All zeros is a segment
 * that stays in memory.
 */

#include "core/store/anchor.h"
#include "core/store/store.h"

struct segment {
	struct store *store; /* or NULL */
	u64 dropped;         /* samples that found no memory; they also count as lost */
	bool starved;        /* it takes no samples, for want of both memory and disk */
	int write_error;     /* -errno, if the last write failed */

	struct anchor anchor;
	u32 news; /* counts the marks and changes of the clock, which are worth a write */
	/* What the file holds. */
	struct {
		u64 samples, lost, until_ns;
	} saved;
	u64 write_at_cost; /* if not 0: when the rows have grown so, a write cannot wait */

	struct findings lasting; /* true of the whole recording */
	/* Called before each write. It may take its time when the write is `thorough`. */
	void (*add_names)(void *user, bool thorough);
	/* Called before the rows are dropped, to take out those that the next will need. */
	void (*carry_over)(void *user);
	void *user;
	struct profile profile;
	char rescued_as[256]; /* where the profile went, if its own place was gone; else "" */
};

/* Proves that the place can be written, and changes nothing there until segment_begin. */
int segment_place(struct segment *segment, const struct store_place *place, struct err *err);
/* Sampling has begun, at this monotonic time. The findings so far are lasting. */
int segment_begin(struct segment *segment, u64 began_ns, struct err *err);
/* Makes the present findings of this code lasting. */
void segment_keep_finding(struct segment *segment, enum finding_code code);

/* Times are monotonic ones. */
void segment_add(struct segment *segment, struct record *record);
/* False if no timeline is kept. The text is cut at MAX_MARK_BYTES. */
bool segment_mark(struct segment *segment, u64 time_ns, const char *text);
/* Counts samples that there was no memory for. */
void segment_drop(struct segment *segment, u32 cpu, u64 samples);
void segment_lose(struct segment *segment, u32 cpu, u64 samples);

/* Follows a suspend or a step of the wall clock. Samples from before it must be in already. */
void segment_follow_clocks(struct segment *segment);

/* Trouble also becomes a finding. Unless the segment is full, the next write tries again. */
int segment_write(struct segment *segment, enum store_step step, struct err *err);
/* Its file has reached the size limit. It takes no more samples, and can only be closed. */
static inline bool segment_is_full(const struct segment *segment)
{
	return segment->write_error == -EFBIG;
}

static inline bool segment_lost_its_reader(const struct segment *segment)
{
	return segment->write_error == -EPIPE || segment->write_error == -ETIMEDOUT;
}

enum segment_close {
	SEGMENT_SPILL,   /* writes the tables out and empties them; the same file goes on */
	SEGMENT_FINISH,  /* ends the file; a full one as of its last write, with totals to match */
	SEGMENT_ABANDON, /* ends the file without what could not be written, which counts as lost */
	SEGMENT_DISCARD, /* leaves the file as it is */
};

/*
 * With `next`, a new segment begins there, where this one's time ends. On failure the old one goes
 * on. Without, it may be finished once more to store a later change of the run.
 */
int segment_close(struct segment *segment, enum segment_close how, const struct store_place *next,
		  struct err *err);
/* Writes a finished copy elsewhere, with what the file lacks. The segment goes on. */
int segment_save_as(struct segment *segment, const char *path, struct err *err);
/* The same, in a directory for temporary files, under the name `rescued_as`. */
int segment_rescue(struct segment *segment, struct err *err);
/* Begins anew in memory, but keeps the frames and their names. */
void segment_clear(struct segment *segment);
void segment_free(struct segment *segment);
