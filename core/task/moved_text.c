//kconfig: config FEATURE_MOVED_TEXT
//kconfig:	bool "Name code that a program has moved to huge pages"
//kconfig:	default SET_DEFAULT
#include "core/task/moved_text.h"

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/task/proc.h"

#define COMPARED_BYTES 1024

static bool holds_file(const struct elf_file *elf, u64 offset, const u8 *memory)
{
	u8 bytes[COMPARED_BYTES];
	size_t got = elf ? elf_read(elf, offset, bytes, sizeof(bytes)) : 0;

	return got && !memcmp(bytes, memory, got);
}

/* Once the process has gone, a library may have been unloaded instead. A program never is. */
bool moved_text_matches(const struct mapping *file, const struct mapping_record *anonymous,
			bool is_program)
{
	u8 memory[COMPARED_BYTES];

	if (!read_process(anonymous->pid, anonymous->start, memory, sizeof(memory)))
		return is_program;
	return holds_file(image_elf(file->image, anonymous->pid), anonymous->start + file->bias,
			  memory);
}

static bool find_code_offset(const struct elf_file *elf, u64 *offset)
{
	vec_each(&elf->segments, segment)
		if (segment->type == PT_LOAD && segment->flags & PF_X) {
			*offset = segment->offset;
			return true;
		}
	return false;
}

void moved_text_restore(struct mapping_record *anonymous, const char *program)
{
	u8 memory[COMPARED_BYTES];
	struct file_stamp stamp;
	struct proc_stat stat;
	struct elf_file *elf;
	char path[32];
	bool is_copy;
	u64 offset;

	TEXT_FORMAT(path, "/proc/%d/exe", anonymous->pid);
	if (proc_read_stat(anonymous->pid, 0, &stat) ||
	    anonymous->start >= stat.field[STAT_CODE_END] ||
	    anonymous->start + anonymous->length <= stat.field[STAT_CODE_START] ||
	    elf_open_path(&elf, path, &stamp))
		return;
	is_copy = find_code_offset(elf, &offset);
	if (is_copy) {
		offset += anonymous->start - stat.field[STAT_CODE_START];
		is_copy = read_process(anonymous->pid, anonymous->start, memory, sizeof(memory)) &&
			  holds_file(elf, offset, memory);
	}
	elf_close(elf);
	if (is_copy) {
		anonymous->path = program;
		anonymous->file_offset = offset;
		anonymous->inode = stamp.inode;
	}
}
