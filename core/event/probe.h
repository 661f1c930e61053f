#pragma once

/* Tries a hardware event on this process, to tell a working PMU from each kind of broken one. */

#include "core/event/event.h"

enum fault {
	FAULT_NONE, /* also when the probe lacked the memory or descriptors to find out */
	FAULT_NO_PMU,
	FAULT_UNSUPPORTED,
	FAULT_NO_MODE_FILTER,
	FAULT_NO_INTERRUPT_LINE,
	FAULT_SILENT_INTERRUPT,
	FAULT_STALLED,
	FAULT_GARBAGE,
	FAULT_BUSY,
};

struct diagnosis {
	enum fault fault;
	enum fault counting; /* with FAULT_NO_INTERRUPT_LINE: what is wrong with counting as well */
	int refusal;         /* the kernel's -errno, if it refused */
	u64 count, ns;       /* what was counted, in how long */
	struct cpuset cpus;  /* where the fault was seen */
	char event[64];      /* the one that showed it, which may be a witness */
};

/*
 * Finds the first fault that keeps `event` from sampling on those of `cpus` that are online. The
 * event may be rare, so cycles and instructions, which cannot stand still, are its witnesses.
 */
void probe_event(const struct machine *machine, const struct event *event,
		 const struct cpuset *cpus, struct diagnosis *diagnosis);

struct probe_count {
	u64 value, enabled_ns, running_ns;
};

/* Opens the event on this process and one CPU; with a period of 0, only to count. */
int probe_open(const struct machine *machine, const struct event *event, u32 cpu, u64 period,
	       int group);
bool probe_move_to(u32 cpu);                        /* the caller restores the affinity */
bool probe_spin(int fd, struct probe_count *count); /* works for a moment, then reads */
enum fault probe_judge_count(const struct probe_count *count); /* of cycles or instructions */

/*
 * Words the fault as "EVENT on CPU N EVIDENCE SEQUEL", and gives it its code and advice. The
 * severity is the one it has when another event stands in.
 */
void diagnosis_finding(const struct diagnosis *diagnosis, const char *sequel,
		       struct finding *finding);
/* Adds that finding, and one for a fault in counting. */
void diagnosis_report(const struct diagnosis *diagnosis, const char *sequel,
		      struct findings *findings);
/* Puts it in `err` as the reason to refuse, and returns -1. */
int diagnosis_refuse(const struct diagnosis *diagnosis, const char *sequel, struct err *err);
