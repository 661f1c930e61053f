#pragma once

/* The collector's side of --follow: it opens the source anew for each process that appears. */

#include "core/collect/collector.h"

/* After the first opening: closes a source that was only tried on a stand-in. */
void following_begin(struct collector *collector);
/* Call just after a drain, by target.following.look_ns at the latest. */
int following_tend(struct collector *collector, struct err *err);
void following_judge(struct collector *collector); /* while it waits */
