#pragma once

/* The collector's side of the file: when it writes, and how it stays within its memory. */

#include "core/collect/collector.h"

void saving_note_write(struct collector *collector); /* the segment has just tried one */
int saving_write(struct collector *collector, enum store_step step, struct err *err);
/* When the next write is due, or ~0 while there is nothing new but idle time. */
u64 saving_due_ns(const struct collector *collector);
/* Writes if that is due or memory is short. Trouble becomes a finding, and is tried again. */
void saving_keep_up(struct collector *collector, u64 now);
