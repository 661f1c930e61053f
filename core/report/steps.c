//build: TIMELINE

#include "core/report/steps.h"

#include <math.h>

#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define MAX_STEPS 1000000
#define MOST_CHOSEN_STEPS 100
#define USUAL_STEP_NS (100 * MILLISECOND)
#define FEWEST_USUAL_STEPS 5

static u64 choose_step(u64 length_ns, u64 grain_ns)
{
	static const u32 round_ms[] = { 200,   500,    1000,   2000,   5000,    10000,  30000,
					60000, 120000, 300000, 600000, 1800000, 3600000 };
	u64 least = MAX(length_ns / MOST_CHOSEN_STEPS, grain_ns), step = USUAL_STEP_NS;

	if (length_ns < FEWEST_USUAL_STEPS * step && least <= step / 10)
		return step / 10;
	for (u32 i = 0; step < least; i++)
		step = i < ARRAY_LEN(round_ms) ? round_ms[i] * MILLISECOND : 2 * step;
	return step;
}

static bool lay_out(struct steps *steps, const struct report_times *times)
{
	vec_each(&times->spans, span)
		for (u64 from = span->from_ns; from < span->to_ns;) {
			u64 index = from / steps->step_ns;
			u64 length =
				MIN(steps->step_ns - from % steps->step_ns, span->to_ns - from);
			u32 id = table_intern(&steps->rows, &index);

			if (id == NONE)
				return false;
			if (!steps->rows.at[id].length_ns)
				steps->rows.at[id].from_ns = from;
			steps->rows.at[id].length_ns += length;
			from += length;
		}
	return true;
}

/* A function's weight in the latest step that it ran in. */
struct running_sum {
	const struct step *step;
	u64 weight;
};

static void add_moments(struct steps *steps, const struct report *report, u32 event,
			struct running_sum *sums)
{
	u32 clock = report_clock(report, event);
	struct step *step = steps->rows.at;

	vec_each(&report->times.moments, moment) {
		const struct report_count_key *key = &report->counts.at[moment->count].key;
		u32 place = report->nodes.at[key->node].key.place;
		struct running_sum *sum = &sums[place];

		while (step->key < moment->time_ns / steps->step_ns)
			step++;
		if (key->event == clock && !moment->is_wait)
			step->clock_ns += moment->weight;
		if (key->event != event)
			continue;
		step->busy.samples += moment->samples;
		step->busy.weight += moment->weight;
		*sum = (struct running_sum){ step, moment->weight +
							   (sum->step == step ? sum->weight : 0) };
		if (sum->weight > step->top_weight) {
			step->top_weight = sum->weight;
			step->top_place = place;
		}
	}
}

int steps_make(struct steps *steps, const struct report *report, u32 event, struct err *err)
{
	struct running_sum *sums;
	u64 length = times_length_ns(&report->times);

	if (!steps->step_ns)
		steps->step_ns = choose_step(length, report->times.grain_ns);
	if (length / steps->step_ns > MAX_STEPS)
		return err_usage(
			err, "that --step gives over a million rows; lengthen it, or narrow the "
			     "span with --since and --until");
	sums = lay_out(steps, &report->times) ? sys_alloc(report->places.len * sizeof(*sums))
					      : NULL;
	if (!sums)
		return err_memory(err);
	add_moments(steps, report, event, sums);
	sys_free(sums);
	return 0;
}

double step_cpu_use(const struct step *step, const struct report *report, u32 event)
{
	u32 clock = report_clock(report, event);

	if (clock == NONE)
		return NAN;
	/* One sample in the sliver at an end of the recording is no load of several CPUs. */
	return 100 * (double)step->clock_ns /
	       (double)MAX(step->length_ns, report->events.at[clock].period);
}
