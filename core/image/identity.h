#pragma once

/* What tells one build of a program from another, and where its code lies in each copy. */

#include "core/image/elf.h"
#include "core/profile/profile.h"

/* Of all its code, which stripping does not change. The same on every CPU. */
void elf_code_hash(const struct elf_file *elf, char text[BUILD_ID_TEXT_BYTES]);
/* By either kind of hash. */
void elf_hash_as(const struct elf_file *elf, enum identity_kind kind,
		 char text[BUILD_ID_TEXT_BYTES]);
/* Its code's address less its offset. patchelf and the like change this, and not the build id. */
u64 elf_code_shift(const struct elf_file *elf);
