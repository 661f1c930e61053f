#pragma once

#include "core/base/util.h"

/* Reads a number after any blanks and moves *text past it. Base 0 is decimal, or hex after 0x. */
bool scan_u64(const char **text, unsigned base, u64 *value);

/* These take the whole text, with blanks around it, in any letter case. */
bool parse_u64(const char *text, u64 *value);   /* 12, 0xc */
bool parse_count(const char *text, u64 *value); /* also 4k, 1.5M: powers of 1000 */
bool parse_size(const char *text, u64 *bytes);  /* 512K, 1.5M, 16MB, 1GiB: powers of 1024 */
/* 250us, 10ms, 1.5s, 2m, 3h, 1d; a bare number is in `bare_unit` nanoseconds. */
bool parse_duration(const char *text, u64 bare_unit, u64 *ns);
/* A number such as 2.5, times `scale`. */
bool parse_decimal(const char *text, u64 scale, u64 *value);
