//build: TIMELINE

#include "core/report/bursts.h"

#include <math.h>

#include "core/sys/clock.h"

#define FALSE_ALARM 0.01 /* the chance of any burst among samples in random order */

/* Every process has a few samples in a row as it starts and as it ends. */
#define FEWEST_SAMPLES 5
#define SHORTEST_NS (10 * MILLISECOND)
#define SAMPLES_FOR_ANY_LENGTH 20

/* A function has a routine if it has many episodes, or several that fill a part of the time. */
#define MANY_EPISODES 24
#define SEVERAL_EPISODES 8
#define ROUTINE_PART 0.1
#define TIMES_THE_ROUTINE 3
#define TAIL_WIDTHS 12 /* an exponential tail reaches so far in about 1 routine of 100 */

#define EXPLAINED_PART 0.75

static bool overlap(const struct episode *a, const struct episode *b)
{
	return a->from_ns < b->to_ns && b->from_ns < a->to_ns;
}

/* The spread of the lower half of the highest scores tells how high one more might go. */
static double beyond_tail(const struct episode *const *highest, u32 count)
{
	double lowest = highest[count - 1]->score, middle = highest[count / 2 - 1]->score;

	return MAX(TIMES_THE_ROUTINE * middle, lowest + TAIL_WIDTHS * (middle - lowest) / M_LN2);
}

/*
 * Real programs stay in a function for a while, so their samples bunch all the time. This gives the
 * score that stands out from one function's episodes, which come by falling score; or 0. What
 * several threads do at once counts once.
 */
static double score_beyond_routine(const struct episode *first, const struct episode *end)
{
	const struct episode *highest[4 * MANY_EPISODES];
	double part = 0, score = 0;
	u32 count = 0;

	for (; first < end && count < ARRAY_LEN(highest); first++) {
		u32 i = 0;

		while (i < count && !overlap(first, highest[i]))
			i++;
		if (i < count)
			continue;
		highest[count++] = first;
		part += first->part;
	}
	if (count < (part < ROUTINE_PART ? MANY_EPISODES : SEVERAL_EPISODES))
		return 0;
	/* A routine may have a few long episodes among many short ones. */
	do {
		score = fmax(score, beyond_tail(highest, count));
		count = count * 2 / 3;
	} while (count >= 2 * SEVERAL_EPISODES);
	return score;
}

/* A long and slight rise is certain enough, but is only the absence of some other function. */
static bool is_marked(const struct episode *episode, double pace_ns)
{
	double samples = (double)episode->samples;

	if (episode->part > 0.5 || samples < FEWEST_SAMPLES ||
	    (samples * pace_ns < SHORTEST_NS && samples < SAMPLES_FOR_ANY_LENGTH))
		return false;
	if (episode->thread_sleeps) /* or is kept from the CPU, now more and now less */
		return episode->inside >= 4 * episode->outside;
	return episode->inside >= 2 * episode->outside ||
	       (episode->part <= 0.1 && episode->inside >= episode->outside + 0.25);
}

static int by_score(const void *first, const void *second)
{
	const struct episode *a = first, *b = second;

	if (a->score != b->score)
		return COMPARE(b->score, a->score);
	return a->from_ns != b->from_ns ? COMPARE(a->from_ns, b->from_ns)
					: COMPARE(a->levels, b->levels);
}

static int by_function(const void *first, const void *second)
{
	const struct episode *a = first, *b = second;

	return a->place != b->place ? COMPARE(a->place, b->place) : by_score(a, b);
}

static int by_thread(const void *first, const void *second)
{
	const struct episode *a = first, *b = second;

	return a->task != b->task ? COMPARE(a->task, b->task) : COMPARE(a->from_ns, b->from_ns);
}

static bool add_bursts(struct episodes *bursts, struct episodes *episodes)
{
	/* Chernoff's bound for one try, and Bonferroni's for all of them. */
	double beyond_chance = log1p(episodes->tries * EPISODE_KINDS / FALSE_ALARM), least = 0;
	const struct episode *end;

	vec_sort(&episodes->list, by_function);
	end = episodes->list.at;
	vec_each(&episodes->list, episode) {
		if (episode == end) {
			while (end < episodes->list.at + episodes->list.len &&
			       end->place == episode->place)
				end++;
			least = fmax(beyond_chance, score_beyond_routine(episode, end));
		}
		if (episode->score < least || !is_marked(episode, episodes->pace_ns))
			continue;
		if (!vec_reserve(&bursts->list, 1))
			return false;
		bursts->list.at[bursts->list.len++] = *episode;
	}
	return true;
}

/* Whether `a` says what `b` does, and better: it is the same function's, or that of its callee. */
static bool explains(const struct episode *a, const struct episode *b)
{
	if (a->place == b->place)
		return a->score >= b->score;
	return (double)a->samples >= EXPLAINED_PART * (double)b->samples &&
	       (double)a->levels / (double)a->samples + 0.5 <=
		       (double)b->levels / (double)b->samples;
}

static void drop_explained(struct episodes *bursts)
{
	u32 kept = 0;

	vec_sort(&bursts->list, by_thread);
	vec_each(&bursts->list, a)
		for (struct episode *b = a + 1;
		     b < bursts->list.at + bursts->list.len && b->task == a->task && overlap(a, b);
		     b++)
			if (explains(a, b))
				b->is_explained = true;
			else if (explains(b, a))
				a->is_explained = true;
	vec_each(&bursts->list, burst)
		if (!burst->is_explained)
			bursts->list.at[kept++] = *burst;
	bursts->list.len = kept;
}

int bursts_find(struct episodes *bursts, const struct report *report, u32 event, struct err *err)
{
	for (int kind = 0; kind < EPISODE_KINDS; kind++) {
		struct episodes episodes = { 0 };
		bool added = episodes_find(&episodes, report, event, kind) &&
			     add_bursts(bursts, &episodes);

		vec_free(&episodes.list);
		if (!added)
			return err_memory(err);
	}
	drop_explained(bursts);
	vec_sort(&bursts->list, by_score);
	return 0;
}
