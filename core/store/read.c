#include "core/store/read.h"

#include "core/base/file.h"
#include "core/store/decode.h"
#include "core/store/foreign.h"
#include "core/store/guard.h"
#include "core/store/store.h"
#include "core/sys/clock.h"

#define ENOUGH_IN_ALL_RUNS 100 /* samples, so that a short run among others is no fault */

static int refuse_size(const char *name, struct err *err)
{
	return err_set(err,
		       "%s is past a limit of profiles (1 GiB, %u frames, %u events); make a "
		       "shorter recording",
		       name, MAX_STACK_DEPTH, MAX_EVENTS);
}

/* Returns 1 for a sound header, 0 for a cut or damaged one, or -1. */
static int read_header(int fd, const char *name, struct err *err)
{
	u8 start[HEADER_BYTES] = { 0 };
	long count = file_read_all(fd, start, sizeof(start));
	u8 version = start[MAGIC_BYTES];

	if (count < 0)
		return err_sys(err, (int)count, "read %s", name);
	if (memcmp(start, FILE_MAGIC, MIN((size_t)count, MAGIC_BYTES)) != 0) {
		const char *kind = ENABLED(FEATURE_FOREIGN_FILES) ? foreign_kind(fd, start) : NULL;

		return err_set(err, "%s %s", name,
			       kind ? kind : "is not an opbox profile; give one that record wrote");
	}
	if (!version || version + start[MAGIC_BYTES + 1] != UINT8_MAX)
		return 0;
	if (version > FILE_VERSION)
		return err_set(err, "%s has the newer format %u; use a newer opbox", name, version);
	return 1;
}

int chunk_read(int fd, byte_buffer *chunk, struct file_point *at)
{
	u8 head[CHUNK_HEAD_BYTES];
	struct cursor in = cursor_over(head, sizeof(head), false);
	long got = file_read_all(fd, head, sizeof(head));
	u32 rest;

	if (got < CHUNK_HEAD_BYTES)
		return got < 0 ? (int)got : got ? CHUNK_CUT : FILE_ENDS;
	rest = (cursor_u32(&in) >> 8) + CHUNK_CRC_BYTES;
	if (rest > MAX_CHUNK_BYTES + CHUNK_CRC_BYTES)
		return CHUNK_BAD;
	chunk->len = 0;
	if (!buffer_append(chunk, head, sizeof(head)) || !vec_reserve(chunk, rest))
		return -ENOMEM;
	got = file_read_all(fd, chunk->at + chunk->len, rest);
	if (got < (long)rest)
		return got < 0 ? (int)got : CHUNK_CUT;
	chunk->len += rest - CHUNK_CRC_BYTES;
	in = cursor_over(chunk->at + chunk->len, CHUNK_CRC_BYTES, false);
	at->crc = layout_crc(at->crc, chunk->at, chunk->len);
	at->offset += chunk->len + CHUNK_CRC_BYTES;
	if (at->offset > MAX_PROFILE_BYTES)
		return -E2BIG;
	return cursor_u32(&in) == at->crc ? CHUNK_READ : CHUNK_BAD;
}

static int read_chunks(struct decoder *decoder, int fd, struct scan *scan)
{
	struct file_point at = { .offset = HEADER_BYTES };
	byte_buffer chunk = { 0 };
	int rc;

	for (scan->good = at; (rc = chunk_read(fd, &chunk, &at)) == CHUNK_READ;) {
		if (!scan->ended && chunk.at[0] == CHUNK_END) {
			scan->ended = true;
			continue;
		}
		rc = scan->ended ? -EINVAL
				 : decode_chunk(decoder, chunk.at[0],
						cursor_over(chunk.at + CHUNK_HEAD_BYTES,
							    chunk.len - CHUNK_HEAD_BYTES, false));
		if (rc)
			break;
		scan->good = at;
	}
	vec_free(&chunk);
	return rc == -EINVAL ? CHUNK_BAD : rc;
}

