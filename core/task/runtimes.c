//build: FEATURE_GDB_JIT
#include "core/task/runtimes.h"

#include "core/base/text.h"

bool may_be_runtime(const char *path)
{
	static const char marks[][8] = { "libart", "llvm", "jit", "mono", "julia", "wasm" };

	for (u32 i = 0; i < ARRAY_LEN(marks); i++)
		if (strcasestr(path_base(path), marks[i]))
			return true;
	return false;
}

static struct runtime *runtime_in(const struct mapping *mapping, struct profile *profile, i32 pid)
{
	const struct elf_file *elf =
		image_kind(mapping->image) == IMAGE_FILE ? image_elf(mapping->image, pid) : NULL;

	for (u32 i = 0; elf && i < elf->segments.len; i++) {
		const struct elf_segment *code = &elf->segments.at[i];

		if (code->type == PT_LOAD && code->flags & PF_X)
			return runtime_find(profile, pid, elf,
					    code->offset - mapping->bias - code->address);
	}
	return NULL;
}

/* The program's own definition takes the place of a library's. */
struct runtime *runtime_among(struct mappings *mappings, const struct image *program,
			      struct profile *profile, i32 pid)
{
	const struct mapping *mapping;
	struct runtime *found = NULL;

	for (u32 i = 0; !found && (mapping = mappings_at(mappings, i)); i++)
		if (mapping->image == program)
			found = runtime_in(mapping, profile, pid);
	for (u32 i = 0; !found && (mapping = mappings_at(mappings, i)); i++)
		if (may_be_runtime(image_path(mapping->image)))
			found = runtime_in(mapping, profile, pid);
	return found;
}
