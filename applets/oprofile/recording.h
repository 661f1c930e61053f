#pragma once

/* What operf and opcontrol share. */

#include "applets/oprofile/events.h"
#include "core/session/session.h"

enum op_view_separation { OP_BY_LIB = 1, OP_BY_KERNEL = 2, OP_BY_THREAD = 4, OP_BY_CPU = 8 };

/*
 * Raises counts below the minimum, with a warning: their interrupts would leave no time to collect.
 * A stack costs far more than a sample, so with `stacks` the default count grows and others are warned of.
 */
int op_events_settle(struct op_events *events, const struct machine *machine, bool is_default,
		     bool stacks, struct err *err);
/* The events as a recording's list, which points into both `events` and `words`. */
word_list op_event_words(const struct op_events *events, const char *words[OP_MAX_EVENTS]);

/* opbox always records everything, and apart. These say what opreport is to join or leave out. */
struct op_view {
	unsigned separation;
	u64 depth; /* of callers; 0 for all */
	bool no_vmlinux, timer;
	const char *images, *vmlinux; /* may be NULL */
};

/* Puts the view before the run's settings, as opcontrol's options. op_setting reads them. */
int op_note_view(struct profile_run *run, const struct op_view *view, struct err *err);
