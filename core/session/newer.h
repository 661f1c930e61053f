#pragma once

#include "core/sys/clock.h"
#include "core/sys/file.h"

static inline u64 modified_ns(const struct stat *st)
{
	return (u64)st->st_mtim.tv_sec * SECOND + (u64)st->st_mtim.tv_nsec;
}

/* Puts into `newer` the latest profile of the usual places, if it changed after `time`. */
void session_find_newer(char *newer, u64 time);
