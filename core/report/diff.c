//kconfig: config FEATURE_DIFF
//kconfig:	bool "report --diff: compare two profiles"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT

#include "core/report/diff.h"

#include <math.h>

#include "core/base/text.h"

#define FALSE_ALARM 0.01 /* the chance that noise alone marks any share, or any cost */
#define Z_ONE_SIDED_95 1.645
#define BOTH_SIDES (1 << SIDE_NEW | 1 << SIDE_OLD)

/* Images are matched by base name, because two builds seldom lie in one directory. */
struct image_match {
	u32 key;
	u8 seen, named; /* a bit for each side */
	bool is_program;
};

/* The functions of one mangled name, as a bit for each twin. */
struct name_match {
	struct diff_key key;
	u64 twins[SIDES];
};

struct matching {
	struct report *report;
	row_table rows[SIDES];
	TABLE(struct image_match) images;
	TABLE(struct name_match) names;
	bool renamed_program; /* each side has one program that the other lacks */
};

static struct image_match *match_image(struct matching *matching, u32 place)
{
	char name[256];
	u32 key, id;

	TEXT_COPY(name, path_base(report_image_path(matching->report, place)));
	key = strings_intern(&matching->report->strings, name);
	id = key == NONE ? NONE : table_intern(&matching->images, &key);
	return id == NONE ? NULL : &matching->images.at[id];
}

static bool match_images(struct matching *matching)
{
	const struct report *report = matching->report;
	u32 lone_programs[BOTH_SIDES + 1] = { 0 };

	for (u32 side = 0; side < SIDES; side++)
		vec_each(&matching->rows[side], row) {
			const struct place_key *place = &report->places.at[row->key.place].key;
			struct image_match *match = match_image(matching, row->key.place);

			if (!match)
				return false;
			match->seen |= 1 << side;
			match->named |= (place->symbol != 0) << side;
			match->is_program |= report->images.at[place->image].is_program;
		}
	vec_each(&matching->images, match)
		lone_programs[match->seen] += match->is_program;
	matching->renamed_program =
		lone_programs[1 << SIDE_NEW] == 1 && lone_programs[1 << SIDE_OLD] == 1;
	return true;
}

/* Gives the key without the twin; false for lack of memory. */
static bool key_of_row(struct matching *matching, struct row_key from, struct diff_key *key)
{
	struct report *report = matching->report;
	const struct image_match *match = match_image(matching, from.place);
	const struct place_key *place = &report->places.at[from.place].key;
	bool names_lost = finding_of(&report->findings, FINDING_IMAGE_CHANGED) ||
			  finding_of(&report->findings, FINDING_IMAGE_MISSING);

	if (!match)
		return false;
	*key = (struct diff_key){ 0, place->symbol, from.task, place->mangled };
	/* Where one build's names are gone, each function of the other would look new. */
	if (names_lost && match->seen == BOTH_SIDES && match->named != BOTH_SIDES)
		key->symbol = key->mangled = 0;
	/* A file that only one side has may be the other's under a new name or version. */
	if (match->seen == BOTH_SIDES ||
	    !(key->symbol || (match->is_program && matching->renamed_program)))
		key->image = match->key;
	return true;
}

static bool match_names(struct matching *matching)
{
	for (u32 side = 0; side < SIDES; side++)
		vec_each(&matching->rows[side], row) {
			u32 twin = matching->report->places.at[row->key.place].key.twin, id;
			struct diff_key key;

			id = key_of_row(matching, row->key, &key)
				     ? table_intern(&matching->names, &key)
				     : NONE;
			if (id == NONE)
				return false;
			matching->names.at[id].twins[side] |= 1ULL << MIN(twin, 63);
		}
	return true;
}

/*
 * Namesakes that lack a counterpart are compared as one: a rebuild may have changed a function's
 * parameters or its hash, and twins that only one side has hit shift the numbers of the others.
 */
static struct diff_row *match_row(struct matching *matching, diff_table *rows, struct row_key from)
{
	struct report *report = matching->report;
	struct place_key place = report->places.at[from.place].key;
	struct diff_key key;
	u32 known = rows->len, id;

