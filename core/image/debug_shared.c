//build: FEATURE_LINES
/* dwz moves what debug files have in common to one more file, which each names with an id. */
#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/debug_parts.h"
#include "core/image/debuginfod.h"
#include "core/image/files.h"

struct wanted {
	struct shared_link link;
	struct debug_sections *sections;
};

bool shared_link_read(const struct elf_file *file, struct shared_link *link)
{
	const struct elf_section *gnu = elf_section_named(file, ".gnu_debugaltlink");
	byte_buffer content = { 0 };
	bool is_read = false;

	if (gnu)
		elf_load_section(file, gnu, sizeof(*link), &content);
	else
		debug_load_named(file, "sup", &content);
	if (content.len) {
		struct cursor in = cursor_over(content.at, content.len, file->big_endian);
		const u8 *id;
		u64 id_bytes;

		cursor_take(&in, gnu ? 0 : 2); /* the version */
		link->is_target = !gnu && cursor_uint(&in, 1);
		TEXT_COPY(link->path, cursor_text(&in));
		id_bytes = gnu ? cursor_left(&in) : cursor_uleb(&in);
		id = cursor_take(&in, id_bytes);
		is_read = !in.failed && id_bytes;
		if (is_read)
			build_id_format(link->id, id, (size_t)id_bytes);
	}
	vec_free(&content);
	return is_read;
}

static bool accept_shared(void *user, const struct elf_file *file)
{
	const struct wanted *wanted = user;
	struct shared_link own;

	if (!elf_has_build_id(file, wanted->link.id) &&
	    !(shared_link_read(file, &own) && own.is_target && !strcmp(own.id, wanted->link.id)))
		return false;
	debug_sections_load(wanted->sections, file, false);
	return true;
}

static bool search_by_id(const struct debug_owner *owner, struct wanted *wanted)
{
	struct symbolizer *symbolizer = owner->symbolizer;
	const char *id = wanted->link.id;
	char path[PATH_MAX];

	if (!ENABLED(FEATURE_DEBUG_FILES))
		return false;
	debug_path_of_build_id(path, "", id);
	if (debug_search(owner, path, accept_shared, wanted))
		return true;
	symfs_walk(symbolizer);
	vec_each(&symbolizer->symfs_files, file)
		if (!strcmp(symbolizer_text(symbolizer, file->identities[IDENTITY_BUILD_ID]), id) &&
		    debug_search(owner, symbolizer_text(symbolizer, file->path), accept_shared,
				 wanted))
			return true;
	return ENABLED(FEATURE_DEBUGINFOD) && debuginfod_find("debuginfo", id, path) &&
	       debug_search(owner, path, accept_shared, wanted);
}

bool debug_load_shared(const struct debug_owner *owner, const struct elf_file *file,
		       struct debug_sections *to)
{
	struct wanted wanted = { .sections = to };

	return shared_link_read(file, &wanted.link) && !wanted.link.is_target &&
	       (debug_search(owner, wanted.link.path, accept_shared, &wanted) ||
		search_by_id(owner, &wanted));
}
