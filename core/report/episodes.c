//build: TIMELINE

#include "core/report/episodes.h"

#include <math.h>

#include "core/sys/memory.h"

#define BUSY_PART (1.0 / 3) /* of the time, on a CPU */
#define SHORTEST_LIFE 0.1   /* of the recording; a shorter spell of work is a burst in itself */
#define FAINTEST_SCORE 4
#define RATE_NOISE 2.0 /* periods are drawn at random */

struct lane {
	bool sleeps;
	double samples, ticks;
	double tick; /* of its latest sample */
	u64 last_ns; /* when that was, in recorded time */
	u64 first_ns;
};

/* One function in one thread. Its height rises with each hit and sinks with each other tick. */
struct trail {
	struct trail_key {
		u32 place, task;
	} key;
	const struct moment *last_moment; /* so that recursion counts once */
	double hits, gain, loss;
	double height, first_tick, last_tick;
	u64 samples, levels;
	/* The episode under way, as far as its highest point: */
	double peak, peak_tick;
	struct episode episode;
};

struct search {
	struct episodes *episodes;
	const struct report *report;
	u32 event;
	struct lane *lanes; /* by task */
	double pace_ns;     /* at the present moment */
	TABLE(struct trail) trails;
	bool is_counting; /* the first pass learns how often each function runs */
	bool failed;
};

/* log1p serves throughout, as the C library's log brings 4 KiB of tables. */
static double log_likelihood(double hits, double ticks)
{
	double misses = ticks - hits;

	if (hits <= 0 || misses <= 0)
		return 0;
	return hits * log1p(-misses / ticks) + misses * log1p(-hits / ticks);
}

static void end_episode(struct search *search, const struct trail *trail)
{
	const struct lane *lane = &search->lanes[trail->key.task];
	double hits = (double)trail->episode.samples, ticks = trail->peak_tick - trail->first_tick;
	double score = log_likelihood(hits, ticks) +
		       log_likelihood(trail->hits - hits, lane->ticks - ticks) -
		       log_likelihood(trail->hits, lane->ticks);
	struct episode *episode;

	if (hits < 2 || score < FAINTEST_SCORE)
		return;
	episode = vec_push(&search->episodes->list);
	search->failed |= !episode;
	if (!episode)
		return;
	*episode = trail->episode;
	episode->score = score;
	episode->part = ticks / lane->ticks;
	episode->inside = hits / ticks;
	episode->outside = (trail->hits - hits) / (lane->ticks - ticks);
	episode->thread_sleeps = lane->sleeps;
}

/* Page's cumulative sum: an episode runs from where the height leaves zero to where it peaks. */
static void add_hit(struct search *search, struct trail *trail, const struct moment *moment,
		    u32 level)
{
	double tick = search->lanes[trail->key.task].tick, before = tick - moment->samples;
	u64 half_pace = (u64)(search->episodes->pace_ns / 2);

	trail->height -= trail->loss * (before - trail->last_tick);
	if (trail->height <= 0) {
		end_episode(search, trail);
		trail->height = trail->peak = 0;
		trail->samples = trail->levels = 0;
		trail->first_tick = before;
		trail->episode =
			(struct episode){ trail->key.place, trail->key.task,
					  moment->time_ns - MIN(half_pace, moment->time_ns) };
	}
	trail->last_tick = tick;
	trail->height += trail->gain * moment->samples;
	trail->samples += moment->samples;
	trail->levels += (u64)level * moment->samples;
	if (trail->height <= trail->peak)
		return;
	trail->peak = trail->height;
	trail->peak_tick = tick;
	trail->episode.to_ns = moment->time_ns + half_pace;
	trail->episode.samples = trail->samples;
	trail->episode.levels = trail->levels;
}

static void add_stack(struct search *search, const struct moment *moment)
{
	const struct report *report = search->report;
	const struct report_count_key *count = &report->counts.at[moment->count].key;
	u32 level = 0;

	for (u32 node = count->node; node != NONE; node = report->nodes.at[node].key.caller) {
		struct trail_key key = { report->nodes.at[node].key.place, count->task };
		u32 id = table_intern(&search->trails, &key);

		search->failed |= id == NONE;
		if (id == NONE || report_is_cut(report, key.place))
			return;
		if (search->trails.at[id].last_moment == moment)
			continue;
		search->trails.at[id].last_moment = moment;
		if (search->is_counting)
			search->trails.at[id].hits += moment->samples;
		else
			add_hit(search, &search->trails.at[id], moment, level++);
	}
}