static void judge(const struct decoder *decoder, struct scan *scan, enum outcome outcome, u32 size)
{
	struct profile *profile = decoder->profile;
	u64 missing = decoder->stated_samples - MIN(decoder->stated_samples, profile->samples);
	bool under_way = scan->live && outcome != CHUNK_BAD;
	/* Counts are in no random order, so a part of them is a skewed profile. */
	enum severity harm = missing > decoder->stated_samples / 10 || scan->good.offset < size / 2
				     ? SEVERITY_ERROR
				     : SEVERITY_WARNING;

	scan->damaged = outcome != FILE_ENDS && !under_way;
	if (scan->damaged)
		finding_add(&profile->findings, FINDING_FILE_DAMAGED, harm,
			    "Copy or record it again.", "The file is cut or damaged after byte %u.",
			    scan->good.offset);
	if (decoder->unclean_runs || (!scan->ended && !under_way))
		finding_add(&profile->findings, FINDING_UNCLEAN_STOP,
			    under_way ? SEVERITY_WARNING : harm,
			    "End recordings with 'opbox stop' or Ctrl-C.",
			    "The end is missing: the collector was killed, or the file cut.");
	if (!under_way)
		profile->run.lost += missing;
	if (decoder->runs > 1 && profile->samples >= ENOUGH_IN_ALL_RUNS)
		finding_clear(&profile->findings, FINDING_FEW_SAMPLES);
}

int store_scan(struct profile *profile, int fd, const char *name, struct scan *scan,
	       struct err *err)
{
	struct decoder decoder = { .profile = profile,
				   .summary_only = scan->summary_only,
				   .with_records = scan->with_records };
	struct stat st;
	int rc = sys_fstat(fd, &st), outcome;

	if (rc < 0)
		return err_sys(err, rc, "read %s", name);
	if ((u64)st.st_size > MAX_PROFILE_BYTES)
		return refuse_size(name, err);
	rc = read_header(fd, name, err);
	if (rc < 0)
		return rc;
	outcome = rc ? read_chunks(&decoder, fd, scan) : CHUNK_BAD;
	rc = outcome < 0 ? outcome : decode_close_run(&decoder);
	if (ENABLED(TIMELINE) && !rc)
		decode_finish_times(&decoder);
	decoder_free(&decoder);
	if (rc)
		return rc == -E2BIG ? refuse_size(name, err) : err_sys(err, rc, "read %s", name);
	if (!decoder.has_state)
		return err_set(err, "%s is empty, cut or damaged; copy or record it again", name);
	if (scan->summary_only)
		profile->samples = decoder.stated_samples;
	judge(&decoder, scan, (enum outcome)outcome, (u32)st.st_size);
	return 0;
}

/* A collector puts a new file in place now and then, and only then unlocks the old one. */
static int open_latest(int dir, const char *path, int flags, bool *live)
{
	for (u32 tries = 50;; tries--) {
		int fd = sys_open(dir, path, O_RDONLY | flags, 0);
		struct stat st;

		*live = fd >= 0 && lock_holder(fd, 0) > 0;
		if (fd == -ENOENT && tries && store_is_due(dir, path))
			sys_sleep(10 * MILLISECOND);
		else if (fd >= 0 && tries && !*live && !sys_fstat(fd, &st) && !st.st_nlink)
			sys_close(fd);
		else
			return fd;
	}
}

static int read_path(struct profile *profile, int dir, const char *path, struct scan *scan,
		     struct err *err)
{
	/* A summary is of a file that nobody named, which must not lead elsewhere or block. */
	int fd = open_latest(dir, path, scan->summary_only ? O_NOFOLLOW | O_NONBLOCK : 0,
			     &scan->live);
	int rc = fd < 0 ? err_sys(err, fd, "read %s", path)
			: store_scan(profile, fd, path, scan, err);

	sys_close(fd);
	return rc;
}

static int read_named(struct profile *profile, const char *path, struct scan *scan, struct err *err)
{
	if (!strcmp(path, "-"))
		return store_scan(profile, STDIN_FILENO, "standard input", scan, err);
	return read_path(profile, AT_FDCWD, path, scan, err);
}

int store_read(struct profile *profile, const char *path, struct err *err)
{
	return read_named(profile, path, &(struct scan){ 0 }, err);
}

int store_read_timed(struct profile *profile, const char *path, struct err *err)
{
	return read_named(profile, path, &(struct scan){ .with_records = true }, err);
}

int store_read_summary(struct profile *profile, int dir, const char *name, struct err *err)
{
	return read_path(profile, dir, name, &(struct scan){ .summary_only = true }, err);
}
