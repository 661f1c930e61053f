//kconfig: config FEATURE_DEFLATE
//kconfig:	bool "Compress pprof files"
//kconfig:	default SET_FULL
//kconfig:	depends on FORMAT_PPROF
#define ZLIB_CONST
#include <zlib.h>

#include "core/format/gzip.h"

#define WITH_GZIP_HEADER 16
#define MEMORY_LEVEL 8

bool gzip_write(struct out *out, const u8 *bytes, u32 count)
{
	z_stream stream = { .next_in = bytes, .avail_in = count };
	int rc = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
			      MAX_WBITS + WITH_GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	while (rc == Z_OK) {
		u8 part[4096];

		stream.next_out = part;
		stream.avail_out = sizeof(part);
		rc = deflate(&stream, Z_FINISH);
		out_bytes(out, part, sizeof(part) - stream.avail_out);
	}
	deflateEnd(&stream);
	return rc == Z_STREAM_END;
}
