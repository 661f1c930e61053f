#pragma once

/* Opening the files that hold code. Their paths come from other programs, and are not trusted. */

#include <sys/stat.h>

#include "core/image/elf.h"

#define APK_MARK "!/" /* app.apk!/lib/x.so names a library inside an archive */

/* What says, with no build id, that a file is the one seen before. */
struct file_stamp {
	u64 inode, size, modified_ns;
};

struct file_stamp stamp_of(const struct stat *st);
/* Opens only a regular file: a FIFO would block, and opening a device can set it going. */
int open_regular(const char *path, int flags, struct stat *st);
/* Opens an ELF file, or one inside an APK, which then gives the stamp. */
int elf_open_path(struct elf_file **elf, const char *path, struct file_stamp *stamp);

int open_process_memory(i32 pid);                                /* 0 is this process */
bool read_process(i32 pid, u64 address, void *to, size_t bytes); /* false unless all came */
/* A copy of the ELF file that lies at an address there, or NULL. */
struct elf_file *elf_open_from_process(i32 pid, u64 address, size_t bytes);

struct apk_member {
	u64 offset, bytes;
	char name[256];
};

/* Finds the uncompressed member that is called `name`, or else the one that holds `offset`. */
bool apk_find(int fd, u64 file_bytes, const char *name, u64 offset, struct apk_member *member);

/*
 * Sets elf->debug, if a debug file for the file at `path` is found by build id or debug link under
 * `root` ("" for this machine's), and then copies its path to `found`, which holds PATH_MAX bytes.
 * One without a build id is read whole for its checksum, unless it has over `max_read` bytes.
 */
#define ANY_DEBUG_FILE (1U << 30)
bool elf_find_debug(struct elf_file *elf, const char *root, const char *path, u32 max_read,
		    char *found);
/* Where GDB keeps the debug file with a build id; `path` holds PATH_MAX bytes. */
void debug_path_of_build_id(char *path, const char *root, const char *id);
/* Makes a debug file stand in for its binary, by working out where that had its segments. */
void elf_restore_offsets(struct elf_file *debug);
