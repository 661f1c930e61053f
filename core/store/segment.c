#include "core/store/segment.h"

#include "core/base/text.h"
#include "core/store/times.h"
#include "core/sys/process.h"

int segment_place(struct segment *segment, const struct store_place *place, struct err *err)
{
	segment->store = store_create(place, err);
	return segment->store ? 0 : -1;
}

/* More bytes than the rows usually take in a file, with the names that frames bring. */
static u64 cost_of(const struct profile *profile)
{
	return 4ULL * (profile->stacks.len + 2 * profile->counts.len + 8 * profile->threads.len +
		       16 * profile->frames.len);
}

/* Writes come sooner as the file fills, so that the one which does not fit holds little. */
static void note_saved(struct segment *segment)
{
	const struct profile *profile = &segment->profile;

	segment->saved.samples = profile->samples;
	segment->saved.lost = profile->run.lost;
	segment->saved.until_ns = profile_run_length_ns(&profile->run);
	segment->write_at_cost = cost_of(profile) + store_room(segment->store) / 2;
}

static int begin_file(struct segment *segment, u64 began_ns, struct err *err)
{
	struct profile_run *run = &segment->profile.run;

	anchor_begin(&segment->anchor, run, began_ns);
	if (!run->series_ns)
		run->series_ns = run->boot_ns;
	run->collector_pid = sys_pid();
	segment->write_error = 0;
	if (!segment->store)
		return 0;
	note_saved(segment);
	if (!store_commit(segment->store, &segment->profile, err))
		return 0;
	if (err->code == -EPIPE)
		segment->write_error = err->code;
	return -1;
}

int segment_begin(struct segment *segment, u64 began_ns, struct err *err)
{
	findings_copy(&segment->lasting, &segment->profile.findings);
	return begin_file(segment, began_ns, err);
}

void segment_keep_finding(struct segment *segment, enum finding_code code)
{
	finding_clear(&segment->lasting, code);
	vec_each(&segment->profile.findings.list, each)
		if (!strcmp(each->code, finding_code_name(code)))
			finding_merge(&segment->lasting, each);
}

void segment_lose(struct segment *segment, u32 cpu, u64 samples)
{
	struct profile_cpu *where = profile_cpu(&segment->profile, cpu);

	segment->profile.run.lost += samples;
	if (where)
		where->lost += samples;
}

void segment_drop(struct segment *segment, u32 cpu, u64 samples)
{
	segment->dropped += samples;
	segment_lose(segment, cpu, samples);
}

void segment_add(struct segment *segment, struct record *record)
{
	struct profile *profile = &segment->profile;
	struct err err;

	if (segment_is_full(segment))
		return;
	/* Room is taken now, so that a write can still be made when memory has run out. */
	if ((profile->saved.len <= profile->counts.len && !profile_extend_saved(profile)) ||
	    !profile_count(profile, record->stack, record->context, record->samples,
			   record->weight)) {
		segment_drop(segment, profile->contexts.at[record->context].key.cpu,
			     record->samples);
		return;
	}
	record->time_ns = anchor_run_time(&segment->anchor, record->time_ns);
	if (ENABLED(TIMELINE) && segment->store)
		times_add(store_times(segment->store), profile, record);
	if (segment->write_at_cost && cost_of(profile) > segment->write_at_cost &&
	    !segment_write(segment, STORE_APPEND, &err))
		segment->saved.until_ns = MIN(segment->saved.until_ns, record->time_ns + 1);
}

bool segment_mark(struct segment *segment, u64 time_ns, const char *text)
{
	if (!ENABLED(TIMELINE) || !segment->store || !store_times(segment->store)->max_bytes)
		return false;
	times_mark(store_times(segment->store), anchor_run_time(&segment->anchor, time_ns), text);
	segment->news++;
	return true;
}

void segment_follow_clocks(struct segment *segment)
{
	segment->news += anchor_follow(&segment->anchor, &segment->profile.run);
}

static void note_trouble(struct segment *segment)
{
	struct findings *findings = &segment->profile.findings;
	char advice[80];

	if (segment_is_full(segment)) {
		TEXT_FORMAT(advice, "Raise %s, or use 'opbox start --rotate'.",
			    store_limit_name(segment->store));
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING, advice,
			    "The profile is full, so the recording ended early.");
	} else if (!segment_lost_its_reader(segment)) {
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Make room; until then the counts stay in memory.",
			    "The profile could not be written for a time: %s.",
			    strerror(-segment->write_error));
	}
}

static void add_names(struct segment *segment, bool thorough)
{
	if (segment->add_names)
		segment->add_names(segment->user, thorough);
}

int segment_write(struct segment *segment, enum store_step step, struct err *err)
{
	/* Without a file, the caller decides how often thorough naming is worth its time. */
	add_names(segment, segment->store && step != STORE_APPEND);
	if (!segment->store)
		return 0;
	if (segment_is_full(segment)) {
		err_set(err, "the profile is at its size limit; raise %s",
			store_limit_name(segment->store));
		err->code = -EFBIG;
		return -1;
	}
	if (store_write(segment->store, &segment->profile, step, err)) {
		segment->write_error = err->code ? err->code : -EIO;
		segment->write_at_cost = 0;
		note_trouble(segment);
		return -1;
	}
	if (segment_lost_its_reader(segment))
		return 0; /* a torn stream takes no more, and that mends nothing */
	segment->write_error = 0;
	note_saved(segment);
	return 0;
}

