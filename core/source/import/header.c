//build: APPLET_IMPORT

/* The start of a perf.data file, and the sections that it points to. */

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/source/import/private.h"
#include "core/sys/file.h"

#define MAGIC_BYTES 8
#define STREAM_HEADER_BYTES 16
#define FILE_HEADER_BYTES 104
#define FEATURES 256
#define SECTION_BYTES 16

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST,
	FEATURE_RELEASE,
	FEATURE_ARCH = 6,
	FEATURE_CPU = 8,
	FEATURE_COMMAND_LINE = 11,
	FEATURE_EVENT_NAMES,
	FEATURE_COUNTS = 19,
	FEATURE_DIRECTORY = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_WALL_CLOCK = 29,
	FEATURE_SIMPLEPERF_FILES = 128,
	FEATURE_SIMPLEPERF_FACTS,
	FEATURE_SIMPLEPERF_FILES_2 = 132,
};

int data_refuse(struct perf_data *data, const char *what, const char *advice)
{
	return err_set(data->err, "%.300s %s; %s", data->name, what, advice);
}

int data_refuse_compression(struct perf_data *data)
{
	return data_refuse(data, "uses zstd compression, which opbox cannot read",
			   "record without -z, or unpack it with: perf inject -i FILE -o NEW");
}

static int refuse_directory(struct perf_data *data)
{
	return data_refuse(data, "is in the directory form of perf record --threads or --kcore",
			   "record without that option");
}

int data_read_section(struct perf_data *data, struct section section, byte_buffer *bytes)
{
	long rc;

	bytes->len = 0;
	if (!vec_reserve(bytes, 1))
		return err_memory(data->err);
	if (section.offset > data->file_bytes ||
	    section.bytes > data->file_bytes - section.offset) {
		data->cut_short = true;
		return 0;
	}
	if (section.bytes > MAX_SECTION_BYTES)
		return data_refuse(data, "has a section of over 256 MiB", "record it again");
	if (!vec_reserve(bytes, (size_t)section.bytes))
		return err_memory(data->err);
	rc = sys_seek(data->fd, section.offset);
	if (!rc)
		rc = file_read_all(data->fd, bytes->at, (size_t)section.bytes);
	if (rc < 0)
		return err_sys(data->err, (int)rc, "read %s", data->name);
	bytes->len = (u32)rc;
	return 0;
}

static struct section take_section(struct cursor *cursor)
{
	struct section section = { .offset = cursor_u64(cursor) };

	section.bytes = cursor_u64(cursor);
	return section;
}

static void append_string(struct cursor *cursor, char *text, size_t size)
{
	u32 bytes = cursor_u32(cursor);
	const u8 *string = cursor_take(cursor, bytes);

	if (string)
		text_append(text, size, "%s%.*s", *text ? " " : "", (int)MIN(bytes, size), string);
}

#define APPEND_STRING(cursor, array) append_string(cursor, array, sizeof(array))

/* For the features whose mere presence rules a file out. */
static int check_feature(struct perf_data *data, u64 feature)
{
	if (feature == FEATURE_COMPRESSED)
		return data_refuse_compression(data);
	if (feature == FEATURE_DIRECTORY)
		return refuse_directory(data);
	if (feature == FEATURE_COUNTS)
		return data_refuse(data, "holds the counts of perf stat, and no samples",
				   "make one with perf record");
	return 0;
}

