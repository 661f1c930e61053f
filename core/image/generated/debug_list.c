//build: FEATURE_GDB_JIT
#include "core/image/generated/debug_list.h"

#include "core/base/cursor.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"

#define MOST_FILES 32768
#define DESCRIPTOR_BYTES 56 /* with ART's additions, on 64 bits */
#define ENTRY_BYTES 40
#define KEPT_NS SECOND /* samples of a file that has gone may still be on their way */
#define PARTS 50

struct descriptor {
	u64 first, state;
	bool has_times;
};

static struct cursor read_at(int memory, u64 address, u8 *room, size_t bytes)
{
	long got = sys_pread(memory, room, bytes, address);

	return cursor_over(room, (size_t)MAX(got, 0), HOST_IS_BIG_ENDIAN);
}

/* Returns the next entry's address. */
static u64 read_entry(const struct debug_list *list, int memory, bool has_times,
		      struct listed_key *key)
{
	u8 room[ENTRY_BYTES];
	struct cursor in = read_at(memory, key->entry, room, sizeof(room));
	u64 next = cursor_uint(&in, list->word_bytes);

	cursor_take(&in, list->word_bytes); /* the one before */
	key->address = cursor_uint(&in, list->word_bytes);
	cursor_take(&in, list->word_bytes == sizeof(u32) && !list->packs_words ? sizeof(u32) : 0);
	key->bytes = cursor_u64(&in);
	key->loaded_ns = has_times ? cursor_u64(&in) : 0;
	return next;
}

static bool read_descriptor(const struct debug_list *list, int memory, struct descriptor *found)
{
	u8 room[DESCRIPTOR_BYTES] = { 0 };
	struct cursor in = read_at(memory, list->descriptor, room,
				   sizeof(room) - 2 * (sizeof(u64) - list->word_bytes));
	u32 version = cursor_u32(&in);
	struct listed_key first = { 0 };

	cursor_take(&in, sizeof(u32) + list->word_bytes); /* the last action, and its entry */
	first.entry = found->first = cursor_uint(&in, list->word_bytes);
	found->has_times = !memcmp(in.at, "Android", strlen("Android"));
	read_entry(list, memory, found->has_times, &first);
	found->state =
		hash_bytes(hash_bytes(HASH_START, room,
				      found->has_times ? sizeof(room) : (size_t)(in.at - room)),
			   &first, sizeof(first));
	return version == 1 && !in.failed;
}

static void close_file(struct listed_file *file)
{
	elf_close(file->elf);
	vec_free(&file->dex.methods);
}

static void read_entries(struct debug_list *list, int memory, const struct descriptor *descriptor)
{
	vec_each(&list->files, file)
		file->is_seen = false;
	for (u64 next = descriptor->first; next && list->files.len < MOST_FILES;) {
		struct listed_key key = { next };
		u32 row;

		next = read_entry(list, memory, descriptor->has_times, &key);
		row = table_intern(&list->files, &key);
		if (row == NONE || list->files.at[row].is_seen)
			break;
		list->files.at[row].is_seen = true;
		/* Another file may have come to lie just where it was. */
		if (list->files.at[row].gone_ns) {
			close_file(&list->files.at[row]);
			list->files.at[row] = (struct listed_file){ key, .is_seen = true };
		}
	}
}

static void retire_missing(struct debug_list *list)
{
	u64 now = sys_now();

	for (u32 row = list->files.len; row--;) {
		struct listed_file *file = &list->files.at[row];

		if (!file->is_seen && !file->gone_ns)
			file->gone_ns = now;
		if (file->gone_ns && now > file->gone_ns + KEPT_NS) {
			close_file(file);
			table_remove(&list->files, row);
		}
	}
}

bool debug_list_update(struct debug_list *list, int memory)
{
	struct descriptor before, after;

	if (!list->descriptor || !read_descriptor(list, memory, &before) ||
	    before.state == list->last_state || !ration_begin(&list->ration, false))
		return false;
	read_entries(list, memory, &before);
	/* A reading that a change has crossed may have missed some. */
	if (read_descriptor(list, memory, &after) && after.state == before.state) {
		list->last_state = before.state;
		retire_missing(list);
	}
	ration_end(&list->ration, PARTS);
	return true;
}

void debug_list_free(struct debug_list *list)
{
	vec_each(&list->files, file)
		close_file(file);
	table_free(&list->files);
}
