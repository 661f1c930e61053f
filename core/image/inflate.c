//build: FEATURE_ZLIB
#include "core/image/inflate.h"

#include <zlib.h>

#define METHOD_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older C libraries lack */
#define BEST_DEFLATE_RATIO 1032
#define BEST_ZSTD_RATIO 32768
#define GNU_MAGIC 0x5a4c4942 /* "ZLIB" */

/* Returns the method, or 0. */
static u32 read_header(const struct elf_file *elf, const struct elf_section *section,
		       struct cursor *in, u64 *bytes)
{
	unsigned word = elf->is_64 ? 8 : 4;
	u32 method;

	if (section->flags & SHF_COMPRESSED) {
		method = cursor_u32(in);
		cursor_take(in, word - 4);
		*bytes = cursor_uint(in, word);
		cursor_take(in, word);
	} else {
		in->big_endian = true;
		method = cursor_u32(in) == GNU_MAGIC ? ELFCOMPRESS_ZLIB : 0;
		*bytes = cursor_u64(in);
	}
	return in->failed ? 0 : method;
}

static bool unpack(u32 method, const struct cursor *in, size_t bytes, byte_buffer *to)
{
	uLongf got = bytes;

	if (ENABLED(FEATURE_ZSTD) && method == METHOD_ZSTD)
		return bytes / BEST_ZSTD_RATIO <= cursor_left(in) && vec_reserve(to, bytes + 1) &&
		       inflate_zstd(in, to->at, bytes);
	return method == ELFCOMPRESS_ZLIB && bytes / BEST_DEFLATE_RATIO <= cursor_left(in) &&
	       vec_reserve(to, bytes + 1) &&
	       uncompress(to->at, &got, in->at, cursor_left(in)) == Z_OK && got == bytes;
}

bool elf_inflate(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		 byte_buffer *to)
{
	byte_buffer packed = { 0 };

	to->len = 0;
	if (elf_load(elf, section->offset, section->bytes, limit, &packed)) {
		struct cursor in = cursor_over(packed.at, packed.len, elf->big_endian);
		u64 bytes;
		u32 method = read_header(elf, section, &in, &bytes);

		if (bytes <= limit && unpack(method, &in, (size_t)bytes, to)) {
			to->len = (u32)bytes;
			to->at[bytes] = 0;
		}
	}
	vec_free(&packed);
	return to->len;
}
