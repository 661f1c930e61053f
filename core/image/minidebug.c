//kconfig: config FEATURE_MINIDEBUG
//kconfig:	bool "Read MiniDebugInfo (.gnu_debugdata)"
//kconfig:	default SET_ANDROID
//kconfig:	help
//kconfig:	  Android and Fedora keep the names of static functions in this
//kconfig:	  xz-compressed section. Links liblzma's decoder.
#include <lzma.h>

#include "core/image/names.h"

#define MAX_PACKED_BYTES (16U << 20)
#define MAX_UNPACKED_BYTES (128U << 20)
#define MAX_RATIO 200                 /* real symbol tables shrink to about a fifth */
#define MAX_DECODER_BYTES (80U << 20) /* xz -9 asks for 65 MiB, and touches what it unpacks */

static bool unpack(const byte_buffer *packed, byte_buffer *to)
{
	size_t limit = (size_t)MIN(MAX_UNPACKED_BYTES, (u64)packed->len * MAX_RATIO);
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret rc = lzma_stream_decoder(&stream, MAX_DECODER_BYTES, 0);

	stream.next_in = packed->at;
	stream.avail_in = packed->len;
	while (rc == LZMA_OK && to->len < limit && vec_reserve(to, packed->len)) {
		stream.next_out = to->at + to->len;
		stream.avail_out = to->cap - to->len;
		rc = lzma_code(&stream, LZMA_FINISH);
		to->len = (u32)stream.total_out;
	}
	lzma_end(&stream);
	return rc == LZMA_STREAM_END;
}

struct elf_file *minidebug_open(const struct elf_file *elf)
{
	const struct elf_section *section = elf_section_named(elf, ".gnu_debugdata");
	byte_buffer packed = { 0 }, unpacked = { 0 };
	struct elf_file *mini = NULL;

	if (section && elf_load(elf, section->offset, section->bytes, MAX_PACKED_BYTES, &packed) &&
	    unpack(&packed, &unpacked))
		elf_open_memory(&mini, unpacked.at, unpacked.len);
	else
		vec_free(&unpacked);
	vec_free(&packed);
	return mini;
}
