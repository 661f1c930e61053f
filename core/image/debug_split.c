//kconfig: config FEATURE_SPLIT_DWARF
//kconfig:	bool "Inlined frames from split DWARF (.dwo and .dwp)"
//kconfig:	default SET_FULL
//kconfig:	depends on FEATURE_LINES

/*
 * A split unit gets a reader of its own, whose sections start where the unit's share of each does.
 * Its addresses, and before DWARF 5 its ranges, are a share of the binary's sections.
 */
#include <dwarf.h>
#include <limits.h>

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/debug_parts.h"

#define ONLY_RANGE 1 /* what dwarf_ranges returns for an entry with a low and a high address */

/* The columns of a package's index. In the index of version 2, the last is of macros. */
static const u8 columns[DEBUG_SPLIT_PARTS] = {
	[DEBUG_INFO] = 1,
	[DEBUG_ABBREV] = 3,
	[DEBUG_STR_OFFSETS] = 6,
	[DEBUG_RNGLISTS] = 8,
};

struct opening {
	struct split_unit *unit;
	struct debug_package *package;
	struct debug_slice addresses, ranges;
	uint64_t id;
};

static u64 number_at(struct cursor in, u64 offset, unsigned bytes)
{
	cursor_take(&in, offset);
	return in.failed ? 0 : cursor_uint(&in, bytes);
}

/*
 * After the version and three counts, the index has a hash table of ids, the row of each from 1, a
 * row that names the columns, the rows of offsets and the rows of sizes.
 */
bool debug_package_find(const struct debug_package *package, bool big_endian, u64 id,
			struct debug_slice slices[DEBUG_PARTS])
{
	enum { IDS_AT = 16, MAX_COLUMNS = 64 };
	struct cursor in;
	u64 width, units, slots, rows_at, names_at, slot, row = 0;

	if (package->index.len < IDS_AT)
		return false;
	in = cursor_over(package->index.at, package->index.len, big_endian);
	width = number_at(in, 4, 4);
	units = number_at(in, 8, 4);
	slots = number_at(in, 12, 4);
	rows_at = IDS_AT + 8 * slots;
	names_at = rows_at + 4 * slots;
	if (width > MAX_COLUMNS || names_at + 4 * width * (1 + 2 * units) > package->index.len)
		return false;
	slot = id & (slots - 1);
	for (u64 tried = 0; tried < slots; tried++) {
		row = number_at(in, rows_at + 4 * slot, 4);
		if (!row || number_at(in, IDS_AT + 8 * slot, 8) == id)
			break;
		row = 0;
		slot = (slot + (id >> 32 | 1)) & (slots - 1);
	}
	if (!row || row > units)
		return false;
	memset(slices, 0, DEBUG_PARTS * sizeof(*slices));
	slices[DEBUG_STR] = debug_slice_of(&package->sections.at[DEBUG_STR], 0, UINT64_MAX);
	for (u64 at = names_at; at < names_at + 4 * width; at += 4)
		for (u32 part = 0; part < DEBUG_SPLIT_PARTS; part++)
			if (columns[part] && columns[part] == number_at(in, at, 4))
				slices[part] = debug_slice_of(
					&package->sections.at[part],
					number_at(in, at + 4 * width * row, 4),
					number_at(in, at + 4 * width * (units + row), 4));
	return true;
}

/* The id tells the unit from that of another build. */
static bool open_slices(const struct opening *opening, struct debug_slice slices[DEBUG_PARTS])
{
	struct split_unit *unit = opening->unit;
	Dwarf_CU *each = NULL;
	uint64_t id;
	u8 type;

	slices[DEBUG_ADDR] = opening->addresses;
	slices[DEBUG_RANGES] = opening->ranges;
	unit->range_lists = slices[DEBUG_RNGLISTS];
	if (debug_reader_open(&unit->reader, slices, unit->big_endian))
		while (!dwarf_get_units(unit->reader.dwarf, each, &each, NULL, NULL, NULL, NULL))
			if (!dwarf_cu_info(each, &unit->version, &type, &unit->entry, NULL, &id,
					   NULL, &unit->offset_bytes) &&
			    type == DW_UT_split_compile && id == opening->id)
				return true;
	split_unit_close(unit);
	return false;
}

static bool accept_unit(void *user, const struct elf_file *file)
{
	const struct opening *opening = user;
	struct debug_slice slices[DEBUG_PARTS];

	debug_sections_load(&opening->unit->sections, file, true);
	debug_slice_all(&opening->unit->sections, slices);
	return open_slices(opening, slices);
}

