#include "core/image/identity.h"

#include <endian.h>

#include "core/base/text.h"

/* More than a web browser has. It bounds the time that a sparse file can take. */
#define MAX_CODE_BYTES (256U << 20)

static bool is_code(const struct elf_segment *segment)
{
	return segment->type == PT_LOAD && segment->flags & PF_X;
}

void elf_code_hash(const struct elf_file *elf, char text[BUILD_ID_TEXT_BYTES])
{
	u64 hash = HASH_START;
	u32 words[4096], total = 0;

	vec_each(&elf->segments, segment) {
		/* Stripping rewrites the headers, which the first segment may hold. */
		u64 at = segment->address +
			 (segment->offset
				  ? 0
				  : sizeof(Elf64_Ehdr) + sizeof(Elf64_Phdr) * elf->segments.len);
		size_t got = sizeof(words);

		for (; is_code(segment) && got == sizeof(words) && total < MAX_CODE_BYTES;
		     at += got, total += (u32)got) {
			memset(words, 0, sizeof(words));
			got = at - segment->address < segment->bytes
				      ? elf_read_address(elf, at, words, sizeof(words))
				      : 0;
			for (size_t i = 0; i * sizeof(*words) < got; i++) {
				hash = (hash ^ le32toh(words[i])) * 0x9e3779b1U;
				hash ^= hash >> 32;
			}
		}
	}
	text_format(text, BUILD_ID_TEXT_BYTES, "%llx", hash);
}

void elf_hash_as(const struct elf_file *elf, enum identity_kind kind,
		 char text[BUILD_ID_TEXT_BYTES])
{
	if (ENABLED(FEATURE_DEBUG_FILES) && kind == IDENTITY_SAMPLED_HASH)
		elf_fingerprint(elf, text);
	else
		elf_code_hash(elf, text);
}

u64 elf_code_shift(const struct elf_file *elf)
{
	vec_each(&elf->segments, segment)
		if (is_code(segment))
			return segment->address - segment->offset;
	return 0;
}
