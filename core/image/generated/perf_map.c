//kconfig: config FEATURE_JIT
//kconfig:	bool "Name JIT code from perf-PID.map files"
//kconfig:	default SET_DEFAULT
/* Lines are "START SIZE NAME", in hex, in the order in which the code was loaded. */
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/image/generated/provider.h"
#include "core/sys/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A hole of any size costs the file's owner nothing, and must not stall the collector. */
static void skip_zeros(struct code_reader *reader)
{
	for (;;) {
		size_t bytes = MAX_NAME_BYTES, zeros = 0;
		const char *text = code_reader_peek(reader, reader->offset, &bytes);
		u64 data;

		while (zeros < bytes && !text[zeros])
			zeros++;
		reader->offset += zeros;
		if (zeros < MAX_NAME_BYTES)
			return;
		reader->offset = sys_seek_data(reader->fd, reader->offset, &data)
					 ? reader->end
					 : MIN(data, reader->end);
	}
}

/* Finds the newline or zero that ends the line at reader->offset. */
static bool find_line_end(struct code_reader *reader, u64 *end)
{
	for (*end = reader->offset;;) {
		size_t bytes = MAX_NAME_BYTES, length;
		const char *text = code_reader_peek(reader, *end, &bytes);
		const char *newline = memchr(text, '\n', bytes);

		length = strnlen(text, newline ? (size_t)(newline - text) : bytes);
		*end += length;
		if (length < bytes || !bytes)
			return bytes;
	}
}

static bool parse_line(struct code_entry *entry)
{
	const char *at = text_trim(entry->name), *name;

	if (text_after(at, BYTE_ORDER_MARK))
		at += strlen(BYTE_ORDER_MARK);
	if (!scan_u64(&at, 16, &entry->start) || !scan_u64(&at, 16, &entry->size))
		return false;
	name = text_skip_space(at);
	memmove(entry->name, name, strlen(name) + 1);
	return name != at && entry->start + entry->size > entry->start;
}

bool perf_map_next(struct code_reader *reader, struct code_entry *entry)
{
	entry->loaded_ns = entry->moved_from = 0;
	do {
		const char *line;
		size_t bytes;
		u64 end;

		skip_zeros(reader);
		if (!find_line_end(reader, &end) && (!reader->takes_tail || end == reader->offset))
			return false;
		bytes = (size_t)MIN(end - reader->offset, sizeof(entry->name) - 1);
		line = code_reader_peek(reader, reader->offset, &bytes);
		memcpy(entry->name, line, bytes);
		entry->name[bytes] = 0;
		entry->offset = reader->offset;
		reader->offset = MIN(end + 1, reader->end);
	} while (!parse_line(entry));
	return true;
}
