#pragma once

/* Event names and their encodings on this machine's PMUs. */

#include "arch/cpu/backend.h"
#include "core/base/cpuset.h"
#include "core/base/err.h"
#include "core/profile/findings.h"
#include "core/sys/perf.h"

#define MAX_PMUS 8
#define EVENT_TEXT_BYTES 320 /* holds any event as it is typed */

/* One kind of core. Without /sys, or before Linux 2.6.38, even a working PMU has no name. */
struct pmu {
	u32 type;                          /* for perf_event_attr */
	const struct cpu_backend *backend; /* NULL for a core that no table knows */
	u32 kind;      /* of core, where the kernel does not say which CPUs this serves; else 0 */
	char name[32]; /* the kernel's, or "" when it has none for these CPUs */
	struct cpuset cpus;
};

/* What this kernel's perf_event lets this user do, found by trying. */
struct perf_support {
	int refusal;       /* 0, or the -errno that even a user-mode cpu-clock event gets */
	bool kernel_mode;  /* may see the kernel */
	bool pid_with_cpu; /* Linux 2.6.32 ignores the pid when given a CPU */
	bool sample_id_all, user_stack, mmap2, comm_exec, build_id, clockid, max_stack, format_lost;
	bool set_period;       /* PERF_EVENT_IOC_PERIOD works */
	bool callchain_filter; /* exclude_callchain_kernel and exclude_callchain_user */
};

struct machine {
	u32 mhz; /* 0 when unknown */
	u32 pmu_count;
	struct perf_support perf;
	char cpu[64]; /* "Cortex-A9", "Cortex-A53 + Cortex-A72" */
	struct pmu pmus[MAX_PMUS];
};

/* The two steps below, on a machine that need not be zeroed. */
void machine_detect(struct machine *machine);
void machine_find_cores(struct machine *machine); /* reads /proc and /sys, and opens no event */
void machine_negotiate(struct machine *machine);  /* fills `perf` */
const struct pmu *machine_pmu(const struct machine *machine, u32 cpu); /* or NULL */
/* True where no one PMU serves all CPUs: hardware events must then be opened for each CPU. */
bool machine_is_mixed(const struct machine *machine);
/* Explains a refusal by sys_perf_open(pid): the setting, its value, the command to change it. */
int machine_explain(const struct machine *machine, int code, int pid, struct err *err);

enum event_origin {
	EVENT_GENERIC, /* the kernel's own names, which it maps to each core */
	EVENT_RAW,     /* rNNN: the same number on every core */
	EVENT_NAMED,   /* each kind of core has its number, in its table or in sysfs */
	EVENT_OF_PMU,  /* PMU/TERMS/: for that one PMU */
	EVENT_TRACED,  /* a tracepoint or a probe */
};

struct event {
	u32 type; /* with config: the encoding where a PMU's table has none of its own */
	u64 config, config1, config2;
	u8 origin;
	u64 period; /* 0 when none was given */
	bool exclude_user, exclude_kernel;
	bool is_clock;    /* counts nanoseconds */
	bool is_cycles;   /* so a clock can stand in for it */
	bool is_hardware; /* needs a PMU */
	char name[64];    /* as it is reported, without period or modes */
};

/* As text_next_item, but the commas in PMU/event=1,umask=2/ do not split it. */
bool event_next_text(const char **list, char *text, size_t size);
/* Parses NAME[:PERIOD][:u|:k]. An unknown name is a usage error that suggests near ones. */
int event_parse(struct event *event, const struct machine *machine, const char *text,
		struct err *err);
/*
 * Holds the event against the CPU tables, with event-approximate and event-unsupported. Where the
 * core lacks it, changes it to the nearest that answers the same question, or fails if there is
 * none or `strict` is set.
 */
int event_settle(struct event *event, const struct machine *machine, bool strict,
		 struct findings *findings, struct err *err);
/* Sets the type and configs for that CPU (NONE: any), or returns -ENOENT. Leaves the rest. */
int event_encode(const struct event *event, const struct machine *machine, u32 cpu,
		 struct perf_event_attr *attr);