/* The collector may have changed its rate, and more samples are then no sign of more work. */
static double pace_at(const struct search *search, const struct moment *moment)
{
	const struct report_event *event = &search->report->events.at[search->event];
	double stretch = (double)moment->weight / moment->samples * (double)event->busy.samples /
			 (double)event->busy.weight;
	bool is_usual = !moment->weight || event_has_waits(event->flags) ||
			(stretch < RATE_NOISE && stretch > 1 / RATE_NOISE);

	return search->episodes->pace_ns * (is_usual ? 1 : stretch);
}

/* A gap that the coarseness of the times explains is none. */
static void advance(const struct search *search, struct lane *lane, u64 now_ns, u32 samples)
{
	u64 gap = now_ns - lane->last_ns;

	gap -= MIN(gap, search->report->times.grain_ns);
	lane->tick += lane->sleeps ? MAX(samples, floor((double)gap / search->pace_ns)) : samples;
	lane->last_ns = now_ns;
}

static bool is_whole_wait(const struct moment *moment)
{
	return ENABLED(WAITS) && moment->length_us;
}

static void pass_over_moments(struct search *search)
{
	const struct report *report = search->report;
	const struct time_span *span = report->times.spans.at;
	u64 earlier_spans_ns = 0;

	search->pace_ns = search->episodes->pace_ns;
	vec_each(&report->times.moments, moment) {
		const struct report_count_key *count = &report->counts.at[moment->count].key;

		for (; moment->time_ns >= span->to_ns; span++)
			earlier_spans_ns += span->to_ns - span->from_ns;
		if (count->event != search->event || !moment->samples || is_whole_wait(moment))
			continue;
		search->pace_ns = pace_at(search, moment);
		advance(search, &search->lanes[count->task],
			earlier_spans_ns + moment->time_ns - span->from_ns, moment->samples);
		add_stack(search, moment);
	}
}

static void sort_out_threads(struct search *search)
{
	const struct report *report = search->report;
	const struct report_event *event = &report->events.at[search->event];
	double length = (double)times_length_ns(&report->times), cpu_ns = 0;
	u32 clock =
		event_has_waits(event->flags) ? search->event : report_clock(report, search->event);

	if (clock != NONE)
		cpu_ns = (double)(report->events.at[clock].busy.weight +
				  report->events.at[clock].unselected.weight);
	search->episodes->pace_ns = (cpu_ns > 0 ? cpu_ns : length) /
				    (double)(event->busy.samples + event->unselected.samples);
	vec_each(&report->times.moments, moment) {
		const struct report_count_key *count = &report->counts.at[moment->count].key;
		struct lane *lane = &search->lanes[count->task];

		if (count->event != search->event || is_whole_wait(moment))
			continue;
		lane->first_ns = lane->samples > 0 ? lane->first_ns : moment->time_ns;
		lane->last_ns = moment->time_ns;
		lane->samples += moment->samples;
	}
	for (struct lane *lane = search->lanes; lane < search->lanes + report->tasks.len; lane++) {
		double life = fmin((double)(lane->last_ns - lane->first_ns), length);

		lane->sleeps = lane->samples * search->episodes->pace_ns <
			       BUSY_PART * (life < SHORTEST_LIFE * length ? length : life);
		lane->last_ns = 0;
	}
}

static void count_hits(struct search *search)
{
	const struct report *report = search->report;
	u64 length = times_length_ns(&report->times);

	search->is_counting = true;
	pass_over_moments(search);
	search->is_counting = false;
	for (struct lane *lane = search->lanes; lane < search->lanes + report->tasks.len; lane++) {
		advance(search, lane, length, 0);
		*lane = (struct lane){ lane->sleeps, lane->samples, lane->tick };
	}
}

/* The steps are the evidence of a tick for a raised rate, against the usual one. */
static void set_steps(struct search *search, enum episode_kind kind)
{
	vec_each(&search->trails, trail) {
		double ticks = search->lanes[trail->key.task].ticks, usual = trail->hits / ticks;
		double raised = kind == EPISODES_DENSE ? (3 + usual) / 4 : sqrt(usual);

		trail->last_moment = NULL;
		if (usual <= 0 || usual >= 1)
			continue;
		trail->gain = log1p((raised - usual) / usual);
		trail->loss = log1p((raised - usual) / (1 - raised));
		search->episodes->tries += ticks;
	}
}

bool episodes_find(struct episodes *episodes, const struct report *report, u32 event,
		   enum episode_kind kind)
{
	struct search search = { episodes, report, event };

	if (!report->events.at[event].busy.samples)
		return true;
	search.lanes = sys_alloc(report->tasks.len * sizeof(*search.lanes));
	if (!search.lanes)
		return false;
	sort_out_threads(&search);
	count_hits(&search);
	set_steps(&search, kind);
	pass_over_moments(&search);
	vec_each(&search.trails, trail)
		end_episode(&search, trail);
	table_free(&search.trails);
	sys_free(search.lanes);
	return !search.failed;
}