int data_take_feature(struct perf_data *data, u64 feature, struct cursor *cursor)
{
	struct profile_run *run = &data->profile->run;

	switch (feature) {
	case FEATURE_BUILD_IDS:
		while (cursor_left(cursor) && !cursor->failed)
			if (data_take_build_id(data, cursor))
				return -1;
		break;
	case FEATURE_HOST:
		APPEND_STRING(cursor, run->host);
		break;
	case FEATURE_RELEASE:
		APPEND_STRING(cursor, run->kernel);
		break;
	case FEATURE_ARCH:
		APPEND_STRING(cursor, run->isa);
		break;
	case FEATURE_CPU:
		APPEND_STRING(cursor, run->cpu);
		break;
	case FEATURE_COMMAND_LINE:
		for (u32 words = cursor_u32(cursor); words && !cursor->failed; words--)
			APPEND_STRING(cursor, run->settings);
		break;
	case FEATURE_EVENT_NAMES:
		data_name_events(data, cursor);
		break;
	case FEATURE_WALL_CLOCK:
		cursor_take(cursor,
			    2 * sizeof(u32)); /* a version, and which clock samples are by */
		data->wall_ahead_ns = cursor_u64(cursor);
		data->wall_ahead_ns -= cursor_u64(cursor);
		break;
	case FEATURE_SIMPLEPERF_FACTS:
		data_take_simpleperf_facts(data, cursor);
		break;
	default:
		break;
	}
	return check_feature(data, feature);
}

/* The map is an array of longs, whose size only the bit that is always set gives away. */
static bool has_feature(const struct perf_data *data, const u8 *map, unsigned feature)
{
	unsigned swap = !data->big_endian ? 0 : map[7] >> FEATURE_HOST & 1 ? 7 : 3;

	return map[feature / 8 ^ swap] >> feature % 8 & 1;
}

static int read_feature(struct perf_data *data, unsigned feature, u64 entry, byte_buffer *bytes)
{
	struct section section = { entry, SECTION_BYTES };
	struct cursor cursor;

	if (data_read_section(data, section, bytes))
		return -1;
	cursor = cursor_over(bytes->at, bytes->len, data->big_endian);
	section = take_section(&cursor);
	if (feature == FEATURE_SIMPLEPERF_FILES || feature == FEATURE_SIMPLEPERF_FILES_2)
		data->symbols[feature != FEATURE_SIMPLEPERF_FILES] = section;
	data->is_simpleperf |=
		feature >= FEATURE_SIMPLEPERF_FILES && feature <= FEATURE_SIMPLEPERF_FILES_2;
	if ((feature < FEATURE_BUILD_IDS || feature > FEATURE_EVENT_NAMES) &&
	    feature != FEATURE_WALL_CLOCK && feature != FEATURE_SIMPLEPERF_FACTS)
		return check_feature(data, feature);
	if (data_read_section(data, section, bytes))
		return -1;
	cursor = cursor_over(bytes->at, bytes->len, data->big_endian);
	return data_take_feature(data, feature, &cursor);
}

/* An unfinished file has every feature's bit that its perf knew, and none of their sections. */
static int read_features(struct perf_data *data, const u8 *map, byte_buffer *bytes)
{
	u64 entry = data->records.offset + data->records.bytes;

	for (unsigned feature = 0; feature < FEATURES && !data->unfinished; feature++) {
		if (!has_feature(data, map, feature))
			continue;
		if (read_feature(data, feature, entry, bytes))
			return -1;
		entry += SECTION_BYTES;
	}
	return 0;
}

static int read_events(struct perf_data *data, struct section list, u64 entry_bytes,
		       byte_buffer *ids)
{
	byte_buffer bytes = { 0 };
	int rc = data_read_section(data, list, &bytes);
	struct cursor cursor =
		rc ? (struct cursor){ 0 } : cursor_over(bytes.at, bytes.len, data->big_endian);
	u64 budget = data->file_bytes; /* real lists of ids do not overlap */

	while (!rc && cursor_left(&cursor)) {
		struct section section;
		struct cursor each;

		if ((rc = data_add_event(data, &cursor, entry_bytes - SECTION_BYTES)))
			break;
		section = take_section(&cursor);
		section.bytes = MIN(section.bytes, budget);
		budget -= section.bytes;
		if ((rc = data_read_section(data, section, ids)))
			break;
		each = cursor_over(ids->at, ids->len, data->big_endian);
		while (!rc && cursor_left(&each) >= sizeof(u64))
			rc = data_add_id(data, cursor_u64(&each), data->events.len - 1);
	}
	vec_free(&bytes);
	return rc;
}

