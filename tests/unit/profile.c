#include "core/profile/profile.h"

#include "tests/support/check.h"

static bool is_even(void *user, i32 tid)
{
	(void)user;
	return tid % 2 == 0;
}

TEST(folding_keeps_totals_and_live_threads)
{
	struct profile profile = { 0 };
	u32 event = profile_event(&profile, "cpu-clock", EVENT_CPU_TIME, 1000);
	u32 name = profile_string(&profile, "worker");
	u32 image = profile_plain_image(&profile, IMAGE_FILE, "/bin/worker");
	u64 weight = 0, folded_samples = 0;

	for (i32 tid = 1; tid <= 1000; tid++) {
		struct thread_key key = { tid, tid, name, name, 0 };
		u32 stack = profile_stack(&profile, NONE,
					  profile_frame(&profile, image, test_random() % 8));
		u32 context = profile_context(&profile, profile_thread(&profile, &key), 0, event);

		CHECK(profile_count(&profile, stack, context, 2, (u64)tid));
	}
	CHECK(profile_fold_threads(&profile, is_even, NULL));
	CHECK_EQ(profile.threads.len, 501);
	CHECK_EQ(profile.generation, 1);
	vec_each(&profile.counts, count) {
		u32 thread = profile.contexts.at[count->key.context].key.thread;

		weight += count->weight;
		if (profile.threads.at[thread].key.pid == FOLDED_ID)
			folded_samples += count->samples;
	}
	CHECK_EQ(weight, 500500);
	CHECK_EQ(folded_samples, 1000);
	profile_free(&profile);
}

TEST(timing_samples_are_in_no_total)
{
	struct profile profile = { 0 };
	struct thread_key idle = { 0 };
	u32 thread = profile_thread(&profile, &idle);

	for (u32 flags = 0; flags <= EVENT_IS_TIMING; flags += EVENT_IS_TIMING) {
		u32 event = profile_event(&profile, "cpu-clock", flags, 1);

		profile_count(&profile, NONE, profile_context(&profile, thread, 0, event), 3, 3);
	}
	CHECK_EQ(profile.events.len, 2);
	CHECK_EQ(profile.samples, 3);
	CHECK_EQ(profile.idle_task_samples, 3);
	profile_free(&profile);
}

TEST(a_finding_is_shown_again_only_when_it_worsens)
{
	struct findings findings = { 0 };

	finding_set(&findings, FINDING_SAMPLES_LOST, SEVERITY_NOTE, "", "1 lost");
	findings.list.at[0].shown = true;
	finding_set(&findings, FINDING_SAMPLES_LOST, SEVERITY_NOTE, "", "2 lost");
	CHECK(findings.list.len == 1 && findings.list.at[0].shown);
	CHECK_STR(findings_verdict(&findings), "good");
	finding_set(&findings, FINDING_SAMPLES_LOST, SEVERITY_WARNING, "", "900 lost");
	CHECK(!findings.list.at[0].shown);
	CHECK_STR(findings.list.at[0].code, "samples-lost");
	CHECK_STR(findings_verdict(&findings), "degraded");
	finding_clear(&findings, FINDING_SAMPLES_LOST);
	CHECK_STR(findings_verdict(&findings), "good");
	findings_free(&findings);
}

TEST(a_flood_of_findings_is_bounded_and_hides_no_error)
{
	struct findings findings = { 0 };

	for (int i = 0; i < 1000; i++)
		finding_add(&findings, FINDING_IMAGE_MISSING, SEVERITY_NOTE, "", "image %d", i);
	finding_add(&findings, FINDING_FILE_DAMAGED, SEVERITY_ERROR, "", "damage");
	CHECK_EQ(findings.list.len, MAX_FINDINGS + 1);
	CHECK_STR(findings_verdict(&findings), "unreliable");
	findings_free(&findings);
}
