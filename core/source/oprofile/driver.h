#pragma once

/* The files of oprofilefs. Closing the buffer, as any exit does, stops and frees the driver. */

#include "core/event/event.h"

#define OPROFILE_DIRECTORY "/dev/oprofile"
#define OPROFILE_COUNTERS 8

struct oprofile_counter {
	u64 code, period; /* a period of 0 leaves it off */
};

struct oprofile_driver {
	char cpu_type[32];
	bool timer_mode; /* chosen when the module was loaded */
	unsigned word_bytes;
	u32 least_mhz; /* at which a busy CPU counts cycles, from driver_probe; 0 if unknown */
	bool scales_clock;
	int buffer_fd;
	u8 *buffer;
};

int driver_check(struct err *err); /* whether it is there, for this user; changes nothing */
int driver_mount(void);            /* returns -errno */
void driver_unmount(void);
/* Mounts it if need be, and fails if someone else has it. Set buffer_fd to -1 first. */
int driver_find(struct oprofile_driver *driver, struct err *err);
/* Gives the event a free counter that can count it, and returns that, or -1. */
int driver_assign(const struct oprofile_driver *driver, const struct machine *machine,
		  const struct event *event, struct oprofile_counter *counters, struct err *err);
int driver_start(struct oprofile_driver *driver, const struct oprofile_counter *counters, u32 depth,
		 struct err *err);
long driver_read(struct oprofile_driver *driver); /* never blocks; bytes in `buffer`, or -errno */
u64 driver_statistic(u32 cpu, const char *name);  /* a CPU's, or for NONE the driver's */
u32 driver_counter_of(const struct oprofile_driver *driver,
		      u32 sampled); /* as driver_assign has it */
void driver_pause(void);
void driver_stop(struct oprofile_driver *driver);
/* Tries the cycle counter on each of `cpus` that is online, and notes where it gives no samples. */
int driver_probe(struct oprofile_driver *driver, const struct machine *machine,
		 const struct cpuset *cpus, struct cpuset *silent, struct err *err);
