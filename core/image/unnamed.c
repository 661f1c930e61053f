/* Findings that say which code has no names, why, and what helps. */
#include "core/base/text.h"
#include "core/image/symbolizer_private.h"

#define WORTH_TELLING 10 /* from 1 part in this many of the samples */

static const struct {
	const char *program, *flag;
} runtimes[] = {
	{ "node", "--perf-basic-prof" },
	{ "java", "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or while it still runs: "
		  "jcmd PID Compiler.perfmap" },
	{ "python", "-X perf" },
	{ "dotnet", "DOTNET_PerfMapEnabled=1" },
	{ "mono", "--jitmap" },
	{ "ruby", "--yjit-perf" },
	{ "beam", "+JPperf true" },
	{ "qemu", "-perfmap" },
};

static u32 leaf_of(const struct profile *profile, const struct profile_count *count)
{
	return count->key.stack == NONE ? NONE : profile->stacks.at[count->key.stack].key.frame;
}

/* By weight, as rows are: microseconds, or for a counted event thousandths of its period. */
static u64 worth_of(const struct profile *profile, const struct profile_count *count)
{
	const struct profile_event *event =
		&profile->events.at[profile->contexts.at[count->key.context].key.event];
	u64 unit = event_kind(event->flags) == EVENT_COUNT ? event->period / 1000 : 1000;

	return MAX(count->weight / MAX(unit, 1), count->samples);
}

/* Generated code has many image rows for each process. The first stands for all. */
static u64 count_unnamed(struct job *job)
{
	const struct profile *profile = job->profile;
	u32 generated = NONE;
	u64 all = 0;

	vec_each(&profile->counts, count) {
		u32 frame = leaf_of(profile, count), image;
		u64 worth = worth_of(profile, count);
		struct image_state *state;

		if (frame == NONE)
			continue;
		all += worth;
		image = profile->frames.at[frame].key.image;
		/* A kernel whose addresses are hidden has a finding of its own. */
		if (job->symbolizer->names.at[frame].name || !profile->frames.at[frame].key.offset)
			continue;
		if (profile->images.at[image].key.kind == IMAGE_ANON)
			image = generated = generated == NONE ? image : generated;
		state = &job->images[image];
		if (worth > state->unnamed / 2)
			state->thread = profile->contexts.at[count->key.context].key.thread;
		state->unnamed += worth;
	}
	return all;
}

static void report_trouble(struct job *job, enum binary_state trouble, u64 all)
{
	struct profile *profile = job->profile;
	bool is_changed = trouble == BINARY_CHANGED;
	char list[200] = "";
	u32 unlisted = 0;
	u64 harmed = 0;

	for (u32 image = 0; image < profile->images.len; image++) {
		const char *path = profile_text(profile, profile->images.at[image].key.path);

		if (job->images[image].trouble != trouble)
			continue;
		harmed += job->images[image].unnamed;
		if (list[0] && strlen(list) + strlen(path) > sizeof(list) * 3 / 4)
			unlisted++;
		else
			TEXT_APPEND(list, "%s%s", list[0] ? ", " : "", path);
	}
	if (!list[0])
		return;
	if (unlisted)
		TEXT_APPEND(list, " and %u more", unlisted);
	finding_add(&profile->findings, is_changed ? FINDING_IMAGE_CHANGED : FINDING_IMAGE_MISSING,
		    is_changed || harmed > all / 2 ? SEVERITY_WARNING : SEVERITY_NOTE,
		    "give --symfs a directory that holds the binaries that ran",
		    "no names from %s: %s", list,
		    is_changed ? "not the file that ran" : "cannot be read here");
}

static void advise_on_runtime(const char *program, char *advice, size_t size)
{
	text_copy(advice, size,
		  ENABLED(FEATURE_JIT)
			  ? "Have the program write /tmp/perf-PID.map or a jitdump file."
			  : "Record with a build that has CONFIG_FEATURE_JIT.");
	for (size_t i = 0; ENABLED(FEATURE_JIT) && i < ARRAY_LEN(runtimes); i++)
		if (text_after(program, runtimes[i].program))
			text_format(advice, size, "Run %s with %s", program, runtimes[i].flag);
}

static void report_unnamed(struct job *job, u32 image, u64 all)
{
	struct profile *profile = job->profile;
	const struct image_key *key = &profile->images.at[image].key;
	const struct image_state *state = &job->images[image];
	const char *holder = profile_text(profile, key->path), *why;
	char advice[sizeof(profile->findings.list.at->advice)];

	if (key->kind == IMAGE_ANON) {
		holder = profile_text(profile, profile->threads.at[state->thread].key.process);
		why = "that code was generated as it ran, and no map lists it";
		advise_on_runtime(holder, advice, sizeof(advice));
	} else if (key->kind == IMAGE_KERNEL &&
		   (key->identity || !strcmp(profile->run.source, "import"))) {
		why = job->is_this_boot ? "kallsyms does not show them"
					: "they were not saved, and this is another boot";
		TEXT_COPY(advice, "Give --symfs a directory with that boot's kallsyms.");
	} else if (key->kind == IMAGE_FILE) {
		why = state->has_symbols  ? "no symbol covers that code"
		      : state->is_at_hand ? "it is stripped"
					  : "it was stripped, or replaced before they were read";
		TEXT_COPY(advice, "Give --symfs a directory with this build's unstripped file or "
				  "debug file, or install its debug package.");
	} else {
		return;
	}
	finding_add(&profile->findings, FINDING_UNNAMED_CODE,
		    state->unnamed > all / 2 ? SEVERITY_WARNING : SEVERITY_NOTE, advice,
		    "%u%% of the samples lie in %.160s and have no names: %s.%s",
		    (u32)(100.0 * (double)state->unnamed / (double)all), holder, why,
		    !state->refused_a_copy      ? ""
		    : key->kind == IMAGE_KERNEL ? " The copy under --symfs is of another boot."
						: " The copy under --symfs is of another build.");
}

void judge_unnamed_code(struct job *job)
{
	u64 all = count_unnamed(job);

	report_trouble(job, BINARY_CHANGED, all);
	report_trouble(job, BINARY_MISSING, all);
	for (u32 image = 0; image < job->profile->images.len; image++)
		if (!job->images[image].trouble && job->images[image].unnamed > all / WORTH_TELLING)
			report_unnamed(job, image, all);
}
