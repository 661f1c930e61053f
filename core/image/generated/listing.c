//build: FEATURE_JIT
#include "core/image/generated/listing.h"

#include "core/sys/clock.h"
#include "core/sys/file.h"

#define FILE_TIME_LAG (10 * MILLISECOND) /* files are dated by the last tick */
#define CHECKED_BYTES 256

void listing_start(struct listing *listing, i32 pid, u64 started_ns)
{
	*listing = (struct listing){ .owner = code_owner_guess(pid, started_ns),
				     .next = perf_map_next,
				     .fd = -1 };
}

static u64 checksum(const struct listing *listing)
{
	u8 ends[2][CHECKED_BYTES] = { 0 };
	size_t bytes = (size_t)MIN(listing->position, CHECKED_BYTES);

	sys_pread(listing->fd, ends[0], bytes, 0);
	sys_pread(listing->fd, ends[1], bytes, listing->position - bytes);
	return hash_bytes(HASH_START, ends, sizeof(ends));
}

/* The pieces stay: they hold until a new entry takes their addresses. */
static void start_over(struct listing *listing, u64 first)
{
	listing->first = listing->position = first;
	listing->checksum = checksum(listing);
	listing->overflow = (struct code_span){ 0 };
	listing->restarts++;
}

static void adopt(struct listing *listing, int fd, u64 first, const struct stat *st)
{
	sys_close(listing->fd);
	listing->fd = fd;
	listing->stamp = (struct file_stamp){ .inode = st->st_ino };
	start_over(listing, first);
}

void listing_use_dump(struct listing *listing, const char *path, u64 inode)
{
	struct stat st;
	int fd = code_owner_open(&listing->owner, path, &st);

	if (fd < 0 || (inode && (u32)inode != (u32)st.st_ino) ||
	    (listing->fd >= 0 && listing->stamp.inode == st.st_ino)) {
		sys_close(fd);
		return;
	}
	adopt(listing, fd, 0, &st);
	if (ENABLED(FEATURE_JITDUMP))
		listing->next = jitdump_next;
}

/* A map can appear at any time, and be deleted and written anew. */
static void seek_map(struct listing *listing)
{
	struct stat st;
	int fd = code_owner_open_map(&listing->owner, &st);

	if (fd < 0 || (listing->fd >= 0 && listing->stamp.inode == st.st_ino))
		sys_close(fd);
	else
		adopt(listing, fd, code_map_is_stale(&listing->owner, &st) ? (u64)st.st_size : 0,
		      &st);
}

/* When the file was last written, by the monotonic clock; 0 if its time cannot be believed. */
static u64 time_of_writing(const struct listing *listing, u64 now)
{
	u64 age = sys_clock(CLOCK_REALTIME) - listing->stamp.modified_ns;

	return listing->stamp.modified_ns % MILLISECOND &&
			       age < now - listing->read_ns + FILE_TIME_LAG
		       ? now - MIN(age, now)
		       : 0;
}

/* An entry with no time was written since the last look, and by the time that the file bears. */
static void read_entries(struct listing *listing, struct code_reader *reader, u64 now)
{
	u64 written_ns = time_of_writing(listing, now);
	u64 latest_ns = written_ns ? MIN(written_ns + FILE_TIME_LAG, now) : now;
	struct pieces *pieces = &listing->pieces;
	struct code_entry entry = { 0 };
	bool fits = true, is_timed = false;

	while (listing->next(reader, &entry)) {
		/* Some writers give a time on another clock, such as the CPU's cycle counter. */
		is_timed = entry.loaded_ns && entry.loaded_ns <= now;
		if (is_timed) {
			listing->lags |= entry.loaded_ns + SECOND / 10 < listing->read_ns;
			listing->newest_ns = entry.loaded_ns;
		}
		fits = fits &&
		       pieces_add(pieces, &entry, is_timed ? entry.loaded_ns : listing->read_ns,
				  is_timed ? entry.loaded_ns : latest_ns);
	}
	if (pieces->fresh.len == 1 && !is_timed)
		pieces->fresh.at->earliest_ns = MAX(listing->read_ns, written_ns);
	if (fits && pieces_settle(pieces))
		return;
	pieces_free(pieces);
	listing->overflow = (struct code_span){ listing->read_ns, latest_ns, listing->position,
						reader->offset };
}

static void read_news(struct listing *listing, struct file_stamp stamp)
{
	struct code_reader reader;

	if (stamp.size < listing->position || listing->checksum != checksum(listing))
		start_over(listing, 0);
	listing->stamp = stamp;
	code_reader_start(&reader, listing->fd, listing->position, stamp.size);
	read_entries(listing, &reader, sys_now());
	listing->position = reader.offset;
	listing->checksum = checksum(listing);
}

void listing_update(struct listing *listing)
{
	u64 looked_ns = sys_now();
	struct stat st;

	if (!listing->read_ns)
		code_owner_read(&listing->owner);
	if (listing->next == perf_map_next)
		seek_map(listing);
	if (listing->fd >= 0 && !sys_fstat(listing->fd, &st)) {
		struct file_stamp stamp = stamp_of(&st);

		if (memcmp(&stamp, &listing->stamp, sizeof(stamp)) != 0)
			read_news(listing, stamp);
		/* A jitdump file that is empty, or ends within a record, is written in blocks. */
		if (listing->next != perf_map_next)
			listing->lags |= !stamp.size || listing->position < stamp.size;
	}
	listing->read_ns = looked_ns;
}

void listing_take_tail(struct listing *listing)
{
	struct code_reader reader;

	code_reader_start(&reader, listing->fd, listing->position, listing->stamp.size);
	reader.takes_tail = true;
	read_entries(listing, &reader, sys_now());
}

void listing_start_reader(const struct listing *listing, struct code_reader *reader)
{
	code_reader_start(reader, listing->fd, listing->first, listing->stamp.size);
	reader->takes_tail = listing->overflow.to_offset > listing->position;
}

void listing_close(struct listing *listing)
{
	sys_close(listing->fd);
	pieces_free(&listing->pieces);
}
