#pragma once

#include "core/base/util.h"

#define GROUPED_BYTES 28

void text_grouped(char text[GROUPED_BYTES], u64 value); /* as 2,481,004 */
