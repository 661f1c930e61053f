//build: FEATURE_REPORT_SPAN

#include "core/report/catalog.h"

#include <stdlib.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define LEAST_STEP_NS SECOND /* so that reading two clocks does not move a profile's start */

static int describe(struct catalog *catalog, const char *path, const struct profile_run *run,
		    struct catalog_entry *entry, struct err *err)
{
	*entry = (struct catalog_entry){
		.path = path,
		.boot = strings_intern(&catalog->boots, run->boot_id),
		.start_ns = run->start_ns,
		.length_ns = profile_run_length_ns(run),
		.boot_ns = *run->boot_id ? run->boot_ns : 0,
		.series_ns = run->series_ns,
	};
	return entry->boot == NONE ? err_memory(err) : 0;
}

static int read_whole(const struct catalog *catalog, struct profile *profile, const char *path,
		      struct err *err)
{
	return ENABLED(TIMELINE) && catalog->with_records ? store_read_timed(profile, path, err)
							  : store_read(profile, path, err);
}

static void let_go(struct catalog_entry *entry)
{
	if (entry->held)
		profile_free(entry->held);
	sys_free(entry->held);
	entry->held = NULL;
}

static int add_held(struct catalog *catalog, const char *path, struct err *err)
{
	struct catalog_entry entry = { 0 };
	struct profile *profile = sys_alloc(sizeof(*profile));
	int rc;

	if (!profile || !vec_reserve(&catalog->entries, 1))
		rc = err_memory(err);
	else
		rc = read_whole(catalog, profile, path, err);
	if (!rc)
		rc = describe(catalog, path, &profile->run, &entry, err);
	entry.held = profile;
	if (rc)
		let_go(&entry);
	else
		catalog->entries.at[catalog->entries.len++] = entry;
	return rc;
}

/* By the wall clock, for one boot. It wraps around if the clock was set to before that. */
struct boot_time {
	u32 key;
	u64 ns;
	u64 known_at_ns; /* since the boot */
};

static void ask_this_machine(struct catalog *catalog, struct boot_time *boot)
{
	u64 uptime = sys_clock(CLOCK_BOOTTIME), booted = sys_clock(CLOCK_REALTIME) - uptime;
	char id[sizeof(((struct profile_run *)0)->boot_id)] = "";

	if (uptime + LEAST_STEP_NS < boot->known_at_ns || !uptime ||
	    llabs((i64)(booted - boot->ns)) < (i64)LEAST_STEP_NS)
		return;
	file_read_text(id, sizeof(id), "/proc/sys/kernel/random/boot_id");
	if (!strcmp(id, strings_get(&catalog->boots, boot->key)))
		boot->ns = booted;
}

/* A board without a real-time clock learns the date late, and files that were closed never do. */
static int follow_clock(struct catalog *catalog, struct err *err)
{
	TABLE(struct boot_time) boots = { 0 };

	vec_each(&catalog->entries, entry) {
		u64 end = entry->boot_ns + entry->length_ns;
		u32 id;

		if (!entry->boot_ns)
			continue;
		id = table_intern(&boots, &entry->boot);
		if (id == NONE) {
			table_free(&boots);
			return err_memory(err);
		}
		if (end > boots.at[id].known_at_ns)
			boots.at[id] = (struct boot_time){ entry->boot,
							   entry->start_ns - entry->boot_ns, end };
	}
	vec_each(&boots, boot)
		ask_this_machine(catalog, boot);
	vec_each(&catalog->entries, entry)
		if (entry->boot_ns) {
			i64 start = (i64)(boots.at[table_find(&boots, &entry->boot)].ns +
					  entry->boot_ns);

			entry->start_ns = (u64)MAX(start, 0);
		}
	table_free(&boots);
	return 0;
}

int catalog_add_inputs(struct catalog *catalog, const word_list *inputs, struct err *err)
{
	vec_each(inputs, path) {
		struct stat st;

		if (add_held(catalog, *path, err))
			return -1;
		if (inputs->len > 1 && strcmp(*path, "-") != 0 &&
		    !sys_stat(AT_FDCWD, *path, &st, 0) && S_ISREG(st.st_mode))
			let_go(&catalog->entries.at[catalog->entries.len - 1]);
	}
	return follow_clock(catalog, err);
}

