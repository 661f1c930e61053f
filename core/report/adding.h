#pragma once

/* What the files that add one profile to a report share. */

#include "core/report/report.h"

struct adding {
	struct report *report;
	const struct profile *profile;
	const struct frame_name *names; /* by frame */
	u32 *places, *nodes, *tasks;    /* by frame, stack and context: the report's id plus 1 */
	u32 *counts;                    /* by count, if times are taken: what add_count gave */
	bool keeps_paths;               /* if not, nodes go by frame and leave out its callers */
	u32 events[MAX_EVENTS];
	bool *is_idle; /* by thread, if any are set aside */
	u32 idle_event;
};

/* add.c. Each returns NONE when memory has run out. */
u32 adding_node(const struct adding *adding, u32 stack); /* which may be NONE */
u32 adding_event(struct report *report, const struct profile *profile,
		 const struct profile_event *from);

/* add_waits.c. Call these only if ENABLED(WAITS); each bool is false for lack of memory. */
bool waits_join_events(struct adding *adding); /* before the others are added */
bool waits_find_idle(struct adding *adding);   /* after */
u32 waits_shown_stack(const struct adding *adding, u32 stack);
/* Turns the sample into the one that the report's fields ask for, and sets the key's nodes. */
bool waits_place(const struct adding *adding, const struct wait_key *wait, u32 stack,
		 struct report_sample *sample, struct report_count_key *key);
void sample_of_thread(struct report_sample *sample, const struct profile *profile, u32 thread);
