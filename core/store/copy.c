#include "core/store/copy.h"

#include "core/store/read.h"
#include "core/sys/file.h"

void copy_times(struct copier *copier, struct encoder *encoder, const u8 *payload, u32 bytes)
{
	u32 size = CHUNK_HEAD_BYTES + bytes + CHUNK_CRC_BYTES;

	if (copier->times_to_drop) {
		copier->times_to_drop -= MIN(size, copier->times_to_drop);
	} else {
		encode_chunk(encoder, CHUNK_TIMES, payload, bytes);
		encoder->written.times_bytes += size;
	}
}

int copy_chunks(struct copier *copier, struct encoder *encoder, u32 end, bool only_times)
{
	int rc;

	copier->at.offset = MAX(copier->at.offset, HEADER_BYTES);
	if (copier->at.offset >= end)
		return 0;
	rc = sys_seek(copier->fd, copier->at.offset);
	while (!rc && !encoder->error && copier->at.offset < end) {
		const u8 *payload;
		u32 kind, bytes;

		rc = chunk_read(copier->fd, &copier->chunk, &copier->at);
		if (rc != CHUNK_READ)
			return rc < 0 ? rc : -EIO;
		kind = copier->chunk.at[0];
		payload = copier->chunk.at + CHUNK_HEAD_BYTES;
		bytes = copier->chunk.len - CHUNK_HEAD_BYTES;
		if (kind == CHUNK_TIMES && ENABLED(TIMELINE))
			copy_times(copier, encoder, payload, bytes);
		else if (kind != CHUNK_TIMES && !only_times)
			encode_chunk(encoder, kind, payload, bytes);
	}
	return rc;
}
