#pragma once

#include "core/image/unwind_index.h"
#include "core/unwind/rule.h"

/* The rule for the body of an ARM function. It is wrong in the prologue and the epilogue. */
enum rule_kind exidx_rule(const struct isa *isa, const struct exidx_entry *entry,
			  struct rule *rule);
