//build: APPLET_IMPORT

/* The file of a killed perf does not say where it was made, but its mappings can show that. */

#include <sys/sysmacros.h>

#include "core/base/text.h"
#include "core/source/import/private.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define MISC_MMAP_BUILD_ID (1U << 14)

static bool maps_a_file_here(struct cursor record)
{
	u32 major_number, minor_number;
	const char *path;
	struct stat st;
	u64 inode;

	cursor_take(&record, 2 * sizeof(u32) + 3 * sizeof(u64));
	major_number = cursor_u32(&record);
	minor_number = cursor_u32(&record);
	inode = cursor_u64(&record);
	cursor_take(&record, 2 * sizeof(u64));
	path = cursor_text(&record);
	return !record.failed && *path == '/' && !sys_stat(AT_FDCWD, path, &st, 0) &&
	       st.st_ino == inode && st.st_dev == makedev(major_number, minor_number);
}

void data_find_origin(struct perf_data *data, u8 *scratch, size_t size)
{
	long got = sys_pread(data->fd, scratch, size, data->records.offset);
	struct cursor records = cursor_over(scratch, (size_t)MAX(got, 0), data->big_endian);
	struct profile_run *run = &data->profile->run;
	struct utsname here;

	while (cursor_left(&records) && !sys_uname(&here)) {
		u32 type = cursor_u32(&records), misc = (u32)cursor_uint(&records, 2);
		u64 bytes = cursor_uint(&records, 2) - RECORD_HEADER_BYTES;
		const u8 *body = cursor_take(&records, bytes);

		if (records.failed)
			return;
		if (type == PERF_RECORD_MMAP2 && !(misc & MISC_MMAP_BUILD_ID) &&
		    maps_a_file_here(cursor_over(body, (size_t)bytes, data->big_endian))) {
			TEXT_COPY(run->host, here.nodename);
			TEXT_COPY(run->kernel, here.release);
			TEXT_COPY(run->isa, here.machine);
			return;
		}
	}
}
