//build: APPLET_ANNOTATE APPLET_OPANNOTATE
#include "core/report/annotation.h"

#include <limits.h>

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/sys/file.h"
#include "core/unwind/code.h"

#define MAX_SOURCE_BYTES (256U << 20)

int compare_functions(const struct place_key *a, const struct place_key *b)
{
	if (a->image != b->image)
		return a->image < b->image ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return (a->mangled > b->mangled) - (a->mangled < b->mangled);
}

bool same_function(const struct place_key *a, const struct place_key *b)
{
	return !compare_functions(a, b);
}

/* Stripping removes the symbols that mark Thumb code, and objdump then reads it as ARM. */
void function_find_state(struct disassembly_request *request)
{
	u64 inside = request->start + (MIN((request->end - request->start) / 2, 48) & ~3ULL);
	struct file_stamp stamp;
	struct elf_file *elf;
	struct code code;

	if (elf_open_path(&elf, request->path, &stamp))
		return;
	code_open(&code, NULL, elf, false);
	request->force_thumb = elf->machine == EM_ARM && !elf_section_of_type(elf, SHT_SYMTAB) &&
			       code_looks_like_thumb(&code, (isa_word)inside);
	elf_close(elf);
}

bool function_code(const struct report *report, const struct place_key *place,
		   struct disassembly_request *request)
{
	u32 binary = report->images.at[place->image].key.binary;

	request->path = symbolizer_text(report->symbolizer,
					symbolizer_binary(report->symbolizer, binary).code);
	request->start = place->start;
	request->end = place->start + place->size;
	function_find_state(request);
	return request->path[0] && place->size;
}

static bool open_text(struct lines *lines, const char *path, struct stat *st)
{
	int fd = open_regular(path, 0, st);

	/* The files of /proc claim to be empty, and some never end. */
	if (fd >= 0 && (!st->st_size || st->st_size > MAX_SOURCE_BYTES)) {
		sys_close(fd);
		fd = -EFBIG;
	}
	lines_adopt(lines, fd);
	return fd >= 0;
}

bool source_open_under(struct lines *lines, const char *path, const word_list *dirs)
{
	char candidate[PATH_MAX];
	struct stat st;

	vec_each(dirs, dir)
		for (const char *rest = path; rest && *rest; rest = strchr(rest + 1, '/')) {
			TEXT_FORMAT(candidate, "%s/%s", *dir, rest);
			if (open_text(lines, candidate, &st))
				return true;
		}
	return false;
}

bool source_open(struct lines *lines, const char *path, const word_list *dirs, const char *binary,
		 bool *is_newer)
{
	struct stat source, built;

	*is_newer = false; /* the time of a copy elsewhere would say nothing */
	if (source_open_under(lines, path, dirs))
		return true;
	if (!open_text(lines, path, &source))
		return false;
	*is_newer = !sys_stat(AT_FDCWD, binary, &built, 0) && source.st_mtime > built.st_mtime;
	return true;
}

void out_code(struct out *out, const char *text)
{
	char part[sizeof(((struct lines *)0)->buffer)];

	while (*text) {
		size_t length = strcspn(text, "\t\f");

		text_copy(part, MIN(length + 1, sizeof(part)), text);
		out_name(out, part);
		text += length;
		if (*text && *text++ == '\t')
			out_char(out, '\t');
	}
}
