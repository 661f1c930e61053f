//kconfig: config FEATURE_JITDUMP
//kconfig:	bool "Name JIT code from jit-PID.dump files"
//kconfig:	depends on FEATURE_JIT
//kconfig:	default SET_DEFAULT
/* A header and then records, each with a kind, a size and a time, in the writer's byte order. */
#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/generated/provider.h"

#define MAGIC 0x4a695444
#define HEADER_BYTES 40
#define RECORD_HEAD_BYTES 16

enum { RECORD_LOAD, RECORD_MOVE };

static struct cursor look_ahead(struct code_reader *reader, size_t bytes)
{
	const char *at = code_reader_peek(reader, reader->offset, &bytes);

	return cursor_over(at, bytes, HOST_IS_BIG_ENDIAN);
}

static bool pass_header(struct code_reader *reader)
{
	struct cursor in = look_ahead(reader, HEADER_BYTES);
	u32 magic = cursor_u32(&in), bytes;

	cursor_u32(&in); /* the version */
	bytes = cursor_u32(&in);
	if (magic != MAGIC || bytes < HEADER_BYTES || bytes > reader->end)
		return false;
	reader->offset = bytes;
	return true;
}

static bool read_code(struct cursor *in, u32 kind, struct code_entry *entry)
{
	cursor_take(in, 2 * sizeof(u32) + sizeof(u64)); /* the pid, the tid and a second address */
	entry->moved_from = kind == RECORD_MOVE ? cursor_u64(in) : 0;
	entry->start = cursor_u64(in);
	entry->size = cursor_u64(in);
	cursor_u64(in); /* a serial number */
	TEXT_FORMAT(entry->name, "%.*s", kind == RECORD_LOAD ? (int)cursor_left(in) : 0, in->at);
	return !in->failed && entry->start + entry->size > entry->start;
}

bool jitdump_next(struct code_reader *reader, struct code_entry *entry)
{
	if (!reader->offset && !pass_header(reader))
		return false;
	for (;;) {
		struct cursor in = look_ahead(reader, MAX_NAME_BYTES);
		u32 kind = cursor_u32(&in), bytes = cursor_u32(&in);

		entry->loaded_ns = cursor_u64(&in);
		if (in.failed || bytes < RECORD_HEAD_BYTES || bytes > reader->end - reader->offset)
			return false;
		entry->offset = reader->offset;
		reader->offset += bytes;
		in.end = in.at + MIN(cursor_left(&in), bytes - RECORD_HEAD_BYTES);
		if (kind <= RECORD_MOVE && read_code(&in, kind, entry))
			return true;
	}
}
