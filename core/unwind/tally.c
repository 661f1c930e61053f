#include "core/unwind/tally.h"

#include "core/base/text.h"
#include "core/sys/process.h"

#define KIB 1024
#define ALL_IS_RIGHT "The inner frames are right."
#define ADVISE(...) TEXT_FORMAT(advice->text, __VA_ARGS__)

struct advice {
	char text[sizeof(((struct finding *)0)->advice)];
};

void cut_tally_add(struct cut_tally *tally, const struct sample *sample, const struct walk_end *end,
		   u32 depth)
{
	struct circumstances in;
	struct culprit *culprit;
	const char *file;

	tally->ended[end->ending]++;
	tally->ended_with_chain += end->ending == CUT_DEPTH && depth < MAX_WALKED_DEPTH;
	tally->has_had_copy |= sample->stack_bytes > 0;
	if (end->ending == STACK_IS_WHOLE || !end->image)
		return;
	culprit = &tally->culprits[end->ending];
	in = (struct circumstances){ image_serial(end->image), .is_unread = end->is_unread };
	if (end->ending == CUT_STACK_COPY && end->is_past_any_copy)
		in.copy_bytes = MOST_STACK_COPY;
	else if (end->ending == CUT_STACK_COPY && sample->stack_is_partial)
		in.copy_bytes = sample->stack_bytes;
	if (!culprit->lead) {
		file = strrchr(image_path(end->image), '/');
		culprit->in = in;
		TEXT_COPY(culprit->name, file && !text_after(file, "/memfd:") ? file + 1 : "");
	}
	culprit->lead += memcmp(&in, &culprit->in, sizeof(in)) ? -1ULL : 1;
}

static const char *code_of(const struct culprit *culprit)
{
	return *culprit->name ? culprit->name : "the code below [cut]";
}

static u32 in_kib(u32 bytes)
{
	return (bytes + KIB / 2) / KIB;
}

static void advise_on_rings(struct advice *advice, const struct copy_limit *limit)
{
	ADVISE("At this rate the rings hold copies of only %uK.", in_kib(limit->bytes));
	if (limit->rate_hz)
		TEXT_APPEND(advice->text, " Use -F %u.", limit->rate_hz);
	if (sys_user())
		TEXT_APPEND(advice->text, " Larger rings need: ulimit -l %u", limit->locked_kib);
	else if (!limit->rate_hz)
		TEXT_APPEND(advice->text, " Sample less often, or use --stack-size 64K.");
}

static void advise_on_copy(struct advice *advice, const struct culprit *culprit,
			   const struct means *means)
{
	const struct copy_limit *limit = &means->limit;
	u32 bytes = culprit->in.copy_bytes;

	if (!bytes)
		ADVISE("The kernel's copy stops at a page that was never touched; build %s with "
		       "-fstack-clash-protection.",
		       code_of(culprit));
	else if (ENABLED(FEATURE_STACK_FIT) && bytes == limit->bytes)
		advise_on_rings(advice, limit);
	else if (bytes < NEARLY_MOST_COPY)
		ADVISE("They are deeper than the %uK that was copied; use --stack-size 64K.",
		       in_kib(bytes));
	else if (SOME_ISA_HAS_FRAME_CHAIN && means->has_chain)
		ADVISE("The kernel copies at most 64K; to go further, build %s and its callers "
		       "with -fno-omit-frame-pointer.",
		       code_of(culprit));
	else
		ADVISE("The kernel copies at most 64K. " ALL_IS_RIGHT);
}

/* The runtime is known by the files that were sampled beside its code. */
static const char *advice_for_runtime(const struct profile *profile)
{
	static const char *const runtimes[][2] = {
		{ "/libjvm.so", "Run Java with -XX:+PreserveFramePointer." },
		{ "/beam.smp", "Run Erlang with +JPperf true." },
		{ "/mono", "Run Mono with MONO_DEBUG=disable_omit_fp." },
		{ "python3",
		  "Python's stubs could not be read; record as root, or start it under opbox." },
	};

	for (u32 i = 0; i < ARRAY_LEN(runtimes); i++)
		vec_each(&profile->images, image)
			if (strstr(profile_text(profile, image->key.path), runtimes[i][0]))
				return runtimes[i][1];
	return "They end in generated code; have its runtime keep frame pointers.";
}

