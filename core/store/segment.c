#include "core/store/segment.h"

#include "core/sys/clock.h"
#include "core/sys/process.h"

int segment_place(struct segment *segment, const struct store_place *place, struct err *err)
{
	segment->store = store_create(place, err);
	return segment->store ? 0 : -1;
}

static int begin_file(struct segment *segment, struct err *err)
{
	segment->profile.run.start_ns = sys_clock(CLOCK_REALTIME);
	segment->profile.run.collector_pid = sys_pid();
	segment->write_error = 0;
	return segment->store ? store_commit(segment->store, &segment->profile, err) : 0;
}

int segment_begin(struct segment *segment, struct err *err)
{
	findings_copy(&segment->lasting, &segment->profile.findings);
	return begin_file(segment, err);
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

void segment_add(struct segment *segment, const struct record *record)
{
	struct profile *profile = &segment->profile;

	if (!profile_count(profile, record->stack, record->context, record->samples,
			   record->weight))
		segment_drop(segment, profile->contexts.at[record->context].key.cpu,
			     record->samples);
}

static void note_trouble(struct segment *segment)
{
	struct findings *findings = &segment->profile.findings;

	if (segment_is_full(segment))
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Raise --max-size, or use 'opbox start --rotate'.",
			    "The profile is full, so the recording ended early.");
	else if (segment->write_error != -EPIPE)
		finding_set(findings, FINDING_DISK_FULL, SEVERITY_WARNING,
			    "Make room; until then the counts stay in memory.",
			    "The profile could not be written for a time: %s.",
			    strerror(-segment->write_error));
}

int segment_write(struct segment *segment, enum store_step step, struct err *err)
{
	/* Without a file, the caller decides how often thorough naming is worth its time. */
	if (segment->add_names)
		segment->add_names(segment->user, segment->store && step != STORE_APPEND);
	segment->write_error = 0;
	if (!segment->store || !store_write(segment->store, &segment->profile, step, err))
		return 0;
	segment->write_error = err->code ? err->code : -EIO;
	note_trouble(segment);
	return -1;
}

void segment_clear(struct segment *segment)
{
	struct profile *profile = &segment->profile;

	table_free(&profile->counts);
	profile->samples = profile->idle_task_samples = segment->dropped = 0;
	profile->run.duration_ns = profile->run.lost = profile->run.throttled = 0;
	profile->cpus.len = 0;
	vec_each(&profile->events, event)
		event->covered_ns = 0;
	findings_copy(&profile->findings, &segment->lasting);
}

int segment_close(struct segment *segment, enum segment_close how, const struct store_place *next,
		  struct err *err)
{
	struct store *store;

	if (how != SEGMENT_DISCARD &&
	    segment_write(segment, how == SEGMENT_SPILL ? STORE_SYNC : STORE_FINISH, err))
		return -1;
	if (how == SEGMENT_SPILL) {
		store_forget(segment->store, &segment->profile);
		return 0;
	}
	if (!next)
		return 0;
	store = store_create(next, err);
	if (!store)
		return -1;
	store_close(segment->store);
	segment->store = store;
	profile_forget(&segment->profile);
	segment_clear(segment);
	return begin_file(segment, err);
}

void segment_free(struct segment *segment)
{
	store_close(segment->store);
	profile_free(&segment->profile);
	findings_free(&segment->lasting);
}
