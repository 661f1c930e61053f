#pragma once

#include "core/base/cpuset.h"
#include "core/base/json.h"
#include "core/base/vec.h"

/* Scripts match these codes, so none is ever renamed. Each is in docs/troubleshooting.md. */
#define FINDING_CODES(CODE)                                                                        \
	CODE(NO_PMU, "no-pmu")                                                                     \
	CODE(EVENT_APPROXIMATE, "event-approximate")                                               \
	CODE(NO_MODE_FILTER, "no-mode-filter")                                                     \
	CODE(NO_INTERRUPT, "no-interrupt")                                                         \
	CODE(COUNTER_STALLED, "counter-stalled")                                                   \
	CODE(EVENT_UNSUPPORTED, "event-unsupported")                                               \
	CODE(PMU_BUSY, "pmu-busy")                                                                 \
	CODE(TICK_ACCOUNTING, "tick-accounting")                                                   \
	CODE(FIXED_PERIOD, "fixed-period")                                                         \
	CODE(RATE_MISMATCH, "rate-mismatch")                                                       \
	CODE(LOW_RES_TIMER, "low-res-timer")                                                       \
	CODE(THROTTLED, "throttled")                                                               \
	CODE(OVERHEAD, "overhead")                                                                 \
	CODE(CPU_HOTPLUG, "cpu-hotplug")                                                           \
	CODE(IDLE_TARGET, "idle-target")                                                           \
	CODE(MOSTLY_WAITING, "mostly-waiting")                                                     \
	CODE(WAITS_PARTIAL, "waits-partial")                                                       \
	CODE(KERNEL_HIDDEN, "kernel-hidden")                                                       \
	CODE(PROGRAM_HIDDEN, "program-hidden")                                                     \
	CODE(STACKS_CUT, "stacks-cut")                                                             \
	CODE(SAMPLES_LOST, "samples-lost")                                                         \
	CODE(FEW_SAMPLES, "few-samples")                                                           \
	CODE(POLLED, "polled")                                                                     \
	CODE(IMAGE_MISSING, "image-missing")                                                       \
	CODE(MEMORY_LIMIT, "memory-limit")                                                         \
	CODE(IMAGE_CHANGED, "image-changed")                                                       \
	CODE(DEBUG_PARTIAL, "debug-partial")                                                       \
	CODE(UNNAMED_CODE, "unnamed-code")                                                         \
	CODE(DISK_FULL, "disk-full")                                                               \
	CODE(SPAN_WIDENED, "span-widened")                                                         \
	CODE(TIMES_MISSING, "times-missing")                                                       \
	CODE(COARSE_TIMES, "coarse-times")                                                         \
	CODE(CLOCK_UNSET, "clock-unset")                                                           \
	CODE(UNCLEAN_STOP, "unclean-stop")                                                         \
	CODE(FILE_DAMAGED, "file-damaged")

#define FINDING_ENUM(name, text) FINDING_##name,
enum finding_code { FINDING_CODES(FINDING_ENUM) };

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

struct finding {
	char code[24]; /* text, so that a code from a later release survives */
	u8 severity;
	bool shown; /* cleared when the severity rises */
	u8 sides;   /* in a report: a bit for each side of a comparison that has it */
	u32 file;   /* and the number of the first profile there that does */
	char message[320];
	char advice[256];
};

#define MAX_FINDINGS 64 /* past this, further findings only raise the severity of their code */

struct findings {
	VEC(struct finding) list;
	u32 changes; /* rises whenever the list does change */
	u8 worst;    /* a severity; kept also for a finding that there was no memory to add */
};

/* Sets the one finding of this code, replacing its older evidence. */
void finding_set(struct findings *findings, enum finding_code code, enum severity severity,
		 const char *advice, const char *message, ...) PRINTF(5, 6);
/* Adds a finding beside others of its code, unless one has the same message. */
void finding_add(struct findings *findings, enum finding_code code, enum severity severity,
		 const char *advice, const char *message, ...) PRINTF(5, 6);
/* Sets cpu-hotplug if any CPU has `changed`. It warns once more than `harmless_ns` is missing. */
void finding_set_hotplug(struct findings *findings, const struct cpuset *changed, u64 missing_ns,
			 u64 harmless_ns, const char *advice);
void finding_merge(struct findings *findings, const struct finding *finding);   /* as finding_add */
void finding_replace(struct findings *findings, const struct finding *finding); /* as finding_set */
const struct finding *finding_of(const struct findings *findings, enum finding_code code);
void finding_clear(struct findings *findings, enum finding_code code);
/* Replaces the findings of `to`. The copies count as shown. */
void findings_copy(struct findings *to, const struct findings *from);
void findings_free(struct findings *findings);

const char *finding_code_name(enum finding_code code);
const char *severity_name(enum severity severity);
enum severity findings_worst(const struct findings *findings);
const char *findings_verdict(const struct findings *findings); /* good, degraded or unreliable */

void finding_write(const struct finding *finding, struct out *out); /* wrapped to 80 columns */
void findings_write_json(const struct findings *findings, struct json *json); /* with the verdict */
