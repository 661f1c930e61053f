//build: UNWIND_TABLE

/*
 * Finds and parses the records of .eh_frame and .debug_frame. They stay in the file: the search
 * goes through .eh_frame_hdr where there is one, and otherwise through an index made in one pass.
 */

#include "core/image/unwind_index.h"

#include "core/sys/memory.h"

#define MAX_RECORD_BYTES (256U << 10)
#define MAX_INDEXED_FUNCTIONS (256U << 10)
#define MAX_INFLATED_BYTES (2U << 20)
#define READ_AHEAD_BYTES 1024

/* DW_EH_PE: how a pointer is stored. */
enum {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U32 = 0x03,
	POINTER_SIGNED = 0x08,
	POINTER_I32 = 0x0b,
	POINTER_FROM_PLACE = 0x10,
	POINTER_FROM_HEADER = 0x30,
	POINTER_BASE = 0x70,
};

struct index_row {
	u32 start; /* from the table's `base` */
	u32 offset;
};

struct frame_table {
	const struct elf_file *file;
	u64 offset, address;
	u32 bytes;
	bool is_debug;
	byte_buffer inflated; /* the whole section, if the file has it compressed */
	u64 header_address;
	u32 header_rows;
	u64 base;
	VEC(struct index_row) rows;
};

/* The part of a table that was read last. */
struct window {
	const struct frame_table *table;
	u32 offset;
	byte_buffer bytes;
};

struct unwind_index {
	struct elf_cache cache;
	struct frame_table eh_frame, debug_frame;
	const struct elf_file *searched; /* last, for a .debug_frame */
	struct window cie, fde;
};

struct record {
	struct cursor body; /* after the id */
	u64 end_address;
	u32 next;
	u32 cie; /* its offset, or NONE if this is one */
};

struct cie_format {
	u8 pointer;
	bool has_data;
};

static struct cursor view(struct window *window, const struct frame_table *table, u32 offset,
			  u32 bytes)
{
	const byte_buffer *from = &table->inflated;
	u32 start = 0;

	if (offset >= table->bytes || bytes > table->bytes - offset)
		return cursor_over("", 0, false);
	if (!from->len) {
		from = &window->bytes;
		if (window->table != table || offset < window->offset ||
		    offset + bytes - window->offset > from->len) {
			u32 wanted = CLAMP(READ_AHEAD_BYTES, bytes, table->bytes - offset);

			window->table = NULL;
			if (!elf_load(table->file, table->offset + offset, wanted, MAX_RECORD_BYTES,
				      &window->bytes))
				return cursor_over("", 0, false);
			window->table = table;
			window->offset = offset;
		}
		start = window->offset;
	}
	return cursor_over(from->at + (offset - start), bytes, table->file->big_endian);
}

/* False at the table's end. A record that is too long to read has a `failed` body. */
static bool read_record(struct window *window, const struct frame_table *table, u32 offset,
			struct record *record)
{
	struct cursor head = view(window, table, offset, 12);
	u64 length = cursor_u32(&head);
	u32 id_bytes = 4, id;

	offset += 4;
	if (length == UINT32_MAX) {
		length = cursor_u64(&head);
		offset += 8;
		id_bytes = table->is_debug ? 8 : 4;
	}
	if (!length || length > table->bytes - offset)
		return false;
	record->next = offset + (u32)length;
	record->end_address = table->address + record->next;
	record->body = view(window, table, offset, (u32)length);
	id = (u32)cursor_uint(&record->body, id_bytes);
	record->cie = table->is_debug ? id : id ? offset - id : NONE;
	return true;
}

static u64 read_pointer(struct cursor *cursor, u8 format, u64 end_address, bool is_64)
{
	u64 place = end_address - cursor_left(cursor), value = 0;
	u32 size = format & 7, bytes = size == POINTER_NATIVE ? 4U << is_64 : 1U << (size - 1);

	if (size == POINTER_ULEB) {
		value = format & POINTER_SIGNED ? (u64)cursor_sleb(cursor) : cursor_uleb(cursor);
	} else if (bytes <= 8) {
		u64 sign = format & POINTER_SIGNED ? 1ULL << (8 * bytes - 1) : 0;

		value = (cursor_uint(cursor, bytes) ^ sign) - sign;
	}
	if (bytes > 8 || (format & POINTER_BASE) > POINTER_FROM_PLACE)
		cursor->failed = true;
	if (format & POINTER_FROM_PLACE)
		value += place;
	return is_64 ? value : (u32)value;
}

