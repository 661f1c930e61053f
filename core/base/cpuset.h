#pragma once

#include "core/base/util.h"

#define MAX_CPUS 1024
#define CPUSET_WORD_BITS (8 * sizeof(unsigned long))

/* Laid out as the kernel's affinity mask. */
struct cpuset {
	unsigned long words[MAX_CPUS / CPUSET_WORD_BITS];
};

#define cpuset_each(set, cpu) for (u32 cpu = 0; ((cpu) = cpuset_next(set, cpu)) != NONE; (cpu)++)

bool cpuset_has(const struct cpuset *set, u32 cpu);
void cpuset_add(struct cpuset *set, u32 cpu);
u32 cpuset_next(const struct cpuset *set, u32 from); /* or NONE */
u32 cpuset_count(const struct cpuset *set);
bool cpuset_parse(struct cpuset *set, const char *list); /* 0,2-3 */
void cpuset_format(const struct cpuset *set, char *text, size_t size);

/* From /sys, else /proc/stat, else this process's affinity. Never empty. */
void cpuset_online(struct cpuset *set);
void cpuset_present(struct cpuset *set); /* online or not */
