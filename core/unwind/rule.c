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

bool rule_is_plain(const struct rule *rule, const struct isa *isa)
{
	struct value sp = rule->caller[SLOT_SP];

	if (sp.base != SLOT_SP || sp.loaded || !rule->caller[SLOT_PC].loaded)
		return false;
	for (u32 slot = SLOT_PC; slot < SLOTS; slot++) {
		struct value value = rule->caller[slot];
		bool is_in_frame = value.base == BASE_CALLER_SP && value.offset >= -sp.offset &&
				   value.offset <= -isa->word_bytes;

		if (value.loaded ? !is_in_frame
				 : value.base != BASE_UNKNOWN && !value_is(value, slot))
			return false;
	}
	return true;
}
