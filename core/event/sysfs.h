#pragma once

/* The events that a PMU's driver describes in sysfs. */

#include "core/event/event.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* Sets the type and configs from an event's name or from terms such as event=0x3c,edge. */
bool sysfs_encode(const char *pmu, const char *terms, struct event *event);
/* Parses PMU/TERMS/, given without its last slash. */
int sysfs_parse(struct event *event, const struct machine *machine, const char *text,
		struct err *err);
