#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef int32_t i32;
/* The same type on every CPU, so that %llu and %lld always fit. */
typedef unsigned long long u64;
typedef long long i64;

/* Turns libc's "-1 and errno" into the -errno that every sys_ call returns. */
static inline long sys_result(long rc)
{
	return rc < 0 ? -errno : rc;
}
