#pragma once

/* What the text views say of waits. Call these only for an event that has some. */

#include "core/format/columns.h"
#include "core/format/format.h"

/* Lines of the header: the states, the places of the longest waits, and their causes. */
void waits_write_summary(const struct view *view, struct out *out);
void waits_write_idle(const struct view *view, struct out *out); /* the threads set aside */
void waits_add_times(struct text_line *line, const struct view *view, const struct tally *tally);