int segment_save_as(struct segment *segment, const char *path, struct err *err)
{
	add_names(segment, true);
	return store_save_as(segment->store, &segment->profile, path, err);
}

int segment_rescue(struct segment *segment, struct err *err)
{
	const char *const places[] = { sys_env("TMPDIR"), "/tmp", "/data/local/tmp" };
	int cause = ENOENT; /* the first other one says more, as most systems lack a place */

	for (size_t i = 0; i < ARRAY_LEN(places); i++) {
		if (!places[i] ||
		    !TEXT_FORMAT(segment->rescued_as, "%s/opbox-%d.opbox", places[i], sys_pid()))
			continue;
		if (!segment_save_as(segment, segment->rescued_as, err))
			return 0;
		if (cause == ENOENT && err->code)
			cause = -err->code;
	}
	*segment->rescued_as = 0;
	return err_set(err,
		       "the profile's place is gone, and no temporary directory can take it (%s); "
		       "set TMPDIR, or give -o a place that the command leaves alone",
		       strerror(cause));
}

static void shorten(u64 *ns, u64 by)
{
	*ns -= MIN(*ns, by);
}

/* The recording ends where the file does, so nothing in it is missing. */
static void cut_to_saved(struct segment *segment)
{
	struct profile *profile = &segment->profile;
	u64 excess = profile_run_length_ns(&profile->run);

	shorten(&excess, segment->saved.until_ns);
	shorten(&profile->run.duration_ns, excess);
	vec_each(&profile->events, event)
		shorten(&event->covered_ns, excess);
	vec_each(&profile->cpus, cpu) {
		shorten(&cpu->covered_ns, excess);
		cpu->lost = MIN(cpu->lost, segment->saved.lost);
	}
	for (u32 id = 0; id < MIN(profile->counts.len, profile->saved.len); id++) {
		profile->counts.at[id].samples = profile->saved.at[id].samples;
		profile->counts.at[id].weight = profile->saved.at[id].weight;
	}
	profile->samples = segment->saved.samples;
	profile->run.lost = segment->saved.lost;
	profile->run.ended_by = END_SIZE;
}

static int abandon(struct segment *segment, struct err *err)
{
	struct profile *profile = &segment->profile;
	u64 owed = profile->samples - segment->saved.samples;

	if (owed)
		finding_set(&profile->findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Make room before the next recording.",
			    "The last %llu samples could not be written, and were given up.", owed);
	profile->samples -= owed;
	profile->run.lost += owed;
	return store_write(segment->store, profile, STORE_ABANDON, err);
}

static int finish(struct segment *segment, struct err *err)
{
	int rc = segment_write(segment, STORE_FINISH, err);

	if (segment_is_full(segment)) {
		cut_to_saved(segment);
		rc = abandon(segment, err);
	}
	return !segment->store || rc || store_is_in_place(segment->store)
		       ? rc
		       : segment_rescue(segment, err);
}

void segment_clear(struct segment *segment)
{
	struct profile *profile = &segment->profile;

	table_free(&profile->counts);
	vec_free(&profile->saved);
	profile->samples = profile->idle_task_samples = segment->dropped = 0;
	profile->run.duration_ns = profile->run.paused_ns = profile->run.own_ns = 0;
	profile->run.lost = profile->run.throttled = 0;
	profile->run.ended_by = END_UNKNOWN;
	profile->cpus.len = 0;
	vec_each(&profile->events, event)
		event->covered_ns = 0;
	findings_copy(&profile->findings, &segment->lasting);
}

static void carry_over(struct segment *segment)
{
	if (ENABLED(WAITS) && segment->carry_over)
		segment->carry_over(segment->user);
}

static int spill(struct segment *segment, struct err *err)
{
	if (segment_write(segment, STORE_SYNC, err))
		return -1;
	carry_over(segment);
	store_forget(segment->store, &segment->profile);
	note_saved(segment);
	return 0;
}

int segment_close(struct segment *segment, enum segment_close how, const struct store_place *next,
		  struct err *err)
{
	u64 ends_ns = segment->anchor.zero_ns + profile_run_length_ns(&segment->profile.run);
	struct store *store;

	if (how == SEGMENT_SPILL)
		return spill(segment, err);
	if ((how == SEGMENT_FINISH && finish(segment, err)) ||
	    (how == SEGMENT_ABANDON && abandon(segment, err)))
		return -1;
	if (!next)
		return 0;
	store = store_create(next, err);
	if (!store)
		return -1;
	store_close(segment->store);
	segment->store = store;
	carry_over(segment);
	profile_forget(&segment->profile);
	segment_clear(segment);
	return begin_file(segment, ends_ns, err);
}

void segment_free(struct segment *segment)
{
	store_close(segment->store);
	profile_free(&segment->profile);
	findings_free(&segment->lasting);
}
