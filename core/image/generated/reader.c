//build: FEATURE_JIT
#include "core/image/generated/provider.h"
#include "core/sys/file.h"

void code_reader_start(struct code_reader *reader, int fd, u64 offset, u64 end)
{
	memset(reader, 0, offsetof(struct code_reader, window));
	reader->fd = fd;
	reader->offset = offset;
	reader->end = end;
}

const char *code_reader_peek(struct code_reader *reader, u64 offset, size_t *bytes)
{
	u64 left = reader->end - MIN(offset, reader->end), within = offset - reader->window_at;

	*bytes = (size_t)MIN(MIN(*bytes, sizeof(reader->window) / 2), left);
	if (within > reader->window_bytes || reader->window_bytes - within < *bytes) {
		long got = sys_pread(reader->fd, reader->window,
				     (size_t)MIN(sizeof(reader->window), left), offset);

		reader->window_at = offset;
		reader->window_bytes = (size_t)MAX(got, 0);
		*bytes = MIN(*bytes, reader->window_bytes);
		within = 0;
	}
	return reader->window + within;
}
