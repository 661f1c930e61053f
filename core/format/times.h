#pragma once

/* How the tabular formats show times. Call these only if ENABLED(TIMELINE). */

#include "core/format/cells.h"
#include "core/sys/clock.h"

static inline double seconds_of(u64 ns)
{
	return (double)ns / SECOND;
}

/* These are as cells_of_row. */
bool steps_cells(struct cells *cells, const struct view *view, u32 index);
bool bursts_cells(struct cells *cells, const struct view *view, u32 index);

void steps_write_text(const struct view *view, struct out *out);
void bursts_write_text(const struct view *view, struct out *out);

void times_write_json(const struct report *report, struct json *json); /* the span and the marks */
void times_write_zero(const struct report *report, struct out *out); /* says what they count from */
void times_write_mark(const struct report *report, const struct timeline_mark *mark, int width,
		      struct out *out);
