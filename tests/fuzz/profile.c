/* The profile reader. Checksums are mended first, or no change would get past them. */

#include <stdlib.h>
#include <sys/mman.h>

#include "core/base/file.h"
#include "core/store/read.h"
#include "core/sys/file.h"
#include "tests/support/profiles.h"

static void mend_checksums(u8 *bytes, size_t count)
{
	u32 crc = 0;

	for (size_t at = HEADER_BYTES; at + CHUNK_HEAD_BYTES <= count;) {
		size_t length = CHUNK_HEAD_BYTES +
				(size_t)(bytes[at + 1] | bytes[at + 2] << 8 | bytes[at + 3] << 16);

		if (at + length + CHUNK_CRC_BYTES > count)
			return;
		crc = layout_crc(crc, bytes + at, length);
		at += length;
		for (u32 i = 0; i < CHUNK_CRC_BYTES; i++)
			bytes[at++] = (u8)(crc >> 8 * i);
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t count)
{
	int fd = memfd_create("profile", 0);
	u8 *copy = memcpy(malloc(count + 1), bytes, count);
	struct profile profile = { 0 };
	struct err err;

	mend_checksums(copy, count);
	if (file_write_all(fd, copy, count) || sys_seek(fd, 0))
		abort();
	if (!store_scan(&profile, fd, "profile", &(struct scan){ .with_records = true }, &err)) {
		u64 length = profile_run_length_ns(&profile.run);

		profile_digest(&profile); /* follows every id */
		vec_each(&profile.timeline.records, record)
			record_digest(&profile, record);
		profile_select_span(&profile, &(struct time_span){ length / 4, length / 2 });
	}
	profile_free(&profile);
	free(copy);
	close(fd);
	return 0;
}
