#pragma once

#include "core/unwind/code.h"
#include "core/unwind/rule.h"

/* The rule of an ARM function, not Thumb, that keeps a frame pointer. UNWIND_CODE does more. */
bool arm_frame_rule(struct code *code, isa_word address, bool is_caller, struct rule *rule);
