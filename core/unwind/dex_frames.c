//build: FEATURE_DEX
/*
 * ART's interpreter keeps its place in a register that the walk does not follow. Its value is where the
 * nearest callee has saved it, or else still in the sample.
 */

#include "core/image/generated/runtime.h"
#include "core/unwind/cfi.h"
#include "core/unwind/exidx.h"
#include "core/unwind/walk_private.h"

/* Tables are read as if the register were the one in SLOT_AUX. */
static struct value read_save(const struct isa *real, struct elf_file *elf, u64 address, u32 number)
{
	struct rule rule = { .caller[SLOT_AUX] = VALUE_UNKNOWN };
	struct exidx_entry exidx;
	struct isa isa = *real;
	struct cfi_entry cfi;

	isa.dwarf_register[SLOT_AUX] = (u8)number;
	if (elf_find_cfi(elf, address, &cfi))
		cfi_rule(&isa, &cfi, address, &rule);
	else if (isa_is_arm(real) && elf_find_exidx(elf, address, &exidx))
		exidx_rule(&isa, &exidx, &rule);
	return rule.caller[SLOT_AUX];
}

static struct value find_save(const struct walk *walk, struct runtime *runtime, u64 address,
			      u32 number)
{
	const struct mapping *mapping = process_mapping(walk->process, address);
	struct trail *trail = walk->walker->trail;
	struct known_save *known;
	struct elf_file *elf;
	u64 key;

	if (!mapping)
		return VALUE_UNKNOWN;
	if (image_may_be_generated(mapping->image)) {
		elf = runtime_tables(runtime, address, walk->sample->time_ns);
		return elf ? read_save(walk->isa, elf, address, number) : VALUE_UNKNOWN;
	}
	key = ((image_serial(mapping->image) + 1ULL) << 32 | (u32)(address + mapping->bias)) << 5 |
	      number;
	known = &trail->saves[(key >> 6 ^ number) % ARRAY_LEN(trail->saves)];
	if (known->key != key) {
		elf = image_elf(mapping->image, walk->sample->pid);
		known->key = key;
		known->place = elf && elf_offset_to_address(elf, address + mapping->bias, &address)
				       ? read_save(walk->isa, elf, address, number)
				       : VALUE_UNKNOWN;
	}
	return known->place;
}

static bool find_register(struct walk *walk, struct runtime *runtime, u32 number, u32 depth,
			  isa_word *value)
{
	const struct passed_frame *frames = walk->walker->trail->frames;
	const struct isa *isa = walk->isa;
	u32 slot = isa_slot(isa, number);

	if (slot < SLOTS) {
		*value = walk->registers[slot];
		return walk->known >> slot & 1;
	}
	while (depth--) {
		u64 inside = (isa_is_arm(isa) ? frames[depth].pc & ~1ULL : frames[depth].pc) -
			     (depth > 0);
		struct value place = find_save(walk, runtime, inside, number);

		if (value_is(place, SLOT_AUX))
			continue;
		return place.loaded && (place.base == SLOT_SP || place.base == BASE_CALLER_SP) &&
		       walk_peek(walk,
				 frames[depth + (place.base == BASE_CALLER_SP)].sp +
					 (isa_word)place.offset,
				 value);
	}
	return walk_sampled_register(
		walk, number < isa_scratch_count(isa) ? isa->scratch_register[number] : number,
		value);
}

void walk_name_interpreted(struct walk *walk, u32 dwarf_register, u32 depth)
{
	struct runtime *runtime = process_runtime(walk->process);
	isa_word place;
	u32 frame;

	if (runtime && find_register(walk, runtime, dwarf_register, depth, &place) &&
	    (frame = runtime_dex_frame(runtime, place, walk->sample->time_ns)) != NONE)
		walk->frames->at[walk->frames->count - 1] = frame;
}
