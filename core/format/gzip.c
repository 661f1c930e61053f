//kconfig: config GZIP_STORED
//kconfig:	def_bool FORMAT_PPROF && !FEATURE_DEFLATE

#include "core/format/gzip.h"

#include "core/store/layout.h"

static void put_little_endian(struct out *out, u32 value)
{
	for (u32 shift = 0; shift < 32; shift += 8)
		out_char(out, (char)(value >> shift));
}

bool gzip_write(struct out *out, const u8 *bytes, u32 count)
{
	/* The magic, the method "deflate", no flags and no time, and the system "Unix". */
	static const u8 header[] = { 0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3 };
	u32 done = 0;

	out_bytes(out, header, sizeof(header));
	do {
		u32 length = MIN(count - done, UINT16_MAX);
		bool last = done + length == count;

		out_char(out, last);
		put_little_endian(out, length | ~length << 16);
		out_bytes(out, bytes + done, length);
		done += length;
	} while (done < count);
	put_little_endian(out, layout_crc(0, bytes, count));
	put_little_endian(out, count);
	return true;
}
