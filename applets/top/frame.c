//build: APPLET_TOP

#include "applets/top/frame.h"

#include <math.h>

#include "core/report/namesakes.h"
#include "core/sys/clock.h"

#define NAMING_SHARE 100    /* the kernel is named for at most one part in this of the time */
#define DISTURBING_SHARE 50 /* work on a frame for longer than this part of it is left out */
#define MAX_KEPT_BYTES (1 << 20)
#define TASKS_WITH_TICKS 64 /* the busiest */
#define TICK_TOLERANCE 3    /* points, beyond what both figures may be off by */

static const unsigned table_fields[FRAME_TABLES] = { FIELD_CPU, FIELD_PROCESS, BY_THREAD,
						     BY_SYMBOL };

static const struct task_key *task_of(const struct view *view, const struct report_row *row)
{
	return &view->report->tasks.at[row->key.task].key;
}

double frame_ticks(const struct frame *frame, const struct view *view, const struct report_row *row)
{
	const struct task_key *task = task_of(view, row);

	if (view->by == FIELD_CPU)
		return frame->system_wide ? ticks_percent(&frame->ticks, 0, (i32)task->cpu) : NAN;
	return task->pid > 0 ? ticks_percent(&frame->ticks, task->pid, task->tid) : NAN;
}

bool frame_ticks_disagree(const struct frame *frame, const struct view *view,
			  const struct report_row *row)
{
	struct estimate use = row_cpu_use(view->report, view->event, view->by, row);

	return fabs(frame_ticks(frame, view, row) - use.percent) >
	       use.margin + frame->ticks.error + TICK_TOLERANCE;
}

/* Frames and their names are kept while they are few: naming the kernel's is slow. */
static void forget_interval(struct collector *collector)
{
	collector_clear(collector);
	if (profile_bytes(&collector->segment.profile) > MAX_KEPT_BYTES)
		profile_forget(&collector->segment.profile);
}

/* An interval is short by choice, and the tables show these things themselves. */
static void drop_plain_findings(struct findings *findings)
{
	finding_clear(findings, FINDING_FEW_SAMPLES);
	finding_clear(findings, FINDING_IDLE_TARGET);
	finding_clear(findings, FINDING_TICK_ACCOUNTING);
}

/* Drops what was sampled while top itself was hard at work, with the losses that this caused. */
static int begin_afresh(struct frame *frame, struct collector *collector, struct err *err)
{
	int rc = 0;

	/* The first takes in a backlog, which is work that the second must drop too. */
	for (int round = 0; round < 2 && !rc; round++)
		rc = collector_dump(collector, NULL, err);
	forget_interval(collector);
	ticks_begin_interval(&frame->ticks);
	return rc;
}

int frame_start(struct frame *frame, struct collector *collector, struct err *err)
{
	u32 position = 0;
	i32 pid, tid;

	frame->system_wide = collector->target.system;
	/* With it, each report would read kallsyms for the names that it lacks. */
	collector->segment.profile.run.boot_id[0] = 0;
	while (!frame->system_wide && frame->ticks.rows.len < TASKS_WITH_TICKS &&
	       tasks_next_alive(sink_tasks(collector->sink), &position, &pid, &tid)) {
		ticks_follow(&frame->ticks, pid, tid);
		ticks_follow(&frame->ticks, pid, 0);
	}
	return begin_afresh(frame, collector, err);
}

/* Reading kallsyms takes seconds on a slow CPU, and itself runs kernel code that needs names. */
static void name_kernel_code(struct frame *frame, struct collector *collector)
{
	u64 began = sys_now();

	if (began < frame->next_naming_ns)
		return;
	image_set_save_names(sink_images(collector->sink), true);
	frame->next_naming_ns = began + NAMING_SHARE * (sys_now() - began);
}

static void free_tables(struct frame *frame)
{
	for (u32 i = 0; i < FRAME_TABLES; i++)
		table_free(&frame->views[i].rows);
	report_free(&frame->report);
}

/* In the order of their numbers, idle ones included, and without those that are offline. */
static bool arrange_cpus(struct frame *frame, const struct cpuset *watched)
{
	struct view *view = &frame->views[TABLE_CPUS];
	row_table ordered = { 0 };
	struct cpuset online;
	bool complete = true;

	cpuset_online(&online);
	cpuset_each(watched, cpu) {
		struct row_key key = { 0 };

		key.task = report_task(view->report, (struct task_key){ .cpu = cpu }, FIELD_CPU);
		if (cpuset_has(&online, cpu))
			complete &= key.task != NONE && table_intern(&ordered, &key) != NONE;
	}
	vec_each(&view->rows, row) {
		u32 id = table_find(&ordered, &row->key);

		if (id != NONE)
			ordered.at[id] = *row;
	}
	table_free(&view->rows);
	view->rows = ordered;
	return complete;
}

static void sum_cpus(struct frame *frame)
{
	const struct view *view = &frame->views[TABLE_CPUS];
	double sum = 0, variance = 0;

	frame->cpus = MAX(view->rows.len, 1);
	vec_each(&view->rows, row) {
		struct estimate use = row_cpu_use(view->report, view->event, view->by, row);

		sum += use.percent;
		variance += use.margin * use.margin;
	}
	frame->busy =
		(struct estimate){ MIN(sum / frame->cpus, 100), sqrt(variance) / frame->cpus };
}

static int make_tables(struct frame *frame, const struct cpuset *watched, struct err *err)
{
	u32 event = report_event(&frame->report, NULL, err);

	for (u32 i = 0; i < FRAME_TABLES; i++) {
		struct view *view = &frame->views[i];

		*view = (struct view){ &frame->report, event, table_fields[i] };
		if (event == NONE || view_make_rows(view, false, err))
			return -1;
		if (i != TABLE_PROCESSES && i != TABLE_THREADS)
			continue;
		for (u32 row = 0; row < MIN(view->rows.len, TASKS_WITH_TICKS); row++) {
			const struct task_key *task = task_of(view, &view->rows.at[row]);

			ticks_follow(&frame->ticks, task->pid, task->tid);
		}
	}
	if (!arrange_cpus(frame, watched))
		return err_memory(err);
	sum_cpus(frame);
	return 0;
}

int frame_take(struct frame *frame, struct collector *collector, struct err *err)
{
	struct report *report = &frame->report;
	u64 began;

	free_tables(frame);
	*report = (struct report){ .fields = BY_SYMBOL | BY_THREAD | FIELD_CPU,
				   .symbolizer = frame->symbolizer };
	ticks_end_interval(&frame->ticks);
	if (collector_dump(collector, NULL, err))
		return -1;
	began = sys_now();
	name_kernel_code(frame, collector);
	if (report_add(report, &collector->segment.profile, NULL, err) ||
	    make_tables(frame, &collector->target.cpus, err))
		return -1;
	if (ENABLED(FEATURE_NAMESAKES) && !namesakes_label(report))
		return err_memory(err);
	findings_copy(&report->findings, &collector->segment.profile.findings);
	drop_plain_findings(&report->findings);
	forget_interval(collector);
	if (frame->system_wide && sys_now() - began > report->run.duration_ns / DISTURBING_SHARE)
		return begin_afresh(frame, collector, err);
	return 0;
}

void frame_free(struct frame *frame)
{
	free_tables(frame);
	table_free(&frame->ticks.rows);
}