static bool parse_cie(struct cursor body, bool is_64, struct cfi_entry *entry,
		      struct cie_format *format)
{
	u32 version = (u32)cursor_uint(&body, 1);
	const char *letter = cursor_text(&body);
	struct cursor data;

	if (version >= 4)
		cursor_take(&body, 2); /* the sizes of an address and of a segment selector */
	entry->code_factor = (u32)cursor_uleb(&body);
	entry->data_factor = (i32)cursor_sleb(&body);
	entry->return_column = (u32)(version == 1 ? cursor_uint(&body, 1) : cursor_uleb(&body));
	entry->is_signal_frame = false;
	*format = (struct cie_format){ .has_data = *letter == 'z' };
	if (format->has_data) {
		u64 bytes = cursor_uleb(&body);

		data = body;
		cursor_take(&body, bytes);
		letter++;
	} else {
		data = cursor_over("", 0, false);
	}
	for (; *letter; letter++) {
		if (*letter == 'R')
			format->pointer = (u8)cursor_uint(&data, 1);
		else if (*letter == 'L')
			cursor_take(&data, 1);
		else if (*letter == 'P')
			read_pointer(&data, cursor_uint(&data, 1) & 0xf, 0, is_64);
		else if (*letter == 'S')
			entry->is_signal_frame = true;
		else if (*letter != 'B' && *letter != 'G') /* aarch64's key B and tagged stacks */
			return false;
	}
	entry->initial = body;
	return version && version <= 4 && !body.failed && !data.failed;
}

static bool parse_fde(struct unwind_index *index, const struct frame_table *table,
		      struct record *fde, struct cfi_entry *entry)
{
	bool is_64 = table->file->is_64;
	struct cie_format format;
	struct record cie;

	if (!read_record(&index->cie, table, fde->cie, &cie) || cie.cie != NONE ||
	    !parse_cie(cie.body, is_64, entry, &format))
		return false;
	entry->start = read_pointer(&fde->body, format.pointer, fde->end_address, is_64);
	if (table->file->machine == EM_ARM)
		entry->start &= ~1ULL;
	entry->end = entry->start + read_pointer(&fde->body, format.pointer & 0xf, 0, is_64);
	if (format.has_data)
		cursor_take(&fde->body, cursor_uleb(&fde->body));
	entry->program = fde->body;
	entry->is_from_debug_frame = table->is_debug;
	return !fde->body.failed && entry->end > entry->start;
}

static int compare_rows(const void *a, const void *b)
{
	u32 left = ((const struct index_row *)a)->start,
	    right = ((const struct index_row *)b)->start;

	return (left > right) - (left < right);
}

static void index_section(struct unwind_index *index, struct frame_table *table,
			  const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_named(file, name);
	const struct elf_segment *first = elf_segment_of_type(file, PT_LOAD);
	struct cfi_entry entry;
	struct record record;

	if (!section || !first || section->bytes > INT32_MAX)
		return;
	if (section->flags & SHF_COMPRESSED &&
	    (!elf_load_section(file, section, MAX_INFLATED_BYTES, &table->inflated) ||
	     !table->inflated.len)) {
		vec_free(&table->inflated);
		return;
	}
	table->file = file;
	table->offset = section->offset;
	table->address = section->address;
	table->bytes = table->inflated.len ? table->inflated.len : (u32)section->bytes;
	table->base = first->address;
	for (u32 offset = 0; table->rows.len < MAX_INDEXED_FUNCTIONS &&
			     read_record(&index->fde, table, offset, &record);
	     offset = record.next) {
		struct index_row *row;

		/* Functions that the linker dropped keep their records, at address 0. */
		if (!parse_fde(index, table, &record, &entry) || !entry.start ||
		    entry.start - table->base > UINT32_MAX)
			continue;
		row = vec_push(&table->rows);
		if (!row)
			break;
		*row = (struct index_row){ (u32)(entry.start - table->base), offset };
	}
	vec_sort(&table->rows, compare_rows);
}

#define HEADER_BYTES 12

