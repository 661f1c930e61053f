//kconfig: config FEATURE_STACK_FIT
//kconfig:	bool "fit the size of the stack copy to the program"
//kconfig:	depends on SOURCE_PERF
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, stacks of over 8 KiB need --stack-size.
/*
 * A sample takes the whole size of its copy in the ring, however shallow its stack is, and an open
 * event's size cannot be changed. So each lane is opened in up to three sizes, of which one runs.
 * Enabling and disabling reach the threads that inherited them, and leave periods as they are, so a
 * change of size costs no sample and favours no code.
 */

#include "core/source/perf/perf.h"
#include "core/sys/clock.h"

#define MIDDLE_COPY (24U << 10)
/* A ring holds samples for at least so long, and longer for a size that is not yet known to help. */
#define LEAST_ROOM_MS 20
#define FIRST_ROOM_MS 60
#define LEAST_SAMPLES_IN_RING 4
#define FIRST_PATIENCE 256
#define MOST_PATIENCE 16384
#define FIRST_HOLD_NS (10 * MILLISECOND)
#define LONGEST_HOLD_NS (10 * SECOND)

static u32 ring_bytes(const struct perf_source *perf)
{
	u32 bytes = 0;

	vec_each(&perf->posts, post)
		bytes = MAX(bytes, post->ring.bytes);
	return bytes;
}

static u64 samples_in(const struct perf_source *perf, u32 ms)
{
	return MAX(perf_stack_rate(perf) * ms / 1000, LEAST_SAMPLES_IN_RING);
}

static u32 largest_copy(const struct perf_source *perf, u32 ms)
{
	return (u32)MIN(ring_bytes(perf) / samples_in(perf, ms), MOST_STACK_COPY) & ~7U;
}

/* What it names would let the next recording start with the largest copy. */
static void tell_limit(const struct perf_source *perf, u32 largest)
{
	const struct planned_event *first = &perf->streams[0].planned;
	u64 held = ring_bytes(perf) / MOST_STACK_COPY, wanted = samples_in(perf, FIRST_ROOM_MS);
	struct copy_limit limit = { 0 };

	if (largest < MOST_STACK_COPY) {
		u64 needed = ring_bytes(perf);

		while (needed < wanted * MOST_STACK_COPY)
			needed *= 2;
		limit = (struct copy_limit){ largest,
					     .locked_kib = (u32)(needed / 1024 * perf->posts.len) };
		if (held >= LEAST_SAMPLES_IN_RING && (first->rate_hz || first->event.is_clock))
			limit.rate_hz =
				(u32)(SECOND / perf_mean_gap_ns(perf) * held / (wanted + 1));
	}
	sink_limit_copy(perf->source->sink, &limit);
}

void perf_plan_copies(struct perf_source *perf)
{
	struct copy_fit *fit = &perf->fit;
	u32 largest = largest_copy(perf, LEAST_ROOM_MS);

	if (!fit->is_wanted || perf->lean)
		return;
	if (largest >= MIDDLE_COPY / 2 * 3)
		fit->sizes[fit->count++] = MIDDLE_COPY;
	if (largest >= fit->sizes[0] / 2 * 3)
		fit->sizes[fit->count++] = largest;
	tell_limit(perf, fit->sizes[fit->count - 1]);
	/* Starting large, a brief program's stacks are whole too. */
	while (fit->current + 1 < fit->count &&
	       fit->sizes[fit->current + 1] <= largest_copy(perf, FIRST_ROOM_MS))
		fit->current++;
	perf->needs.stack_bytes = fit->sizes[fit->current];
	fit->patience = FIRST_PATIENCE;
	fit->hold_ns = FIRST_HOLD_NS;
}

/* Sizes were opened in rising order; each old one stops just before its successor starts. */
static void change_copy(struct perf_source *perf, u32 copy)
{
	struct copy_fit *fit = &perf->fit;
	u32 old = fit->current, count = perf->descriptors.len;

	for (u32 i = 0; i < count && copy != old; i++) {
		const struct descriptor *each =
			&perf->descriptors.at[copy > old ? i : count - 1 - i];

		if (each->stream == TRACKER || perf_copies_of(perf, each->stream) == 1 ||
		    !perf_has_turn(perf, each))
			continue;
		if (each->copy == old)
			sys_ioctl(each->fd, PERF_EVENT_IOC_DISABLE, 0);
		else if (each->copy == copy)
			sys_ioctl(each->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
	fit->current = copy;
	fit->calm = (struct stack_use){ 0 };
	perf->needs.stack_bytes = fit->sizes[copy];
}

static bool has_full_ring(const struct perf_source *perf)
{
	vec_each(&perf->posts, post)
		if (post->full)
			return true;
	return false;
}

void perf_fit_copy(struct perf_source *perf, u64 now)
{
	struct copy_fit *fit = &perf->fit;
	u32 largest = fit->count - 1, fitting = 0;
	struct stack_use use;

	if (!largest)
		return;
	use = sink_take_stack_use(perf->source->sink);
	fit->calm.samples += use.samples;
	fit->calm.reach = MAX(fit->calm.reach, use.reach);
	while (fitting < largest && fit->sizes[fitting] < fit->calm.reach)
		fitting++;
	if (fit->current && has_full_ring(perf)) {
		/* A cut stack is better than a lost sample. */
		fit->held_until_ns = now + fit->hold_ns;
		fit->hold_ns = MIN(4 * fit->hold_ns, LONGEST_HOLD_NS);
		change_copy(perf, fit->current - 1);
	} else if (fitting > fit->current && now >= fit->held_until_ns) {
		/* A cut stack does not show how deep it was, and each time it comes costs more. */
		fit->patience = MIN(4 * fit->patience, MOST_PATIENCE);
		change_copy(perf, largest);
	} else if (fit->calm.samples >= fit->patience) {
		change_copy(perf, MIN(fitting, fit->current));
	}
}
