//kconfig: config FORMAT_FIREFOX
//kconfig:	bool "The Firefox Profiler's JSON, with threads, times and marks"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT && TIMELINE

/* The Gecko profile format, in which each thread has tables of its own. Times are in milliseconds. */

#include "core/format/times.h"
#include "core/sys/memory.h"

#define GECKO_VERSION 27 /* the profiler reads every older version than its own */

enum { CATEGORY_OTHER, CATEGORY_USER, CATEGORY_KERNEL };

static const char categories[] =
	", \"categories\": ["
	"{\"name\": \"Other\", \"color\": \"grey\", \"subcategories\": [\"Other\"]}, "
	"{\"name\": \"User\", \"color\": \"yellow\", \"subcategories\": [\"Other\"]}, "
	"{\"name\": \"Kernel\", \"color\": \"orange\", \"subcategories\": [\"Other\"]}]";

/* An exec or a rename gives the report a new task, but the profiler wants one thread for an id. */
struct thread {
	struct thread_ids {
		i32 pid, tid;
	} key;
	u32 task;        /* the latest */
	u32 first, last; /* moments, plus 1 */
};

struct gecko {
	const struct view *view;
	struct json json;
	TABLE(struct thread) threads;
	u32 *next_moment; /* of the same thread, plus 1 */
	/* Of the thread being written: the report's nodes and places. */
	TABLE(struct { u32 key; }) stacks, frames;
};

static double milliseconds_of(u64 ns)
{
	return (double)ns / MILLISECOND;
}

static bool list_threads(struct gecko *gecko)
{
	const struct report *report = gecko->view->report;

	for (u32 i = 0; i < report->times.moments.len; i++) {
		const struct report_count_key *count =
			&report->counts.at[report->times.moments.at[i].count].key;
		const struct task_key *task = &report->tasks.at[count->task].key;
		struct thread_ids ids = { task->pid, task->tid };
		struct thread *thread;
		u32 id;

		if (count->event != gecko->view->event)
			continue;
		id = table_intern(&gecko->threads, &ids);
		if (id == NONE)
			return false;
		thread = &gecko->threads.at[id];
		*(thread->last ? &gecko->next_moment[thread->last - 1] : &thread->first) = i + 1;
		thread->last = i + 1;
		thread->task = count->task;
	}
	/* The marks need a thread, and the profiler does too. */
	return gecko->threads.len ||
	       table_intern(&gecko->threads, &(struct thread_ids){ 0 }) != NONE;
}

/* Callers get their ids before their callees. */
static u32 add_stack(struct gecko *gecko, u32 node)
{
	const struct report *report = gecko->view->report;
	u32 id = table_find(&gecko->stacks, &node);

	while (id == NONE) {
		u32 outermost = node, caller;

		while ((caller = report->nodes.at[outermost].key.caller) != NONE &&
		       table_find(&gecko->stacks, &caller) == NONE)
			outermost = caller;
		if (table_intern(&gecko->frames, &report->nodes.at[outermost].key.place) == NONE ||
		    table_intern(&gecko->stacks, &outermost) == NONE)
			return NONE;
		id = table_find(&gecko->stacks, &node);
	}
	return id;
}

/* `columns` is a comma list. The caller writes the rows, and then calls close_table. */
static void open_table(struct json *json, const char *name, const char *columns)
{
	char column[24];

	json_open(json, name, '{');
	json_open(json, "schema", '{');
	for (int i = 0; text_next_item(&columns, column, sizeof(column)); i++)
		json_integer(json, column, i);
	json_close(json, '}');
	json_open(json, "data", '[');
}

static void close_table(struct json *json)
{
	json_close(json, ']');
	json_close(json, '}');
}

static bool write_samples(struct gecko *gecko, const struct thread *thread)
{
	const struct report *report = gecko->view->report;
	bool is_clock = event_kind(view_event(gecko->view)->flags) != EVENT_COUNT;
	struct json *json = &gecko->json;

	open_table(json, "samples",
		   is_clock ? "stack,time,eventDelay,threadCPUDelta" : "stack,time,eventDelay");
	for (u32 link = thread->first; link; link = gecko->next_moment[link - 1]) {
		const struct moment *moment = &report->times.moments.at[link - 1];
		u32 stack = add_stack(gecko, report->counts.at[moment->count].key.node);

		if (stack == NONE)
			return false;
		for (u32 i = 0; i < moment->samples && !json->out->error; i++) {
			json_open(json, NULL, '[');
			out_printf(json->out, "%u,%.3f,0", stack, milliseconds_of(moment->time_ns));
			if (is_clock)
				out_printf(json->out, ",%llu",
					   moment->is_wait ? 0 : moment_weight(moment, i));
			json_close(json, ']');
		}
	}
	close_table(json);
	return true;
}

static void write_stacks(struct gecko *gecko)
{
	const struct report *report = gecko->view->report;
	struct json *json = &gecko->json;

	open_table(json, "stackTable", "prefix,frame");
	vec_each(&gecko->stacks, stack) {
		const struct node_key *node = &report->nodes.at[stack->key].key;

		json_open(json, NULL, '[');
		if (node->caller == NONE)
			json_text(json, NULL, NULL);
		else
			json_integer(json, NULL, table_find(&gecko->stacks, &node->caller));
		json_integer(json, NULL, table_find(&gecko->frames, &node->place));
		json_close(json, ']');
	}
	close_table(json);
	open_table(json, "frameTable",
		   "location,relevantForJS,innerWindowID,implementation,line,column,category,"
		   "subcategory");
	for (u32 id = 0; id < gecko->frames.len; id++) {
		u32 image = report->places.at[gecko->frames.at[id].key].key.image;

		json_open(json, NULL, '[');
		out_printf(json->out, "%u,false,0,null,null,null,%d,0", id,
			   report->images.at[image].key.kind == IMAGE_KERNEL ? CATEGORY_KERNEL
									     : CATEGORY_USER);
		json_close(json, ']');
	}
	close_table(json);
}

