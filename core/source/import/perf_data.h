#pragma once

/* Recordings of Linux perf and of Android's simpleperf. docs/import.md says what is read. */

#include "core/base/err.h"
#include "core/store/segment.h"

/*
 * Reads one into an empty profile. `name` is for messages, and `symfs` (or NULL) lists where to look
 * first for the binaries that unwind its copies of stacks. Damage becomes findings.
 */
int perf_data_import(struct segment *segment, int fd, const char *name, const word_list *symfs,
		     struct err *err);
