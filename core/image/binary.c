/* Finding, at report time, the very file that a profile's image was. */
#include <limits.h>

#include "core/base/text.h"
#include "core/image/debuginfod.h"
#include "core/image/files.h"
#include "core/image/identity.h"
#include "core/image/symbolizer_private.h"
#include "core/sys/process.h"

struct search {
	struct symbolizer *symbolizer;
	struct binary *binary;
	struct elf_file *code, *debug;
	bool saw_another; /* a different file has its path */
	char identity[BUILD_ID_TEXT_BYTES];
	char image_path[PATH_MAX];
	char path[PATH_MAX];
};

/* A copy under --symfs has lost its time, and may be the same code before it was stripped. */
static bool is_same(const struct search *search, const struct elf_file *elf,
		    const struct file_stamp *stamp, bool is_copy)
{
	const struct image_key *key = &search->binary->key;
	enum identity_kind kind = search->binary->identity_kind;
	bool same_stamp = stamp->size == key->size && stamp->modified_ns == key->modified_ns;
	char hash[BUILD_ID_TEXT_BYTES];

	if (kind == IDENTITY_UNREADABLE)
		return false;
	if (kind == IDENTITY_CODE_HASH ||
	    (ENABLED(FEATURE_DEBUG_FILES) && kind == IDENTITY_SAMPLED_HASH)) {
		if (!is_copy && !same_stamp)
			return false;
		elf_hash_as(elf, kind, hash);
		return !strcmp(hash, search->identity);
	}
	if (kind == IDENTITY_BUILD_ID && search->identity[0])
		return elf_has_build_id(elf, search->identity);
	if (key->size)
		return is_copy ? stamp->size == key->size : same_stamp;
	return is_copy || (ENABLED(APPLET_IMPORT) && search->symbolizer->ended_here_ns &&
			   stamp->modified_ns <= search->symbolizer->ended_here_ns);
}

static bool holds_code(const struct elf_file *elf)
{
	vec_each(&elf->sections, section)
		if (section->flags & SHF_EXECINSTR)
			return section->type != SHT_NOBITS;
	return true;
}

static u32 richness(const struct elf_file *elf)
{
	if (!elf)
		return 0;
	return 1U + (elf_section_of_type(elf, SHT_SYMTAB) != NULL) +
	       (ENABLED(FEATURE_DEBUG_FILES) &&
		(elf_section_named(elf, ".debug_line") || elf_section_named(elf, ".zdebug_line")));
}

static void consider(struct search *search, const char *path, bool is_copy)
{
	struct binary *binary = search->binary;
	struct binary_paths *paths = &binary->paths;
	struct elf_file *elf, **best;
	struct file_stamp stamp;
	int rc = elf_open_path(&elf, path, &stamp);

	if (rc == -ENOMEM)
		search->symbolizer->out_of_memory = true;
	if (!elf) {
		search->saw_another |= rc == -ENOEXEC && !is_copy && search->identity[0];
		return;
	}
	best = holds_code(elf) ? &search->code : &search->debug;
	if (!is_same(search, elf, &stamp, is_copy)) {
		binary->refused_a_copy |= is_copy;
		search->saw_another |=
			!is_copy && (search->identity[0] || binary->key.size ||
				     binary->identity_kind == IDENTITY_UNREADABLE ||
				     (ENABLED(APPLET_IMPORT) && search->symbolizer->ended_here_ns));
		elf_close(elf);
		return;
	}
	/* An import does not say how the copy that ran was laid out, but this is that copy. */
	if (!is_copy && !binary->knows_shift) {
		binary->code_shift = elf_code_shift(elf);
		binary->knows_shift = true;
	}
	if (richness(elf) > richness(*best)) {
		*(best == &search->code ? &paths->code : &paths->debug) =
			symbolizer_intern(search->symbolizer, path);
		elf_close(*best);
		*best = elf;
		return;
	}
	elf_close(elf);
}

static void search_symfs(struct search *search, const word_list *symfs)
{
	vec_each(symfs, dir) {
		TEXT_FORMAT(search->path, "%s/%s", *dir, search->image_path);
		consider(search, search->path, true);
		TEXT_FORMAT(search->path, "%s/%s", *dir, path_base(search->image_path));
		consider(search, search->path, true);
	}
}

