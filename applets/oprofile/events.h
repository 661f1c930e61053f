#pragma once

/* OProfile's event specifications, names and CPU types, to and from opbox's own. */

#include "core/event/tables.h"

#define OP_MAX_EVENTS 24
#define OP_CALLGRAPH_FACTOR 15 /* by which call graphs raise each minimum count */

enum op_syntax {
	OP_SAMPLED, /* operf and opcontrol: NAME:COUNT[:MASK[:KERNEL[:USER]]], or "default" */
	OP_COUNTED, /* ocount: NAME[:MASK[:KERNEL[:USER]]] */
	OP_ANDROID, /* as OP_SAMPLED, but the count may be left out */
};

struct op_event {
	char name[64]; /* as OProfile spells it */
	char description[80];
	u64 code, count;
	u32 unit_mask;
	u32 min_count;
	bool kernel, user;
	bool mask_given, modes_given;
	char text[EVENT_TEXT_BYTES]; /* the same event as an argument of opbox's -e */
};

struct op_events {
	struct op_event at[OP_MAX_EVENTS];
	u32 len;
};

/* For these, machine_find_cores is enough. A low count is no error. */
int op_event_parse(struct op_event *event, const struct machine *machine, const char *spec,
		   enum op_syntax syntax, struct err *err);
/* From comma lists: without repeats, in the order of their names; with none, the default event. */
int op_events_parse(struct op_events *events, const struct machine *machine, const word_list *lists,
		    enum op_syntax syntax, struct err *err);
/* Prints a `warning:` line for each count that is below OProfile's minimum. */
void op_events_warn_low(const struct op_events *events, bool callgraph);
void op_event_format(const struct op_event *event, char *spec, size_t size); /* all five fields */

/* The backend for a machine's or a profile's CPU name and ISA (which may be ""), or NULL. */
const struct cpu_backend *op_backend(const char *cpu, const char *isa);
/* By OProfile's CPU type. One that has no table gets its nearest relative's, under its own name. */
const struct cpu_backend *op_backend_of_type(const char *type);
const char *op_cpu_name(const struct cpu_backend *backend); /* "ARM Cortex-A9"; takes NULL */
const char *op_cpu_type(const struct cpu_backend *backend); /* "arm/armv7-ca9" or "timer" */

/*
 * Fills all but `count` and the modes from opbox's name for an event: cycles gives CPU_CYCLES, and
 * cpu-clock gives CPU_CLOCK. Takes a NULL backend.
 */
void op_event_describe(struct op_event *event, const struct cpu_backend *backend, const char *name);
/* Whether `event:OP_NAME` selects opbox's event `name`: its own name, or one that it stood in for. */
bool op_event_matches(const struct cpu_backend *backend, const char *op_name, const char *name);