	if (!key_of_row(matching, from, &key))
		return NULL;
	id = table_find(&matching->names, &key);
	if (id == NONE ||
	    matching->names.at[id].twins[SIDE_NEW] != matching->names.at[id].twins[SIDE_OLD])
		key.mangled = 0;
	key.twin = key.mangled ? place.twin : 0;
	id = table_intern(rows, &key);
	/* Offsets move with each build, so code without a name is compared as a whole. */
	if (!key.symbol) {
		from.place = report_place(report, place, FIELD_IMAGE);
	} else if (!key.mangled && id < known) {
		place.mangled = place.twin = 0;
		from.place = report_place(report, place, BY_SYMBOL);
	}
	if (id == NONE || from.place == NONE)
		return NULL;
	rows->at[id].shown = from;
	return &rows->at[id];
}

static bool match_frames(struct matching *matching, struct diff *diff)
{
	for (u32 place = 0, known = matching->report->places.len; place < known; place++) {
		const struct diff_row *row =
			match_row(matching, &diff->frames, (struct row_key){ place });
		u32 *frame = row ? vec_push(&diff->frame_of_place) : NULL;

		if (!frame)
			return false;
		*frame = (u32)(row - diff->frames.at);
	}
	return true;
}

/* Nanoseconds for each unit of the event's weight. */
static double time_per_weight(const struct report *report, u32 event)
{
	u32 id = report_clock(report, event);
	const struct report_event *shown = &report->events.at[event], *clock;

	if (event_has_waits(shown->flags))
		return 1;
	if (id == NONE)
		return NAN;
	clock = &report->events.at[id];
	return (double)(clock->busy.weight + clock->unselected.weight) /
	       (double)(shown->busy.weight + shown->unselected.weight);
}

static bool add_sides(struct matching *matching, struct diff *diff, unsigned fields)
{
	struct report *report = matching->report;

	for (u32 side = 0; side < SIDES; side++)
		if (!report_rows(report, diff->events[side], fields, &matching->rows[side]))
			return false;
	if (!match_images(matching) || !match_names(matching))
		return false;
	for (u32 side = SIDES; side--;) {
		double pace = time_per_weight(report, diff->events[side]);

		diff->whole.self[side] = report->events.at[diff->events[side]].busy;
		diff->whole.time_ns[side] = pace * (double)diff->whole.self[side].weight;
		vec_each(&matching->rows[side], from) {
			struct diff_row *row = match_row(matching, &diff->rows, from->key);

			if (!row)
				return false;
			tally_add(&row->self[side], &from->self);
			row->time_ns[side] +=
				fields & CODE_FIELDS || __builtin_isnan(pace) ||
						event_has_waits(
							report->events.at[diff->events[side]].flags)
					? pace * (double)from->self.weight
					: (double)from->clock.weight;
		}
	}
	return true;
}

/* Bonferroni's bound: the z at which the two normal tails of all the tests hold FALSE_ALARM. */
static double critical_z(u32 tests)
{
	/* The density at 2.5, then stepped along with z. A tail is under density / z. */
	double z = 2.5, density = 0.0175283;

	while (2 * density / z * tests > FALSE_ALARM) {
		density *= 1 - z / 1024;
		z += 1.0 / 1024;
	}
	return z;
}

/*
 * `step` is what one sample is worth on each side. Where one side has few samples, the normal curve
 * about the pooled level is too thin above it, and the one about the mean root too thin below, so
 * the wider is taken. Half a step allows for counts being whole.
 */
static bool differ(const double value[SIDES], const double step[SIDES], bool are_shares, double z)
{
	bool mirrored = are_shares && value[0] + value[1] > 1;
	double a = mirrored ? 1 - value[0] : value[0], b = mirrored ? 1 - value[1] : value[1];
	double steps = step[0] + step[1], root = (sqrt(a) + sqrt(b)) / 2;
	double level = (a * step[1] + b * step[0]) / steps;

	level = MAX(level, root * root);
	return fabs(a - b) - steps / 2 >
	       z * sqrt(level * (are_shares ? 1 - MIN(level, 0.5) : 1) * steps);
}