static void search_symfs_trees(struct search *search)
{
	struct symbolizer *symbolizer = search->symbolizer;

	if (!search->identity[0] || richness(search->code) > 2)
		return;
	symfs_walk(symbolizer);
	vec_each(&symbolizer->symfs_files, file) {
		const char *listed =
			symbolizer_text(symbolizer, symfs_identity(symbolizer, file,
								   search->binary->identity_kind));

		/* consider() has the last word, as perf pads build ids. */
		if (listed[0] && (text_after(search->identity, listed) ||
				  text_after(listed, search->identity))) {
			TEXT_COPY(search->path, symbolizer_text(symbolizer, file->path));
			consider(search, search->path, true);
		}
	}
}

static void attach_debug(struct search *search, const word_list *symfs)
{
	struct binary_paths *paths = &search->binary->paths;
	bool found = false;
	char code_path[PATH_MAX];

	if (!search->code || search->debug || richness(search->code) > 2)
		return;
	vec_each(symfs, dir)
		found = found || elf_find_debug(search->code, *dir, search->image_path,
						ANY_DEBUG_FILE, search->path);
	TEXT_COPY(code_path, symbolizer_text(search->symbolizer, paths->code));
	if (found || elf_find_debug(search->code, "", code_path, ANY_DEBUG_FILE, search->path))
		paths->debug = symbolizer_intern(search->symbolizer, search->path);
}

/* Downloads only what is lacking: names, or lines once they are asked for. */
static void ask_debuginfod(struct search *search)
{
	u32 enough = search->binary->wants_lines ? 3 : 2;
	char id[BUILD_ID_TEXT_BYTES];

	TEXT_COPY(id, search->code ? search->code->build_id : search->identity);
	if (search->binary->identity_kind != IDENTITY_BUILD_ID ||
	    richness(search->code) >= enough || richness(search->debug) >= enough ||
	    (search->code && richness(search->code->debug) >= enough))
		return;
	if (debuginfod_find("debuginfo", id, search->path))
		consider(search, search->path, true);
	if (!search->code && debuginfod_find("executable", id, search->path))
		consider(search, search->path, true);
}

struct elf_file *binary_open(struct symbolizer *symbolizer, struct binary *binary)
{
	struct search search = { .symbolizer = symbolizer, .binary = binary };

	TEXT_COPY(search.identity, symbolizer_text(symbolizer, binary->key.identity));
	TEXT_COPY(search.image_path, symbolizer_text(symbolizer, binary->key.path));
	binary->paths = (struct binary_paths){ 0 };
	search_symfs(&search, symbolizer->symfs);
	if (ENABLED(FEATURE_DEBUG_FILES))
		search_symfs_trees(&search);
	consider(&search, search.image_path, false);
	if (ENABLED(FEATURE_DEBUG_FILES))
		attach_debug(&search, symbolizer->symfs);
	if (ENABLED(FEATURE_DEBUGINFOD) && symbolizer->may_download)
		ask_debuginfod(&search);
	if (search.code && search.debug) {
		elf_close(search.code->debug);
		search.code->debug = search.debug;
	} else if (ENABLED(FEATURE_DEBUG_FILES) && search.debug) {
		elf_restore_offsets(search.debug);
		search.code = search.debug;
	} else {
		elf_close(search.debug);
	}
	binary->has_symbols = richness(search.code) > 1 || (search.code && search.code->debug);
	binary->state = search.code                                     ? BINARY_FOUND
			: search.saw_another && !symbolizer->is_foreign ? BINARY_CHANGED
									: BINARY_MISSING;
	return search.code;
}

struct elf_file *symbolizer_open(struct symbolizer *symbolizer, const char *path,
				 const char *identity, u64 ended_here_ns)
{
	struct binary binary = { .key = { .path = symbolizer_intern(symbolizer, path),
					  .identity = symbolizer_intern(symbolizer, identity) } };

	symbolizer->ended_here_ns = ended_here_ns;
	return binary_open(symbolizer, &binary);
}

bool is_this_machine(const struct profile_run *run)
{
	struct utsname machine;

	return !sys_uname(&machine) && !strcmp(machine.nodename, run->host) &&
	       !strcmp(machine.release, run->kernel);
}