/* One ruined file must not hide the other hours. `err` says why it could not be read. */
static int pass_over(struct findings *findings, const struct err *err)
{
	/* The collector may have dropped the oldest since they were listed. */
	if (err->code)
		return err->code == -ENOENT ? 0 : -1;
	finding_add(findings, FINDING_FILE_DAMAGED, SEVERITY_WARNING,
		    "It may have covered this time. Remove it to end this warning.", "Left out: %s",
		    err->text);
	return 0;
}

/* Goes back in time from the newest entry. Returns 1 once it has left the run that is wanted. */
static int add_earlier(struct catalog *catalog, const char *path, bool all_runs, struct err *err)
{
	const struct catalog_entry *newest = catalog->entries.len ? catalog->entries.at : NULL;
	struct profile summary = { 0 };
	struct catalog_entry entry;
	int rc = store_read_summary(&summary, AT_FDCWD, path, err);

	if (!rc)
		rc = describe(catalog, path, &summary.run, &entry, err);
	profile_free(&summary);
	if (rc)
		return -1;
	if (newest && !all_runs && !entries_share_a_run(newest, &entry))
		return 1;
	/* The current file has joined the series since it was read. */
	if (newest && entries_share_a_run(newest, &entry) && entry.boot_ns >= newest->boot_ns)
		return 0;
	if (!vec_reserve(&catalog->entries, 1))
		return err_memory(err);
	catalog->entries.at[catalog->entries.len++] = entry;
	return !all_runs && entry.boot_ns == entry.series_ns;
}

static void reverse(struct catalog *catalog)
{
	struct catalog_entry *entries = catalog->entries.at;

	for (u32 i = 0, j = catalog->entries.len; i + 1 < j--; i++) {
		struct catalog_entry first = entries[i];

		entries[i] = entries[j];
		entries[j] = first;
	}
}

static int add_series(struct catalog *catalog, const char *session_dir, bool all_runs,
		      struct findings *findings, struct err *err)
{
	int rc = series_list(session_dir, &catalog->paths, err);

	for (u32 i = catalog->paths.len; !rc && i--;) {
		const char *path = catalog->paths.at[i].path;

		if (strcmp(path_base(path), SESSION_PROFILE) != 0)
			rc = add_earlier(catalog, path, all_runs, err);
		if (rc < 0)
			rc = pass_over(findings, err);
	}
	reverse(catalog);
	return MIN(rc, 0);
}

int catalog_add_session(struct catalog *catalog, const char *session_dir, const char *current,
			bool all_runs, struct findings *findings, struct err *err)
{
	struct err unreadable = *err;
	/* It is read first and for good, so that a rotation meanwhile loses nothing. */
	bool has_current = current && !add_held(catalog, current, &unreadable);
	bool is_first =
		has_current && catalog->entries.at->boot_ns == catalog->entries.at->series_ns;

	catalog->has_current = has_current;
	if (ENABLED(FEATURE_ROTATE) && (all_runs || !is_first) &&
	    add_series(catalog, session_dir, all_runs, findings, err) && catalog->entries.len)
		return -1;
	if (!catalog->entries.len ||
	    (current && !has_current && pass_over(findings, &unreadable))) {
		*err = unreadable;
		return -1;
	}
	return follow_clock(catalog, err);
}

int catalog_read(const struct catalog *catalog, struct catalog_entry *entry,
		 struct profile *profile, struct err *err)
{
	if (entry->held) {
		*profile = *entry->held;
		sys_free(entry->held);
		entry->held = NULL;
	} else if (read_whole(catalog, profile, entry->path, err)) {
		return -1;
	}
	profile->run.start_ns = entry->start_ns;
	return 0;
}

void catalog_free(struct catalog *catalog)
{
	vec_each(&catalog->entries, entry)
		let_go(entry);
	vec_free(&catalog->entries);
	vec_free(&catalog->paths);
	strings_free(&catalog->boots);
}