static void advise_on_code(struct advice *advice, const struct culprit *culprit,
			   const struct means *means, const struct profile *profile)
{
	if (ENABLED(UNWIND_GENERATED) && means->use_tables && culprit->in.image && !*culprit->name)
		ADVISE("%s", means->has_chain ? advice_for_runtime(profile)
					      : "They end in generated code. " ALL_IS_RIGHT);
	else if (!ENABLED(UNWIND_TABLE))
		ADVISE("Use CONFIG_UNWIND_TABLE, or build %s with -fno-omit-frame-pointer (on ARM, "
		       "with -marm).",
		       code_of(culprit));
	else if (!means->use_tables)
		ADVISE("Use --unwind auto, which needs no frame pointers.");
	else if (culprit->in.is_unread)
		ADVISE("Keep %s in place and readable: its tables are needed.", code_of(culprit));
	else
		ADVISE("Build %s with -fasynchronous-unwind-tables; its assembly needs .cfi "
		       "directives.",
		       code_of(culprit));
}

static void advise(struct advice *advice, const struct cut_tally *tally, u32 reason,
		   const struct means *means, const struct profile *profile)
{
	if (reason <= CUT_BAD_CALLER)
		advise_on_code(advice, &tally->culprits[reason], means, profile);
	else if (reason == CUT_STACK_COPY)
		advise_on_copy(advice, &tally->culprits[reason], means);
	else if (reason == CUT_DEPTH && tally->ended_with_chain > tally->ended[CUT_DEPTH] / 2)
		ADVISE("Run: sysctl kernel.perf_event_max_stack=%d", MAX_STACK_DEPTH);
	else if (reason == CUT_PRESSURE)
		ADVISE("Lower the rate with -F.");
	else if (reason == CUT_NO_ACCESS && !tally->has_had_copy)
		ADVISE("Copying a stack needs perf_event of Linux 3.7 or later, or the right to "
		       "ptrace.");
	else
		ADVISE(ALL_IS_RIGHT);
}

void cut_tally_judge(const struct cut_tally *tally, const struct means *means,
		     const struct profile *profile, struct findings *findings)
{
	static const char *const causes[CUT_REASONS] = {
		[CUT_NO_RULE] = "in unknown frames",
		[CUT_BAD_CALLER] = "at false callers",
		[CUT_STACK_COPY] = "past the copied stack",
		[CUT_DEPTH] = "too deep",
		[CUT_PRESSURE] = "to keep up",
		[CUT_NO_ACCESS] = "with no user stack",
	};
	char counts[256] = "";
	struct advice advice;
	u32 commonest = 0;
	u64 cut = 0, all;
	double missed;
	bool matters;

	for (u32 reason = 0; reason < CUT_REASONS; reason++) {
		u64 count = tally->ended[reason];

		if (count)
			TEXT_APPEND(counts, "%s %llu %s", cut ? "," : ":", count, causes[reason]);
		if (count > tally->ended[commonest])
			commonest = reason;
		cut += count;
	}
	if (!cut)
		return;
	all = cut + tally->ended[STACK_IS_WHOLE];
	advise(&advice, tally, commonest, means, profile);
	/*
	 * A few cut stacks are common at the start and end of a process, where there are no callers
	 * to miss. The others lower their callers' totals, whose margin is at most the root of `all`.
	 */
	missed = (double)(cut - tally->ended[CUT_NO_ACCESS]);
	matters = cut >= 10 && (cut > all / 10 || missed * missed > (double)all);
	finding_set(findings, FINDING_STACKS_CUT, matters ? SEVERITY_WARNING : SEVERITY_NOTE,
		    advice.text, "%llu of %llu stacks (%llu%%) were cut%s.", cut, all,
		    (cut * 100 + all / 2) / all, counts);
}
