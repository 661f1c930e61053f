//kconfig: config FEATURE_DEX
//kconfig:	bool "Name the Java and Kotlin methods that ART interprets"
//kconfig:	default SET_ANDROID
//kconfig:	depends on FEATURE_GDB_JIT
#include "core/image/generated/dex.h"

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/sys/file.h"

#define HEADER_BYTES 112
#define CLASS_BYTES 32
#define MOST_ITEMS 65536 /* of methods or of classes, as their ids have 16 bits */
#define LONGEST_MEMBER 15

/* Reads onward from an offset, a block at a time. */
struct reader {
	const struct dex *dex;
	u64 next;
	struct cursor in;
	u8 block[1024];
};

static struct cursor read_at(const struct dex *dex, u64 offset, u8 *room, size_t bytes)
{
	long got = offset < dex->end
			   ? sys_pread(dex->fd, room, (size_t)MIN(bytes, dex->end - offset),
				       dex->base + offset)
			   : 0;

	return cursor_over(room, (size_t)MAX(got, 0), false);
}

static u32 number_at(const struct dex *dex, u64 offset, unsigned bytes)
{
	u8 room[sizeof(u32)];
	struct cursor in = read_at(dex, offset, room, bytes);

	return (u32)cursor_uint(&in, bytes);
}

bool dex_open(struct dex *dex, u64 bytes)
{
	enum { STRINGS = 15, TYPES = 17, METHODS = 23, CLASS_COUNT, CLASSES, DATA_BYTES, DATA };
	u32 words[HEADER_BYTES / sizeof(u32)];
	u8 header[HEADER_BYTES] = { 0 };
	struct cursor in;

	dex->end = (u32)MIN(bytes, UINT32_MAX);
	in = read_at(dex, 0, header, sizeof(header));
	for (u32 i = 0; i < ARRAY_LEN(words); i++)
		words[i] = cursor_u32(&in);
	dex->is_compact = !memcmp(header, "cdex", 4);
	dex->strings = words[STRINGS];
	dex->types = words[TYPES];
	dex->method_ids = words[METHODS];
	dex->classes = words[CLASSES];
	dex->class_count = MIN(words[CLASS_COUNT], MOST_ITEMS);
	/* Compact files share a section of data, which follows them all. */
	if (dex->is_compact) {
		dex->data = words[DATA];
		dex->end = MAX(dex->end, words[DATA] + words[DATA_BYTES]);
	}
	return !in.failed && (dex->is_compact || !memcmp(header, "dex\n", 4));
}

static u32 next_number(struct reader *reader)
{
	size_t left = cursor_left(&reader->in);

	if (left < LONGEST_MEMBER && !reader->in.failed) {
		reader->next -= left;
		reader->in =
			read_at(reader->dex, reader->next, reader->block, sizeof(reader->block));
		reader->next += cursor_left(&reader->in);
	}
	return (u32)cursor_uleb(&reader->in);
}

/* A class lists its static and instance fields, then its direct and virtual methods. */
static void index_class(struct dex *dex, u32 offset, u32 *members_left)
{
	struct reader reader = { dex, (u64)dex->data + offset };
	u32 counts[4];

	reader.in = cursor_over(reader.block, 0, false);
	for (u32 list = 0; list < ARRAY_LEN(counts); list++)
		counts[list] = next_number(&reader);
	for (u32 list = 0; list < ARRAY_LEN(counts); list++)
		for (u32 id = 0; counts[list]-- && *members_left && !reader.in.failed;
		     --*members_left) {
			struct dex_method *method;
			u32 code;

			id += next_number(&reader);
			next_number(&reader); /* its access flags */
			code = list < 2 ? 0 : next_number(&reader);
			if (code && !reader.in.failed && (method = vec_push(&dex->methods)))
				*method = (struct dex_method){ dex->data + code, id };
		}
}

static int by_code(const void *first, const void *second)
{
	const struct dex_method *a = first, *b = second;

	return a->code != b->code ? (a->code > b->code) - (a->code < b->code)
				  : (a->id < b->id) - (a->id > b->id);
}

static void index_methods(struct dex *dex)
{
	enum { CLASS_DATA = 24 };
	u32 members_left = 2 * MOST_ITEMS;

	for (u32 i = 0; i < dex->class_count; i++) {
		u32 offset = number_at(dex, dex->classes + (u64)i * CLASS_BYTES + CLASS_DATA,
				       sizeof(u32));

		if (offset)
			index_class(dex, offset, &members_left);
	}
	vec_sort(&dex->methods, by_code);
	dex->is_indexed = true;
}

/* Instructions are counted in units of two bytes. */
static u64 end_of_code(const struct dex *dex, u32 code)
{
	enum { STANDARD_HEAD = 16, COMPACT_HEAD = 4, COUNT_SHIFT = 5, COUNT_GOES_ON = 0x10 };
	u64 packed, units;

	if (!dex->is_compact)
		return code + STANDARD_HEAD + 2ULL * number_at(dex, code + STANDARD_HEAD - 4ULL, 4);
	packed = number_at(dex, code + 2ULL, 2);
	units = packed >> COUNT_SHIFT;
	if (packed & COUNT_GOES_ON)
		units += number_at(dex, code - 2ULL, 2) +
			 ((u64)number_at(dex, code - 4ULL, 2) << 16);
	return code + COMPACT_HEAD + 2 * units;
}

static void read_string(const struct dex *dex, u32 id, char text[MAX_NAME_BYTES])
{
	u8 room[MAX_NAME_BYTES];
	struct cursor in =
		read_at(dex, (u64)dex->data + number_at(dex, dex->strings + 4ULL * id, 4), room,
			sizeof(room));

	cursor_uleb(&in); /* its length in UTF-16 */
	text_format(text, MAX_NAME_BYTES, "%.*s", (int)cursor_left(&in), in.at);
}

/* Lcom/example/Main; and run become com.example.Main.run. */
static void name_method(const struct dex *dex, u32 id, char name[MAX_NAME_BYTES])
{
	u64 row = dex->method_ids + 8ULL * id;
	char type[MAX_NAME_BYTES], method[MAX_NAME_BYTES];

	read_string(dex, number_at(dex, dex->types + 4ULL * number_at(dex, row, 2), 4), type);
	read_string(dex, number_at(dex, row + 4, 4), method);
	type[strcspn(type, ";")] = 0;
	for (char *slash = type; (slash = strchr(slash, '/'));)
		*slash = '.';
	text_format(name, MAX_NAME_BYTES, "%s.%s", type + (*type == 'L'), method);
}

u32 dex_name(struct dex *dex, u32 offset, char name[MAX_NAME_BYTES])
{
	u32 low = 0, high;

	if (!dex->is_indexed)
		index_methods(dex);
	for (high = dex->methods.len; low < high;) {
		u32 middle = low + (high - low) / 2;

		if (dex->methods.at[middle].code <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || offset >= end_of_code(dex, dex->methods.at[low - 1].code))
		return 0;
	name_method(dex, dex->methods.at[low - 1].id, name);
	return dex->methods.at[low - 1].code;
}