/* A thread's strings are the names of its frames, and then those of its marks. */
static void write_strings(struct gecko *gecko, u32 marks)
{
	const struct report *report = gecko->view->report;
	char name[MAX_NAME_BYTES + 300], image[256];

	json_open(&gecko->json, "stringTable", '[');
	vec_each(&gecko->frames, frame) {
		TEXT_COPY(image, path_base(report_image_path(report, frame->key)));
		for (char *at = image; (at = strpbrk(at, "()"));)
			*at = '_';
		TEXT_FORMAT(name, "%s (in %s)", report_label(report, frame->key), image);
		json_text(&gecko->json, NULL, name);
	}
	for (u32 i = 0; i < marks; i++)
		json_text(&gecko->json, NULL, report_text(report, report->times.marks.at[i].text));
	json_close(&gecko->json, ']');
}

static void write_marks(struct gecko *gecko, u32 marks)
{
	const struct report_times *times = &gecko->view->report->times;
	struct json *json = &gecko->json;

	open_table(json, "markers", "name,startTime,endTime,phase,category,data");
	for (u32 i = 0; i < marks; i++) {
		json_open(json, NULL, '[');
		out_printf(json->out, "%u,%.3f,null,0,%d,{\"type\": \"mark\"}",
			   gecko->frames.len + i, milliseconds_of(times->marks.at[i].time_ns),
			   CATEGORY_OTHER);
		json_close(json, ']');
	}
	close_table(json);
}

static bool write_thread(struct gecko *gecko, const struct thread *thread)
{
	const struct report *report = gecko->view->report;
	const struct task_key *task = &report->tasks.at[thread->task].key;
	u32 marks = thread == gecko->threads.at ? report->times.marks.len : 0;
	struct json *json = &gecko->json;
	bool whole;

	json_open(json, NULL, '{');
	json_text(json, "name", report_text(report, task->thread));
	json_text(json, "processName", report_text(report, task->process));
	json_text(json, "processType", "default");
	json_integer(json, "pid", task->pid);
	json_integer(json, "tid", task->tid);
	json_integer(json, "registerTime", 0);
	json_text(json, "unregisterTime", NULL);
	whole = write_samples(gecko, thread);
	write_stacks(gecko);
	write_marks(gecko, marks);
	write_strings(gecko, marks);
	json_close(json, '}');
	table_free(&gecko->stacks);
	table_free(&gecko->frames);
	return whole;
}

static void write_meta(const struct view *view, struct json *json)
{
	const struct report *report = view->report;
	const struct report_event *event = view_event(view);
	struct time_span reach = times_reach(&report->times);
	bool is_clock = event_kind(event->flags) != EVENT_COUNT && event->period;
	char title[sizeof(report->run.settings) + 64];

	TEXT_FORMAT(title, "opbox %s (verdict: %s)", report->run.settings,
		    findings_verdict(&report->findings));
	json_open(json, "meta", '{');
	json_integer(json, "version", GECKO_VERSION);
	json_text(json, "product", title);
	json_number(json, "startTime", milliseconds_of(report->times.zero_ns), 3);
	json_number(json, "profilingStartTime", milliseconds_of(reach.from_ns), 3);
	json_number(json, "profilingEndTime", milliseconds_of(reach.to_ns), 3);
	json_number(json, "interval", is_clock ? milliseconds_of(event->period) : 1, 6);
	out_text(json->out, categories);
	out_text(json->out,
		 ", \"shutdownTime\": null, \"processType\": 0, \"stackwalk\": 1, "
		 "\"presymbolicated\": true, \"sampleUnits\": {\"time\": \"ms\", \"eventDelay\": "
		 "\"ms\", \"threadCPUDelta\": \"ns\"}, \"markerSchema\": [{\"name\": \"mark\", "
		 "\"display\": [\"marker-chart\", \"marker-table\", \"timeline-overview\"], "
		 "\"data\": []}]");
	json_close(json, '}');
}

static int write_firefox(const struct view *view, struct out *out, struct err *err)
{
	struct gecko gecko = { view, { .out = out } };
	bool whole;

	gecko.next_moment = sys_alloc(((size_t)view->report->times.moments.len + 1) * sizeof(u32));
	whole = gecko.next_moment && list_threads(&gecko);
	json_open(&gecko.json, NULL, '{');
	write_meta(view, &gecko.json);
	out_text(out, ", \"libs\": [], \"processes\": [], \"pausedRanges\": []");
	json_open(&gecko.json, "threads", '[');
	vec_each(&gecko.threads, thread)
		whole = whole && write_thread(&gecko, thread);
	json_close(&gecko.json, ']');
	json_close(&gecko.json, '}');
	sys_free(gecko.next_moment);
	table_free(&gecko.threads);
	return whole ? 0 : err_memory(err);
}

FORMAT(firefox, .fields = BY_SYMBOL | BY_THREAD | FIELD_STACK | FIELD_WAIT_KERNEL, .timed = true,
       .write = write_firefox);
