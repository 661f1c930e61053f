/* Keeps a profile of many short processes small, by folding exited threads together by name. */

#include "core/profile/profile.h"

static u32 keep_thread(const struct profile *from, struct profile *to, u32 thread)
{
	return thread == NONE ? NONE : profile_thread(to, &from->threads.at[thread].key);
}

/* Wakers stay apart, so that a record in the timeline still finds its count. */
static u32 fold_wait(const struct profile *from, struct profile *to, u32 context, u32 thread)
{
	struct wait_key wait = *profile_wait_of(from, context);

	wait.waker = keep_thread(from, to, wait.waker);
	wait.culprit = keep_thread(from, to, wait.culprit);
	return profile_wait_context(to, thread, from->contexts.at[context].key.event, &wait);
}

static u32 fold_context(const struct profile *from, struct profile *to, u32 context,
			thread_test *alive, void *user)
{
	const struct context_key *where = &from->contexts.at[context].key;
	struct thread_key thread = from->threads.at[where->thread].key;

	if (thread.pid > 0 && !alive(user, thread.tid)) {
		thread.tid = FOLDED_ID;
		if (!alive(user, thread.pid))
			thread.pid = FOLDED_ID;
	}
	if (ENABLED(WAITS) && where->wait)
		return fold_wait(from, to, context, profile_thread(to, &thread));
	return profile_context(to, profile_thread(to, &thread), where->cpu, where->event);
}

bool profile_fold_threads(struct profile *profile, thread_test *alive, void *user)
{
	struct profile folded = { 0 };

	for (u32 from = 0; from < profile->counts.len; from++) {
		const struct profile_count *count = &profile->counts.at[from];
		struct count_key key = count->key;
		struct profile_count *sum;
		u32 id;

		key.context = fold_context(profile, &folded, key.context, alive, user);
		id = key.context == NONE ? NONE : table_intern(&folded.counts, &key);
		if (id == NONE || !profile_extend_saved(&folded)) {
			profile_free(&folded);
			return false;
		}
		sum = &folded.counts.at[id];
		sum->samples += count->samples;
		sum->weight += count->weight;
		if (from < profile->saved.len) {
			folded.saved.at[id].samples += profile->saved.at[from].samples;
			folded.saved.at[id].weight += profile->saved.at[from].weight;
		}
	}
	table_free(&profile->threads);
	table_free(&profile->contexts);
	table_free(&profile->counts);
	vec_free(&profile->saved);
	profile->threads = folded.threads;
	profile->contexts = folded.contexts;
	profile->counts = folded.counts;
	profile->saved = folded.saved;
	if (ENABLED(WAITS)) {
		table_free(&profile->waits);
		profile->waits = folded.waits;
	}
	profile->generation++;
	return true;
}
