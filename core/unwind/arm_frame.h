#pragma once

#include "core/unwind/code.h"
#include "core/unwind/rule.h"

/* The rule of an ARM or Thumb function that keeps a frame pointer, for builds without UNWIND_CODE. */
bool arm_frame_rule(struct code *code, u64 address, bool is_caller, struct rule *rule);
