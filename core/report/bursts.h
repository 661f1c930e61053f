#pragma once

/* The episodes that neither chance nor a function's routine explains. */

#include "core/report/episodes.h"

/* Fills a zeroed list, the most striking first. Call it only if ENABLED(TIMELINE). */
int bursts_find(struct episodes *bursts, const struct report *report, u32 event, struct err *err);
