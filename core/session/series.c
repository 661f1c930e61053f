//kconfig: config FEATURE_ROTATE
//kconfig:	bool "start --rotate and report --since: a series of profiles in a fixed space"
//kconfig:	default SET_DEFAULT
#include "core/session/series.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/session/text_file.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define KEEP_FILE "opbox-keep"
#define SERIES_NAME "series-%06llu.opbox"
#define DEFAULT_MAX_SIZE (64 << 20)

typedef VEC(u64) number_list;

static int compare_numbers(const void *a, const void *b)
{
	u64 first = *(const u64 *)a, second = *(const u64 *)b;

	return (first > second) - (first < second);
}

static int list_numbers(const struct session *session, number_list *numbers, struct err *err)
{
	struct dir dir = { .fd = sys_open(session->dir, ".", O_RDONLY | O_DIRECTORY, 0) };
	const char *name;

	dir.error = MIN(dir.fd, 0);
	while ((name = dir_next(&dir))) {
		const char *digits = text_after(name, "series-");
		char own[40];
		u64 number;

		if (!digits || !scan_u64(&digits, 10, &number) || number > INT64_MAX ||
		    !TEXT_FORMAT(own, SERIES_NAME, number) || strcmp(own, name) != 0)
			continue;
		if (vec_reserve(numbers, 1))
			numbers->at[numbers->len++] = number;
		else
			dir.error = -ENOMEM;
	}
	dir_close(&dir);
	vec_sort(numbers, compare_numbers);
	return dir.error ? err_sys(err, dir.error, "list %s", session->path) : 0;
}

/* Removes the oldest down to `keep`, and finds the next name. */
static int prune(struct series *series, const struct session *session, u64 keep, struct err *err)
{
	number_list numbers = { 0 };
	int rc = list_numbers(session, &numbers, err);

	for (u32 i = 0; !rc && numbers.len - i > keep; i++) {
		TEXT_FORMAT(series->next_name, SERIES_NAME, numbers.at[i]);
		sys_unlink(session->dir, series->next_name, 0);
	}
	series->next = MAX(series->next, numbers.len ? numbers.at[numbers.len - 1] + 1 : 1);
	TEXT_FORMAT(series->next_name, SERIES_NAME, series->next);
	vec_free(&numbers);
	return rc;
}

/*
 * A start without --keep must not drop what an earlier one asked to keep. Where that is not on
 * record, the series stays as long as it is.
 */
static int recall_keep(struct series *series, const struct session *session, struct err *err)
{
	char *text = text_file_read(session, KEEP_FILE, err);
	number_list numbers = { 0 };
	int rc = text ? list_numbers(session, &numbers, err) : -1;

	if (!rc && !parse_u64(text, &series->keep))
		series->keep = numbers.len + 1;
	series->keep = MAX(series->keep, DEFAULT_KEEP);
	vec_free(&numbers);
	sys_free(text);
	return rc;
}

static void record_keep(const struct series *series, const struct session *session)
{
	struct err ignored; /* without the record, nothing is dropped either */
	char text[24];

	TEXT_FORMAT(text, "%llu\n", series->keep);
	if (text_file_write(session, KEEP_FILE, text, &ignored))
		sys_unlink(session->dir, KEEP_FILE, 0);
}

/* The profile that was there joins the series: it may show what ran before a crash. */
static int prepare(struct daemon *daemon, struct err *err)
{
	struct series *series = daemon->plan->user;

	daemon->place.keep_as = series->next_name;
	daemon->collector.rotates = true;
	if (!series->keep && recall_keep(series, daemon->session, err))
		return -1;
	return prune(series, daemon->session, UINT64_MAX, err);
}

static bool is_nearly_full(struct daemon *daemon)
{
	u64 max_size = daemon->plan->recording->max_size;
	struct stat st;

	if (segment_is_full(&daemon->collector.segment)) /* one burst may fill the other half */
		return true;
	return !sys_stat(daemon->place.dir, daemon->place.name, &st, 0) &&
	       (u64)st.st_size > (max_size ? max_size : DEFAULT_MAX_SIZE) / 2;
}

static u64 tend(struct daemon *daemon)
{
	struct series *series = daemon->plan->user;
	u64 now = sys_now();
	struct err err;

	if (!series->due_ns) {
		record_keep(series, daemon->session);
		prune(series, daemon->session, series->keep, &err);
		series->due_ns = now + series->rotate_ns;
	} else if ((is_nearly_full(daemon) || now >= series->due_ns) && !daemon->collector.ended) {
		/* On failure the current profile grows on, and the collector has its finding. */
		bool failed = prune(series, daemon->session, series->keep - 1, &err) ||
			      daemon_renew(daemon, series->next_name, &err);

		series->due_ns = now + (failed ? SECOND : series->rotate_ns);
	}
	return series->due_ns;
}

void series_attach(struct series *series, struct daemon_plan *plan)
{
	plan->user = series;
	plan->prepare = prepare;
	plan->tend = tend;
}

static int add_path(const struct session *session, const char *name, series_paths *paths,
		    struct err *err)
{
	int fd = session_file(session, name, O_RDONLY, err);
	struct series_path *entry;

	sys_close(fd);
	if (fd < 0 && err->code != -ENOENT)
		return -1;
	if (fd < 0 && !store_is_due(session->dir, name))
		return 0;
	entry = vec_push(paths);
	if (!entry)
		return err_memory(err);
	TEXT_FORMAT(entry->path, "%s/%s", session->path, name);
	return 0;
}

int series_list(const char *session_path, series_paths *paths, struct err *err)
{
	number_list numbers = { 0 };
	struct session session;
	int rc = session_open(&session, session_path, false, err);

	if (!rc)
		rc = list_numbers(&session, &numbers, err);
	for (u32 i = 0; i < numbers.len && !rc; i++) {
		char name[40];

		TEXT_FORMAT(name, SERIES_NAME, numbers.at[i]);
		rc = add_path(&session, name, paths, err);
	}
	if (!rc)
		rc = add_path(&session, SESSION_PROFILE, paths, err);
	vec_free(&numbers);
	session_close(&session);
	return rc;
}
