#pragma once

#include "core/image/unwind_index.h"
#include "core/unwind/rule.h"

/* Runs an entry's DWARF call frame instructions up to an address within it. */
enum rule_kind cfi_rule(const struct isa *isa, const struct cfi_entry *entry, u64 address,
			struct rule *rule);