static int read_file_header(struct perf_data *data, struct cursor *cursor)
{
	u64 entry_bytes = cursor_u64(cursor);
	struct section events = take_section(cursor);
	byte_buffer scratch = { 0 };
	const u8 *features;
	int rc;

	data->records = take_section(cursor);
	take_section(cursor);
	features = cursor_take(cursor, FEATURES / 8);
	data->unfinished = !data->records.bytes;
	rc = read_events(data, events, entry_bytes, &scratch) ||
	     read_features(data, features, &scratch);
	vec_free(&scratch);
	if (rc)
		return -1;
	if (!data->events.len || data->records.offset > data->file_bytes)
		return data_refuse(data, "ends before its first record", "copy or record it again");
	if (data->unfinished)
		data->records.bytes = ~0ULL;
	rc = sys_seek(data->fd, data->records.offset);
	return rc < 0 ? err_sys(data->err, rc, "read %s", data->name) : 0;
}

static int refuse_stranger(struct perf_data *data, const u8 *start, long bytes)
{
	if (!bytes)
		return data_refuse(data, "is empty", "check that perf record ran");
	if (!memcmp(start, "PERFFILE", MAGIC_BYTES) || !memcmp(start, "ELIFFREP", MAGIC_BYTES))
		return data_refuse(data, "is in the format of a perf before Linux 3.4",
				   "record with a newer perf, or with opbox record");
	if (!memcmp(start, "\x1f\x8b", 2) || !memcmp(start, "\3757zXZ", 5) ||
	    !memcmp(start, "\x28\xb5\x2f\xfd", 4) || !memcmp(start, "BZh", 3))
		return data_refuse(data, "is a compressed archive", "unpack it first");
	if (!memcmp(start, "SIMPLEPERF", 10))
		return data_refuse(data, "is a report of simpleperf",
				   "give the perf.data that it was made from");
	return data_refuse(data, "is not a perf.data file",
			   "give what perf record wrote; opbox report -i reads opbox's own");
}

int data_read_header(struct perf_data *data)
{
	u8 header[FILE_HEADER_BYTES] = { 0 };
	struct cursor cursor;
	struct stat st;
	long got = sys_fstat(data->fd, &st);

	if (!got && S_ISDIR(st.st_mode))
		return sys_stat(data->fd, "data", &st, 0)
			       ? data_refuse(data, "is a directory", "give the perf.data file")
			       : refuse_directory(data);
	if (got || (got = file_read_all(data->fd, header, STREAM_HEADER_BYTES)) < 0)
		return err_sys(data->err, (int)got, "read %s", data->name);
	data->file_bytes = (u64)st.st_size;
	data->modified_ns = S_ISREG(st.st_mode) ? stamp_of(&st).modified_ns : 0;
	data->big_endian = !memcmp(header, "2ELIFREP", MAGIC_BYTES);
	if (!data->big_endian && memcmp(header, "PERFILE2", MAGIC_BYTES) != 0)
		return refuse_stranger(data, header, got);
	cursor = cursor_over(header + MAGIC_BYTES, sizeof(header) - MAGIC_BYTES, data->big_endian);
	data->is_stream = cursor_u64(&cursor) == STREAM_HEADER_BYTES;
	data->records.bytes = ~0ULL;
	if (data->is_stream)
		return 0;
	if (!S_ISREG(st.st_mode))
		return data_refuse(data, "is a pipe, and this form of perf.data needs a file",
				   "give its path, or record with -o -");
	got = file_read_all(data->fd, header + STREAM_HEADER_BYTES, cursor_left(&cursor));
	if (got < 0)
		return err_sys(data->err, (int)got, "read %s", data->name);
	return read_file_header(data, &cursor);
}
