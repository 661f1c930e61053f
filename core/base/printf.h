#pragma once

#include <stdarg.h>

#include "core/base/util.h"

/*
 * vsnprintf for integers, characters and strings. The C library's would bring its floating-point
 * code and stdio with it, up to a tenth of the tiny config. For fractions, see text_decimal.
 */
int text_vformat(char *to, size_t size, const char *format, va_list args) PRINTF(3, 0);
