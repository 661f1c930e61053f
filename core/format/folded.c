//kconfig: config FORMAT_FOLDED
//kconfig:	bool "Folded stacks, for FlameGraph and speedscope"
//kconfig:	default y
//kconfig:	depends on APPLET_REPORT

#include "core/format/format.h"
#include "core/format/names.h"

#define UNEVEN 1.05 /* varied periods give 1.04 */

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

/* Readers take each sample to weigh the same. A clock's do, but for chance or a change of rate. */
static bool is_uneven(const struct view *view)
{
	const struct report_event *event = view_event(view);

	return (event_kind(event->flags) != EVENT_CPU_TIME || view->report->profiles > 1 ||
		finding_of(&view->report->findings, FINDING_OVERHEAD)) &&
	       tally_unevenness(&event->busy) >= UNEVEN;
}

static int write_folded(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;
	bool in_microseconds = event_has_waits(view_event(view)->flags);
	u32 path[MAX_PATH_DEPTH];

	(void)err;
	if (!in_microseconds && is_uneven(view))
		report_even_out(view->report, view->event);
	vec_each(&report->counts, count) {
		const struct task_key *task = &report->tasks.at[count->key.task].key;
		u64 samples =
			in_microseconds ? (count->tally.weight + 500) / 1000 : count->tally.samples;
		const char *label = "";

		if (count->key.event != view->event || !samples || out->error)
			continue;
		write_frame(out, report_text(report, task->process));
		if (view->by & FIELD_THREAD) {
			out_char(out, ';');
			write_frame(out, report_text(report, task->thread));
		}
		if (view->by & FIELD_CPU)
			out_printf(out, ";[cpu%d]", (i32)task->cpu);
		if (ENABLED(WAITS) && view->by & FIELD_STATE)
			out_printf(out, ";[%s]", thread_state_name(task->state));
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

FORMAT(folded, .fields = BY_SYMBOL | FIELD_PROCESS | FIELD_STACK | FIELD_WAIT_KERNEL,
       .by_name = true, .write = write_folded);
