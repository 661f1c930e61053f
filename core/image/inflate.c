//build: FEATURE_ZLIB
#include "core/image/inflate.h"

#include <zlib.h>

#include "core/base/cursor.h"

#define BEST_DEFLATE_RATIO 1032

bool elf_inflate(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		 byte_buffer *to)
{
	unsigned word = elf->is_64 ? 8 : 4;
	byte_buffer packed = { 0 };
	struct cursor in;
	u64 bytes;
	u32 method;

	to->len = 0;
	if (elf_load(elf, section->offset, section->bytes, limit, &packed)) {
		in = cursor_over(packed.at, packed.len, elf->big_endian);
		method = cursor_u32(&in);
		cursor_take(&in, word - 4);
		bytes = cursor_uint(&in, word);
		cursor_take(&in, word);
		if (!in.failed && method == ELFCOMPRESS_ZLIB && bytes <= limit &&
		    bytes / BEST_DEFLATE_RATIO <= packed.len &&
		    vec_reserve(to, (size_t)bytes + 1)) {
			uLongf got = (uLongf)bytes;

			if (uncompress(to->at, &got, in.at, cursor_left(&in)) == Z_OK)
				to->len = (u32)got;
			to->at[to->len] = 0;
		}
	}
	vec_free(&packed);
	return to->len;
}
