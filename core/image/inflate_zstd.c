//kconfig: config FEATURE_ZSTD
//kconfig:	bool "Read ELF sections compressed with zstd"
//kconfig:	default SET_FULL
//kconfig:	depends on FEATURE_ZLIB
//kconfig:	help
//kconfig:	  Links libzstd's decoder.
#include <zstd.h>

#include "core/image/inflate.h"

bool inflate_zstd(const struct cursor *in, u8 *to, size_t bytes)
{
	return ZSTD_decompress(to, bytes, in->at, cursor_left(in)) == bytes;
}