/* Takes the one form of .eh_frame_hdr that linkers write. It needs no section headers. */
static bool use_header(struct frame_table *table, const struct elf_file *elf)
{
	const struct elf_segment *header = elf_segment_of_type(elf, PT_GNU_EH_FRAME), *segment;
	u8 bytes[HEADER_BYTES];
	struct cursor cursor = cursor_over(bytes + 4, HEADER_BYTES - 4, elf->big_endian);
	u64 address;

	if (!header || elf_read(elf, header->offset, bytes, HEADER_BYTES) != HEADER_BYTES ||
	    bytes[0] != 1 || bytes[2] != POINTER_U32 ||
	    bytes[3] != (POINTER_FROM_HEADER | POINTER_I32))
		return false;
	address = read_pointer(&cursor, bytes[1], header->address + HEADER_BYTES, elf->is_64);
	segment = elf_segment_at(elf, address);
	table->header_rows = segment ? cursor_u32(&cursor) : 0;
	if (!table->header_rows)
		return false;
	table->file = elf;
	table->header_address = header->address;
	table->address = address;
	table->offset = segment->offset + (address - segment->address);
	table->bytes = (u32)MIN(segment->bytes - (address - segment->address), INT32_MAX);
	return true;
}

/* The start of the function in a row, and the offset of its record. */
static u64 read_row(const struct frame_table *table, u32 row, u32 *offset)
{
	u8 bytes[8];
	struct cursor cursor;
	u64 start;

	if (!table->header_rows) {
		*offset = table->rows.at[row].offset;
		return table->base + table->rows.at[row].start;
	}
	start = table->header_address + HEADER_BYTES + (u64)row * sizeof(bytes);
	cursor = cursor_over(bytes, elf_read_address(table->file, start, bytes, sizeof(bytes)),
			     table->file->big_endian);
	start = table->header_address + (u64)(i32)cursor_u32(&cursor);
	*offset = (u32)(table->header_address - table->address) + cursor_u32(&cursor);
	return start;
}

static bool search(struct unwind_index *index, const struct frame_table *table, u64 address,
		   struct cfi_entry *entry)
{
	u32 low = 0, high = table->header_rows + table->rows.len, found = NONE;
	struct record record;

	while (low < high) {
		u32 middle = low + (high - low) / 2, offset;

		if (read_row(table, middle, &offset) <= address) {
			found = offset;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return read_record(&index->fde, table, found, &record) &&
	       parse_fde(index, table, &record, entry) && address >= entry->start &&
	       address < entry->end;
}

static void release_index(struct elf_cache *cache)
{
	struct unwind_index *index = (struct unwind_index *)cache;

	vec_free(&index->eh_frame.rows);
	vec_free(&index->eh_frame.inflated);
	vec_free(&index->debug_frame.rows);
	vec_free(&index->debug_frame.inflated);
	vec_free(&index->cie.bytes);
	vec_free(&index->fde.bytes);
	sys_free(index);
}

/* Stripping moves it to the debug file, which may be found only later. */
static void index_debug_frame(struct unwind_index *index, const struct elf_file *elf)
{
	while (!index->debug_frame.file && index->searched != (elf->debug ? elf->debug : elf)) {
		index->searched = index->searched ? elf->debug : elf;
		index->debug_frame.is_debug = true;
		index_section(index, &index->debug_frame, index->searched, ".debug_frame");
	}
}

bool elf_find_cfi(struct elf_file *elf, u64 address, struct cfi_entry *entry)
{
	struct unwind_index *index = (struct unwind_index *)elf->caches[ELF_CACHE_UNWIND];
	struct frame_table *debug_frame;
	bool found;

	if (!index) {
		index = sys_alloc(sizeof(*index));
		if (!index)
			return false;
		index->cache.release = release_index;
		elf->caches[ELF_CACHE_UNWIND] = &index->cache;
		if (!use_header(&index->eh_frame, elf))
			index_section(index, &index->eh_frame, elf, ".eh_frame");
	}
	debug_frame = &index->debug_frame;
	found = search(index, &index->eh_frame, address, entry);
	if (!found) {
		index_debug_frame(index, elf);
		found = search(index, debug_frame, address, entry);
	}
	index->cache.bytes = sizeof(*index) + vec_bytes(&index->eh_frame.rows) +
			     vec_bytes(&debug_frame->rows) + vec_bytes(&debug_frame->inflated) +
			     vec_bytes(&index->cie.bytes) + vec_bytes(&index->fde.bytes);
	return found;
}

bool elf_unwind_bounds(struct elf_file *elf, u64 address, struct elf_function *function)
{
	struct exidx_entry exidx;
	struct cfi_entry cfi;

	if (elf_find_cfi(elf, address, &cfi))
		*function = (struct elf_function){ cfi.start, cfi.end };
	else if (elf_find_exidx(elf, address, &exidx))
		*function = (struct elf_function){ exidx.start, exidx.end };
	else
		return false;
	return true;
}
