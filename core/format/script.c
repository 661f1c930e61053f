//kconfig: config FORMAT_SCRIPT
//kconfig:	bool "Samples in order, as the text of perf script"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT && TIMELINE

/* Readers take this text apart with patterns, so names are changed where those would go wrong. */

#include "core/format/times.h"

/* A number after a blank would pass for the thread's id. */
static void write_thread_name(struct out *out, const char *name)
{
	char safe[MAX_NAME_BYTES];

	TEXT_COPY(safe, *name ? name : "[unknown]");
	if (strchr(" #{", *safe))
		out_char(out, '_');
	for (char *at = safe; (at = strchr(at, ' ')); at++)
		if (at[1] >= '0' && at[1] <= '9')
			*at = '_';
	out_name(out, safe);
}

static void write_word(struct out *out, const char *name)
{
	char safe[MAX_NAME_BYTES];

	TEXT_COPY(safe, name);
	for (char *at = safe; (at = strpbrk(at, " ()"));)
		*at = '_';
	out_name(out, safe);
}

static void write_frame(struct out *out, const struct report *report, u32 id)
{
	const struct place_key *place = &report->places.at[id].key;
	const char *path = report_image_path(report, id), *label = report_label(report, id);

	out_printf(out, "\t%16llx ", place->address);
	if (place->symbol || place->size) {
		/* Readers drop a frame whose name starts with a bracket. */
		out_text(out, *label == '(' ? "::" : "");
		out_name(out, label);
		out_printf(out, "+0x%llx", place->address - MIN(place->start, place->address));
	} else {
		out_text(out, report_is_cut(report, id) ? "[cut]" : "[unknown]");
	}
	out_text(out, " (");
	write_word(out, strcmp(path, "[kernel]") ? path : "[kernel.kallsyms]");
	out_text(out, ")\n");
}

static void write_sample(struct out *out, const struct view *view, const struct moment *moment,
			 u64 weight)
{
	const struct report *report = view->report;
	const struct report_count_key *count = &report->counts.at[moment->count].key;
	const struct task_key *task = &report->tasks.at[count->task].key;

	write_thread_name(out, report_text(report, task->thread));
	out_printf(out, "  %d/%d ", MAX(task->pid, 0), MAX(task->tid, 0));
	if (task->cpu != NONE)
		out_printf(out, "[%03u] ", task->cpu);
	out_printf(out, "%llu.%06llu: %llu ", moment->time_ns / SECOND,
		   moment->time_ns % SECOND / 1000, weight);
	write_word(out, view_event(view)->name);
	out_text(out, ":\n");
	for (u32 node = count->node; node != NONE; node = report->nodes.at[node].key.caller)
		write_frame(out, report, report->nodes.at[node].key.place);
	out_char(out, '\n');
}

static int write_script(const struct view *view, struct out *out, struct err *err)
{
	const struct report *report = view->report;

	(void)err;
	vec_each(&report->times.moments, moment)
		if (report->counts.at[moment->count].key.event == view->event)
			for (u32 i = 0; i < MAX(moment->samples, 1) && !out->error; i++)
				write_sample(out, view, moment, moment_weight(moment, i));
	return 0;
}

FORMAT(script,
       .fields = BY_SYMBOL | FIELD_START | FIELD_ADDRESS | BY_THREAD | FIELD_CPU | FIELD_STACK |
		 FIELD_WAIT_KERNEL,
       .timed = true, .write = write_script);
