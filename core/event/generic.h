#pragma once

/* The events that the kernel names alike on every CPU. */

#include "core/event/event.h"

/* Fills the name and encoding of event number `index`; false past the last. */
bool generic_event(u32 index, struct event *event);
bool generic_find(const char *name, struct event *event); /* also by perf's other names */