static bool accept_package(void *user, const struct elf_file *file)
{
	const struct opening *opening = user;
	struct debug_package *package = opening->package;
	struct debug_slice slices[DEBUG_PARTS];

	debug_load_named(file, "cu_index", &package->index);
	if (debug_package_find(package, opening->unit->big_endian, opening->id, slices)) {
		debug_sections_load(&package->sections, file, true);
		return true;
	}
	vec_free(&package->index);
	return false;
}

/* It is named for the binary or its debug file, and known by holding a unit of theirs. */
static void seek_package(struct opening *opening, const struct debug_owner *owner)
{
	const struct binary *binary = owner->binary;
	const u32 names[] = { binary->paths.code, binary->paths.debug, binary->key.path };
	char path[PATH_MAX];

	for (size_t i = 0; !opening->package->index.len && i < ARRAY_LEN(names); i++)
		if (names[i] &&
		    TEXT_FORMAT(path, "%s.dwp", symbolizer_text(owner->symbolizer, names[i])))
			debug_search(owner, path, accept_package, opening);
}

bool split_unit_open(struct split_unit *unit, const struct debug_owner *owner, Dwarf_Die *skeleton,
		     const struct debug_sections *own, struct debug_package *package)
{
	const char *dir = debug_text(skeleton, DW_AT_comp_dir);
	const char *name = debug_text(skeleton, DW_AT_dwo_name);
	u64 addresses = debug_number(skeleton, DW_AT_addr_base,
				     debug_number(skeleton, DW_AT_GNU_addr_base, 0));
	struct opening opening = {
		.unit = unit,
		.package = package,
		.addresses = debug_slice_of(&own->at[DEBUG_ADDR], addresses, UINT64_MAX),
		.ranges = debug_slice_of(&own->at[DEBUG_RANGES],
					 debug_number(skeleton, DW_AT_GNU_ranges_base, 0),
					 UINT64_MAX),
	};
	struct debug_slice slices[DEBUG_PARTS];
	char path[PATH_MAX];

	if (!name)
		name = debug_text(skeleton, DW_AT_GNU_dwo_name);
	if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &opening.id, NULL, NULL))
		return false;
	unit->big_endian = owner->binary->elf->big_endian;
	if (dwarf_lowpc(skeleton, &unit->base))
		unit->base = 0;
	seek_package(&opening, owner);
	if (debug_package_find(package, unit->big_endian, opening.id, slices) &&
	    open_slices(&opening, slices))
		return true;
	TEXT_FORMAT(path, "%s/%s", dir && name[0] != '/' ? dir : "", name);
	return debug_search(owner, path, accept_unit, &opening);
}

void split_unit_close(struct split_unit *unit)
{
	debug_reader_close(&unit->reader);
	debug_sections_free(&unit->sections);
}

/* Where the entry's list is among DWARF 5's, which start with a header and their offsets; or 0. */
static ptrdiff_t list_offset(const struct split_unit *unit, Dwarf_Die *entry)
{
	u64 header = unit->offset_bytes == 8 ? 20 : 12, at = debug_number(entry, DW_AT_ranges, 0);
	Dwarf_Attribute ranges;

	if (!dwarf_attr(entry, DW_AT_ranges, &ranges) || !unit->range_lists.bytes)
		return 0;
	if (ranges.form == DW_FORM_rnglistx)
		at = header + number_at(cursor_over(unit->range_lists.at, unit->range_lists.bytes,
						    unit->big_endian),
					header + at * unit->offset_bytes, unit->offset_bytes);
	return at > header && at < unit->range_lists.bytes ? (ptrdiff_t)at : 0;
}

/*
 * libdw cannot see the skeleton, and so starts a list with a base of 0. It takes the base from us
 * when told where to go on. The first list before DWARF 5 is at 0, but there all ranges have a base.
 */
ptrdiff_t split_unit_ranges(const struct split_unit *unit, Dwarf_Die *entry, ptrdiff_t next,
			    Dwarf_Addr *base, Dwarf_Addr *start, Dwarf_Addr *end)
{
	if (!next) {
		*base = unit->base;
		if (unit->version >= 5)
			next = list_offset(unit, entry);
	}
	next = dwarf_ranges(entry, next, base, start, end);
	if (next > ONLY_RANGE && !*base && unit->version < 5) {
		*base = unit->base;
		*start += *base;
		*end += *base;
	}
	return next;
}