static void judge(struct diff *diff, struct diff_row *row)
{
	double cost[SIDES], cost_step[SIDES], share[SIDES], share_step[SIDES];
	double allowed = 1 + diff->fail_over / 100, noise;

	for (u32 side = 0; side < SIDES; side++) {
		const struct tally *whole = &diff->whole.self[side];

		cost[side] = (double)row->self[side].weight;
		cost_step[side] = diff_cost_step(diff, side);
		share[side] = cost[side] / (double)whole->weight;
		share_step[side] = cost_step[side] / (double)whole->weight;
	}
	row->change =
		row->self[SIDE_OLD].weight ? 100 * (cost[SIDE_NEW] / cost[SIDE_OLD] - 1) : NAN;
	row->share_significant = differ(share, share_step, true, diff->critical_z);
	row->cost_significant = differ(cost, cost_step, false, diff->critical_z);
	noise = sqrt(row->self[SIDE_NEW].squares + allowed * allowed * row->self[SIDE_OLD].squares);
	row->regressed = diff->fail_over >= 0 && row->cost_significant &&
			 cost[SIDE_NEW] - allowed * cost[SIDE_OLD] > Z_ONE_SIDED_95 * noise;
	diff->regressed += row->regressed;
}

static u64 cost_gap(const struct diff_row *row)
{
	u64 a = row->self[SIDE_NEW].weight, b = row->self[SIDE_OLD].weight;

	return a > b ? a - b : b - a;
}

static bool is_significant(const struct diff_row *row)
{
	return row->share_significant || row->cost_significant;
}

static int compare_changes(const void *first, const void *second)
{
	const struct diff_row *a = first, *b = second;

	if (is_significant(a) != is_significant(b))
		return is_significant(b) - is_significant(a);
	if (cost_gap(a) != cost_gap(b))
		return cost_gap(a) < cost_gap(b) ? 1 : -1;
	if (a->shown.place != b->shown.place)
		return a->shown.place < b->shown.place ? -1 : 1;
	return (a->shown.task > b->shown.task) - (a->shown.task < b->shown.task);
}

int diff_compare(struct diff *diff, struct report *report, unsigned fields, struct err *err)
{
	const struct report_event *new = &report->events.at[diff->events[SIDE_NEW]];
	const struct report_event *old = &report->events.at[diff->events[SIDE_OLD]];
	struct matching matching = { .report = report };
	bool added;

	if (!new->busy.samples || !old->busy.samples)
		return err_set(err,
			       "the %s profile has no samples to compare; record for longer, "
			       "or loosen the filters",
			       new->busy.samples ? "old" : "new");
	if (!names_equal(new->name, old->name))
		return err_set(err,
			       "the old profile is of %s and the new one of %s, which cannot "
			       "be compared; record both with the same -e",
			       old->name, new->name);
	added = add_sides(&matching, diff, fields) &&
		(!ENABLED(FORMAT_FLAMEGRAPH) || !diff->wants_frames ||
		 match_frames(&matching, diff));
	table_free(&matching.rows[SIDE_NEW]);
	table_free(&matching.rows[SIDE_OLD]);
	table_free(&matching.images);
	table_free(&matching.names);
	if (!added)
		return err_memory(err);
	if ((new->flags ^ old->flags) & EVENT_NO_KERNEL)
		finding_add(&report->findings, FINDING_KERNEL_HIDDEN, SEVERITY_WARNING,
			    "Record both as the same user and with the same -e.",
			    "Only the %s profile has kernel time, which shows as a change.",
			    new->flags &EVENT_NO_KERNEL ? "old" : "new");
	diff->critical_z = critical_z(diff->rows.len + 1);
	judge(diff, &diff->whole);
	vec_each(&diff->rows, row) {
		judge(diff, row);
		diff->significant += is_significant(row);
	}
	vec_sort(&diff->rows, compare_changes);
	return 0;
}

void diff_free(struct diff *diff)
{
	table_free(&diff->rows);
	table_free(&diff->frames);
	vec_free(&diff->frame_of_place);
}
