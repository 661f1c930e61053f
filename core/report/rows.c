#include "core/report/rows.h"

#include <math.h>

#define Z_95 1.96

static struct tally tally_of_running(const struct tally *tally)
{
	struct tally running = *tally;

	if (ENABLED(WAITS) && tally->waited) {
		running.weight -= tally->waited;
		running.squares *= (double)running.weight / (double)tally->weight;
	}
	return running;
}

static bool add_count(struct report *report, u32 count_id, unsigned fields, bool is_clock,
		      row_table *rows)
{
	const struct report_count *count = &report->counts.at[count_id];
	struct row_key key = {
		.task = report_task(report, report->tasks.at[count->key.task].key, fields),
	};

	for (u32 node = count->key.node; node != NONE; node = report->nodes.at[node].key.caller) {
		u32 place = report->nodes.at[node].key.place, id;
		struct report_row *row;

		if (node != count->key.node && report_is_cut(report, place))
			break;
		key.place = report_place(report, report->places.at[place].key, fields);
		id = key.place == NONE || key.task == NONE ? NONE : table_intern(rows, &key);
		if (id == NONE)
			return false;
		row = &rows->at[id];
		if (is_clock) {
			struct tally running = tally_of_running(&count->tally);

			tally_add(&row->clock, &running);
			break;
		}
		if (node == count->key.node)
			tally_add(&row->self, &count->tally);
		if (!ENABLED(FEATURE_CALL_GRAPH))
			break;
		if (row->last_count != count_id + 1)
			tally_add(&row->total, &count->tally);
		row->last_count = count_id + 1;
		if (!(fields & FIELD_STACK))
			break;
	}
	return true;
}

static bool add_callers(const struct report_event *event, row_table *rows)
{
	for (struct row_key key = { 0 }; key.place < event->callers.len; key.place++) {
		const struct tally *tally = &event->callers.at[key.place].tally;
		u32 id;

		if (!tally->samples)
			continue;
		id = table_intern(rows, &key);
		if (id == NONE)
			return false;
		tally_add(&rows->at[id].total, tally);
	}
	return true;
}

bool report_rows(struct report *report, u32 event, unsigned fields, row_table *rows)
{
	u32 clock = fields & CODE_FIELDS ? NONE : report_clock(report, event);

	for (u32 id = 0; id < report->counts.len; id++) {
		u32 own = report->counts.at[id].key.event;

		if ((own == event && !add_count(report, id, fields, false, rows)) ||
		    (own == clock && !add_count(report, id, fields, true, rows)))
			return false;
	}
	if (ENABLED(FEATURE_CALL_GRAPH) && fields & FIELD_STACK &&
	    !add_callers(&report->events.at[event], rows))
		return false;
	/* A CPU that was watched and stayed idle is a result too. */
	for (u32 cpu = 0; fields == FIELD_CPU && cpu < report->cpus.len; cpu++) {
		struct row_key key = { 0 };

		if (!report->run.system_wide || report->select || !report->cpus.at[cpu].covered_ns)
			continue;
		key.task = report_task(report, (struct task_key){ .cpu = cpu }, fields);
		if (key.task == NONE || table_intern(rows, &key) == NONE)
			return false;
	}
	return true;
}

int rows_compare_names(const struct report *report, struct row_key a, struct row_key b)
{
	const struct place_key *x = &report->places.at[a.place].key;
	const struct place_key *y = &report->places.at[b.place].key;
	const struct task_key *s = &report->tasks.at[a.task].key;
	const struct task_key *t = &report->tasks.at[b.task].key;
	const u32 names[][2] = {
		{ x->symbol, y->symbol },
		{ report->images.at[x->image].key.path, report->images.at[y->image].key.path },
		{ s->process, t->process },
		{ s->thread, t->thread },
	};

	for (u32 i = 0; i < ARRAY_LEN(names); i++)
		if (names[i][0] != names[i][1])
			return strcmp(report_text(report, names[i][0]),
				      report_text(report, names[i][1]));
	if (s->cpu != t->cpu)
		return COMPARE(s->cpu, t->cpu);
	return a.place != b.place ? COMPARE(a.place, b.place) : COMPARE(a.task, b.task);
}

/* qsort passes no context. */
static struct {
	const struct report *report;
	bool by_total;
} sorting;

static int compare_rows(const void *first, const void *second)
{
	const struct report_row *a = first, *b = second;

	if (ENABLED(FEATURE_CALL_GRAPH) && a->total.weight != b->total.weight &&
	    (sorting.by_total || a->self.weight == b->self.weight))
		return a->total.weight < b->total.weight ? 1 : -1;
	if (a->self.weight != b->self.weight)
		return a->self.weight < b->self.weight ? 1 : -1;
	return rows_compare_names(sorting.report, a->key, b->key);
}

void rows_sort(const struct report *report, row_table *rows, bool by_total)
{
	sorting.report = report;
	sorting.by_total = by_total;
	vec_sort(rows, compare_rows);
	sorting.report = NULL;
}

double tally_unevenness(const struct tally *tally)
{
	double weight = (double)tally->weight;

	return tally->squares * (double)tally->samples / (weight * weight);
}

void report_even_out(struct report *report, u32 event)
{
	const struct tally *all = &report->events.at[event].busy;
	double ratio = (double)all->samples / (double)all->weight, owed = 0.5;

	vec_each(&report->counts, count)
		if (count->key.event == event) {
			owed += ratio * (double)count->tally.weight;
			count->tally.samples = (u64)owed;
			owed -= (double)count->tally.samples;
		}
}

/* Wilson's interval, which unlike the usual one holds for rare rows and near 0 and 100. */
struct estimate estimate_share(const struct tally *part, const struct tally *whole)
{
	double all = (double)whole->weight, share, spread, variance, inverse_n, k, lean;

	if (!whole->weight)
		return (struct estimate){ 0, 100 };
	share = (double)part->weight / all;
	spread = share * (1 - share);
	/* Samples of unequal weight tell as much as fewer equal ones, also if this row got none. */
	inverse_n = whole->squares / (all * all);
	variance = (1 - share) * (1 - share) * part->squares +
		   share * share * (whole->squares - part->squares);
	if (spread > 0 && variance > spread * whole->squares)
		inverse_n = variance / (spread * all * all);
	k = Z_95 * Z_95 * inverse_n;
	/* The interval leans towards a half; the margin covers its longer arm. */
	lean = k * fabs(0.5 - share);
	return (struct estimate){ 100 * share,
				  100 * (lean + sqrt(k * spread + k * k / 4)) / (1 + k) };
}

struct estimate row_cpu_use(const struct report *report, u32 event, unsigned fields,
			    const struct report_row *row)
{
	u32 id = report_clock(report, event);
	const struct report_event *clock;
	double span, use, variance = row->clock.squares, step;

	if (id == NONE || !report->events.at[id].covered_ns)
		return (struct estimate){ NAN, NAN };
	clock = &report->events.at[id];
	span = (double)clock->covered_ns;
	use = (double)row->clock.weight / span;
	/*
	 * Where the row cannot be on two CPUs at once the count is binomial, but for a quarter of the
	 * variance: the gaps are random, so even a row that always runs gets a varying count.
	 */
	if (fields & FIELD_CPU ||
	    (fields & FIELD_THREAD && report->tasks.at[row->key.task].key.tid != FOLDED_ID))
		variance *= 1 - 0.75 * MIN(use, 1);
	step = Z_95 * Z_95 / 2 * (double)clock->period;
	return (struct estimate){
		100 * use, 100 * (step + sqrt(Z_95 * Z_95 * variance + step * step)) / span
	};
}
