#pragma once

/* What operf and opcontrol share. */

#include "applets/oprofile/events.h"
#include "core/session/session.h"

enum op_separation { OP_BY_LIB = 1, OP_BY_KERNEL = 2, OP_BY_THREAD = 4, OP_BY_CPU = 8 };

int op_event_set_count(struct op_event *event, const struct machine *machine, u64 count,
		       struct err *err);
/* Raises counts below the minimum, with a warning: their interrupts would leave no time to collect. */
int op_events_raise_low(struct op_events *events, const struct machine *machine, struct err *err);
/* The events as a recording's list, which points into both `events` and `words`. */
word_list op_event_words(const struct op_events *events, const char *words[OP_MAX_EVENTS]);
/*
 * opbox always keeps threads, CPUs and images apart. How opreport is to join them is noted before
 * the run's settings, as `--separate=LIST` and the options in `more`.
 */
void op_note_settings(struct profile_run *run, unsigned separation, const char *more);
