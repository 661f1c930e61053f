#pragma once

/*
 * An ELF file that may be hostile, or change while it is open. libelf decodes its tables; all bytes
 * come through bounded reads, never a mapping. An "offset" counts from the ELF header, also inside
 * an APK, and an "address" is as the file was linked.
 */

#include <libelf.h>

#include "core/base/vec.h"

#define MAX_BUILD_ID_BYTES 32
#define BUILD_ID_TEXT_BYTES (2 * MAX_BUILD_ID_BYTES + 1)

struct elf_segment {
	u32 type, flags;            /* PT_ and PF_ */
	u64 offset, address, bytes; /* only the bytes that the file holds */
	u32 memory_bytes, alignment;
};

struct elf_section {
	u32 name, type, link, flags; /* SHT_ and SHF_ */
	u64 offset, address, bytes;
};

/* Something derived from a file, such as an index, that lives as long as the file is open. */
struct elf_cache {
	void (*release)(struct elf_cache *cache);
	size_t bytes; /* keep it true: it counts against the collector's memory */
};

enum { ELF_CACHE_UNWIND, ELF_CACHE_LINES, ELF_CACHE_GO, ELF_CACHES };

struct elf_file {
	int fd;            /* or -1, and then... */
	u8 *memory;        /* ...these are its bytes */
	u64 base, bytes;   /* where it lies in the descriptor's file */
	u64 entry;         /* with its Thumb bit */
	u32 flags;         /* e_flags */
	u16 machine, type; /* EM_ and ET_ */
	bool is_64, big_endian;
	bool lacks_code; /* a debug file that stands in for its binary */
	VEC(struct elf_segment) segments;
	VEC(struct elf_section) sections; /* none after sstrip */
	byte_buffer section_names;
	struct elf_file *debug; /* its separate debug file, once someone has found it */
	struct elf_cache *caches[ELF_CACHES];
	struct elf_blocks *blocks;          /* between elf_cache_reads and elf_forget_reads */
	char build_id[BUILD_ID_TEXT_BYTES]; /* in hex, or "" */
};

/*
 * Both take over the descriptor or the block from sys_alloc, also when they fail. They return 0,
 * -ENOEXEC for what is no ELF file, or another -errno.
 */
int elf_open(struct elf_file **elf, int fd, u64 base, u64 bytes);
int elf_open_memory(struct elf_file **elf, u8 *memory, size_t bytes);
void elf_close(struct elf_file *elf); /* takes NULL */
size_t elf_memory_bytes(const struct elf_file *elf);

/* Each returns how many bytes it read, which is fewer at the end of the file or segment. */
size_t elf_read(const struct elf_file *elf, u64 offset, void *to, size_t bytes);
size_t elf_read_address(const struct elf_file *elf, u64 address, void *to, size_t bytes);
/* Reads up to `count` records of `each` bytes, decodes them, and returns how many there were. */
u32 elf_read_records(const struct elf_file *elf, u64 offset, Elf_Type type, void *to, size_t each,
		     u32 count);
/* Replaces the buffer's content with these bytes; false unless all came and are at most `limit`. */
bool elf_load(const struct elf_file *elf, u64 offset, u64 bytes, size_t limit, byte_buffer *to);

/* For a run of searches that each read a few bytes at a time. These need FEATURE_READ_CACHE. */
void elf_cache_reads(struct elf_file *elf);
void elf_forget_reads(struct elf_file *elf);
bool elf_read_cached(const struct elf_file *elf, u64 offset, void *to, size_t bytes);

bool elf_offset_to_address(const struct elf_file *elf, u64 offset, u64 *address);
const struct elf_segment *elf_segment_at(const struct elf_file *elf, u64 address); /* a PT_LOAD */
const struct elf_segment *elf_segment_of_type(const struct elf_file *elf, u32 type);
const char *elf_section_name(const struct elf_file *elf, const struct elf_section *section);
/* NULL also for a section whose bytes the file does not hold. */
const struct elf_section *elf_section_named(const struct elf_file *elf, const char *name);
const struct elf_section *elf_section_of_type(const struct elf_file *elf, u32 type);
/* As elf_load, but it inflates an SHF_COMPRESSED section. Needs FEATURE_ZLIB for that. */
bool elf_load_section(const struct elf_file *elf, const struct elf_section *section, size_t limit,
		      byte_buffer *to);

/* Tells apart files with no build id by their code, which stripping does not change. */
void elf_fingerprint(const struct elf_file *elf, char text[BUILD_ID_TEXT_BYTES]);
/* Whether `text` is its build id, perhaps cut to 20 bytes or padded with zeros, as perf does. */
bool elf_has_build_id(const struct elf_file *elf, const char *text);
void build_id_format(char text[BUILD_ID_TEXT_BYTES], const u8 *id, size_t bytes);

#define HASH_START 0xcbf29ce484222325ULL
u64 hash_bytes(u64 hash, const void *bytes, size_t count); /* FNV-1a */
