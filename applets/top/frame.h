#pragma once

/* What top shows of one interval. */

#include "applets/top/ticks.h"
#include "core/collect/collector.h"
#include "core/format/format.h"

enum frame_table { TABLE_CPUS, TABLE_PROCESSES, TABLE_THREADS, TABLE_FUNCTIONS, FRAME_TABLES };

/* Zero it and set `symbolizer`, which it does not free. */
struct frame {
	struct symbolizer *symbolizer;
	struct report report;
	struct view views[FRAME_TABLES];
	struct ticks ticks;
	u64 next_naming_ns; /* of kernel code */
	bool system_wide;
	u32 cpus;             /* that are watched and online */
	struct estimate busy; /* of all those together */
};

int frame_start(struct frame *frame, struct collector *collector, struct err *err);
/* Takes what was sampled since the last call, or since frame_start, out of the collector. */
int frame_take(struct frame *frame, struct collector *collector, struct err *err);
void frame_free(struct frame *frame);

/* Tick accounting's figure for a row that is not a function's, or NaN. */
double frame_ticks(const struct frame *frame, const struct view *view,
		   const struct report_row *row);
bool frame_ticks_disagree(const struct frame *frame, const struct view *view,
			  const struct report_row *row);

struct frame_layout {
	enum frame_table tasks;
	u32 rows;  /* at most so many in a table */
	u32 lines; /* of the screen; 0 when it is not written to one */
};

void frame_write_text(const struct frame *frame, const struct frame_layout *layout,
		      struct out *out);
void frame_write_json(const struct frame *frame, const struct frame_layout *layout,
		      struct out *out);
