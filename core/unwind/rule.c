#include "core/unwind/rule.h"

struct value value_plus(struct value value, i32 offset)
{
	u32 sum = (u32)value.offset + (u32)offset;

	if ((value.loaded && offset) || value.base == BASE_UNKNOWN ||
	    sum + MAX_VALUE_OFFSET > 2U * MAX_VALUE_OFFSET)
		return VALUE_UNKNOWN;
	value.offset = (i32)sum;
	return value;
}

struct value value_at(struct value address, i32 offset)
{
	struct value value = value_plus(address, offset);

	if (value.loaded || value.base >= BASE_ZERO)
		return VALUE_UNKNOWN;
	value.loaded = true;
	return value;
}

bool value_is(struct value value, u32 slot)
{
	return value.base == slot && !value.offset && !value.loaded;
}

void rule_frameless(struct rule *rule, const struct isa *isa)
{
	struct value sp = value_of(SLOT_SP);

	for (u32 slot = 0; slot < SLOTS; slot++)
		rule->caller[slot] = value_of(slot);
	rule->sp_extra = rule->dex_register = 0;
	rule->caller[SLOT_PC] = value_of(SLOT_LINK);
	rule->caller[SLOT_LINK] = VALUE_UNKNOWN;
	if (!isa_has_link(isa)) {
		rule->caller[SLOT_PC] = value_at(sp, 0);
		rule->caller[SLOT_SP] = value_plus(sp, isa->word_bytes);
	}
}

/* A rule from a return names places from the frame's own stack pointer. */
static struct value from_caller_sp(struct value value, i32 frame_bytes)
{
	return value.loaded && value.base == SLOT_SP
		       ? value_at(value_of(BASE_CALLER_SP), value.offset - frame_bytes)
		       : value;
}

bool rule_make_plain(struct rule *rule, const struct isa *isa)
{
	struct value sp = rule->caller[SLOT_SP];
	struct rule plain = *rule;

	if (sp.base != SLOT_SP || sp.loaded || !rule->caller[SLOT_PC].loaded ||
	    rule->dex_register || rule->caller[SLOT_LINK].base != BASE_UNKNOWN)
		return false;
	for (u32 slot = SLOT_PC; slot < SLOT_LINK; slot++) {
		struct value value = plain.caller[slot] =
			from_caller_sp(rule->caller[slot], sp.offset);
		bool is_in_frame = value.base == BASE_CALLER_SP && value.offset >= -sp.offset &&
				   value.offset <= -isa->word_bytes;

		if (value.loaded
			    ? !is_in_frame
			    : !value_is(value, slot) && isa->dwarf_register[slot] != NO_REGISTER)
			return false;
	}
	*rule = plain;
	return rule->is_plain = true;
}
