#pragma once

/* The one collector behind record, start and top: source to sink to segment. */

#include "core/collect/budget.h"
#include "core/health/health.h"

struct collector {
	const struct recording *request;
	struct sink *sink;
	struct watchdog *watchdog;
	bool rotates; /* a full segment does not end it, as its owner will begin another */

	bool sampling;     /* the source is open */
	bool ended;        /* the target is gone, the time or the file is full, or a signal came */
	bool waiting;      /* it is closed only for want of a process to follow; time counts on */
	bool has_followed; /* some process, in any file of the run */
	bool finished;     /* the profile grows no more */
	int clock_fd;
	u64 timeline_bytes;
	u64 accounted_ns; /* how far the profile's times are counted */
	u64 own_ns;       /* the CPU time of opbox then */
	u64 excused_ns;   /* the part of this segment's that went to dumps and to its rotation */
	struct budget budget;
	u64 checked_ns, written_ns;
	u64 written_work; /* the samples and findings that the last write covered */
	u32 quiet_looks;  /* drains in a row that brought few samples */
	u32 threads_after_fold;
	VEC(struct pollfd) poll_set;
	struct source source;
	struct target target;
	struct segment segment;
	struct machine machine;
	struct plan plan;
};

/*
 * Checks the request on this device, and changes nothing. On failure, as after any call below,
 * collector_close is still due. The collector must not move, and `request` must outlive it.
 */
int collector_open(struct collector *collector, const struct recording *request, struct err *err);
/* Starts sampling, runs the command, and commits the file. `place` may be NULL. */
int collector_start(struct collector *collector, const struct store_place *place, struct err *err);
/*
 * Collects until the monotonic time `until_ns`, any caught signal, a finding to show, or the end.
 * It also returns about once a second. Call it again while `ended` is false.
 */
int collector_run(struct collector *collector, u64 until_ns, struct err *err);
/*
 * Returns once all that was sampled so far is in the profile, judged, and in the file, if any. With
 * a path, it goes to a finished copy there instead.
 */
int collector_dump(struct collector *collector, const char *path, struct err *err);
int collector_mark(struct collector *collector, u64 time_ns, const char *text, struct err *err);
/* Stops and starts the source, for a collector that lives on between samplings. */
void collector_pause(struct collector *collector);
int collector_resume(struct collector *collector, struct err *err);
void collector_close_source(struct collector *collector); /* drops what it has not drained */
/* Finishes the file (with `finish`; else drops what it has not written) and starts another. */
int collector_rotate(struct collector *collector, const struct store_place *place, bool finish,
		     struct err *err);
/* For a profile that stays in memory: begins a new segment, and keeps the frames. */
void collector_clear(struct collector *collector);
/* Stops sampling and finishes the file; may be tried again. A command is left to the caller. */
int collector_finish(struct collector *collector, struct err *err);
/* Lets others have the file, ahead of a long wait for the command. */
void collector_leave_file(struct collector *collector);
void collector_close(struct collector *collector);

/* Its stream's reader has gone, or was stalled when a signal came. */
static inline bool collector_lacks_room(const struct collector *collector)
{
	return collector->segment.write_error == -ENOSPC ||
	       collector->segment.write_error == -EDQUOT;
}

static inline bool collector_is_waiting(const struct collector *collector)
{
	return ENABLED(FEATURE_FOLLOW) && collector->waiting;
}
