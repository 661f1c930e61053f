//kconfig: config FORMAT_FOLDED
//kconfig:	bool "Folded stacks, for FlameGraph and speedscope"
//kconfig:	default y
//kconfig:	depends on APPLET_REPORT

#include "core/format/format.h"
#include "core/format/names.h"

#define UNEVEN 1.05 /* the mean square period over the squared mean; varied periods give 1.04 */

static void write_frame(struct out *out, const char *name)
{
	out_name_replacing(out, *name ? name : "[unknown]", ';', ":");
}

/* FlameGraph takes a leaf such as "pool 12" for a name and the first of two counts. */
static bool ends_like_a_count(const char *name)
{
	const char *blank = strrchr(name, ' ');

	return blank && !blank[1 + strspn(blank + 1, "0123456789.")];
}

/*
 * Readers take each sample to weigh the same. A clock's do, but for chance. Where other periods
 * differ, the samples are dealt out again by weight: this returns how many a unit of it gets, or 0.
 */
static double samples_per_weight(const struct view *view)
{
	const struct report_event *event = view_event(view);
	double weight = (double)event->busy.weight, ratio = (double)event->busy.samples / weight;
	bool even = (event_kind(event->flags) == EVENT_CPU_TIME && view->report->profiles == 1) ||
		    event->busy.squares * ratio < UNEVEN * weight;

	return even ? 0 : ratio;
}

static int write_folded(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;
	double ratio = samples_per_weight(view), owed = 0.5;
	u32 path[MAX_PATH_DEPTH];

	(void)err;
	vec_each(&report->counts, count) {
		const struct task_key *task = &report->tasks.at[count->key.task].key;
		u64 samples = count->tally.samples;
		const char *label = "";

		if (count->key.event != view->event || out->error)
			continue;
		if (ratio > 0) {
			owed += ratio * (double)count->tally.weight;
			samples = (u64)owed;
			owed -= (double)samples;
			if (!samples)
				continue;
		}
		write_frame(out, report_text(report, task->process));
		if (view->by & FIELD_THREAD) {
			out_char(out, ';');
			write_frame(out, report_text(report, task->thread));
		}
		if (view->by & FIELD_CPU)
			out_printf(out, ";[cpu%d]", (i32)task->cpu);
		for (u32 depth = report_path(report, count->key.node, path); depth--;) {
			u32 line = report->places.at[path[depth]].key.line;

			label = report_label(report, path[depth]);
			out_char(out, ';');
			write_frame(out, label);
			if (ENABLED(FEATURE_LINES) && line)
				out_printf(out, ":%u", line);
		}
		out_printf(out, "%s %llu\n", ends_like_a_count(label) ? "_" : "", samples);
	}
	return 0;
}

FORMAT(folded, .fields = BY_SYMBOL | FIELD_PROCESS | FIELD_STACK, .by_name = true,
       .write = write_folded);
