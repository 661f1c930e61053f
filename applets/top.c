//kconfig: config APPLET_TOP
//kconfig:	bool "top: a live view of CPUs, threads and functions"
//kconfig:	default SET_DEFAULT
//kconfig:	depends on APPLET_REPORT
//kconfig:	select FORMAT_JSON

#include "applets/applet.h"
#include "applets/command.h"
#include "applets/recording.h"
#include "applets/top/frame.h"
#include "applets/top/terminal.h"
#include "core/base/text.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

#define DEFAULT_DELAY (2 * SECOND)
#define SHORTEST_DELAY (100 * MILLISECOND)
#define LONGEST_DELAY (3600 * SECOND)
#define KEY_DELAY (100 * MILLISECOND)
#define BATCH_ROWS 10

struct top_request {
	struct recording recording;
	bool batch;
	u64 frames, delay_ns, rows;
	const char *by, *format;
};

#define TOP(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct top_request, field, value, help)

static const struct option top_options[] = {
	OPTIONS_OF(target_options, struct top_request, recording.target),
	TOP(FLAG, 'b', "batch", batch, "", "plain text, one frame after another"),
	TOP(COUNT, 'n', "iterations", frames, "N", "end after this many frames"),
	TOP(DURATION, 'd', "delay", delay_ns, "SECONDS", "time that a frame covers (default 2)"),
	TOP(TEXT, 0, "by", by, "KEY", "thread or process"),
	TOP(COUNT, 'E', "entries", rows, "N", "rows in each table (default 10 with -b)"),
	TOP(TEXT, 0, "format", format, "FORMAT", "text or json"),
	TOP(COUNT, 'F', "freq", recording.rate_hz, "HZ", "mean samples a second (default 1000)"),
	TOP(TEXT, 0, "source", recording.source, "NAME", "auto, perf, oprofile or poll"),
	TOP(COUNT, 'r', "realtime", recording.priority, "PRIORITY",
	    "collect at real-time priority"),
	OPTIONS_END,
};

struct top {
	struct collector collector;
	struct frame frame;
	struct findings told;
	struct frame_layout layout;
	struct terminal terminal;
	bool on_screen, json, quit;
	u64 frames;
};

static int read_request(struct top *top, struct top_request *request, struct err *err)
{
	bool by_process = request->by && names_equal(request->by, "process");

	if (request->by && !by_process && !names_equal(request->by, "thread"))
		return err_usage(err, "--by cannot be '%s'; use thread or process", request->by);
	if (!request->delay_ns)
		request->delay_ns = DEFAULT_DELAY;
	if (request->delay_ns < SHORTEST_DELAY || request->delay_ns > LONGEST_DELAY)
		return err_usage(err, "-d is out of range; give 0.1 to 3600 seconds");
	if (applet_wants_json(request->format, &top->json, err))
		return -1;
	top->on_screen = !request->batch && !top->json && terminal_is_usable();
	top->layout.tasks = by_process ? TABLE_PROCESSES : TABLE_THREADS;
	top->layout.rows = top->on_screen || top->json ? NONE : BATCH_ROWS;
	if (request->rows)
		top->layout.rows = (u32)MIN(request->rows, NONE);
	if (!vec_push(&request->recording.events))
		return err_memory(err);
	request->recording.events.at[0] = "cpu-clock";
	request->recording.target.command_output_to_stderr = true;
	return 0;
}

/* Each frame has findings of its own, but a log needs each code only once. */
static void tell_news(struct top *top)
{
	const struct findings *latest = top->frames ? &top->frame.report.findings
						    : &top->collector.segment.profile.findings;

	vec_each(&latest->list, each)
		finding_replace(&top->told, each);
	applet_show_findings(&top->told);
}

static void show(struct top *top)
{
	if (top->on_screen)
		top->layout.lines = terminal_clear();
	else
		tell_news(top);
	if (!top->frames)
		out_text(&standard_output, "Sampling...\n\n");
	else if (top->json)
		frame_write_json(&top->frame, &top->layout, &standard_output);
	else
		frame_write_text(&top->frame, &top->layout, &standard_output);
	if (top->on_screen && top->terminal.has_keys)
		out_text(&standard_output, "q quit   t threads   p processes");
	if (out_flush(&standard_output))
		top->quit = true;
}

static void leave_screen(struct top *top)
{
	out_text(&standard_output, "\r\033[K");
	terminal_leave(&top->terminal);
}

static void serve_terminal(struct top *top)
{
	bool redraw = sys_signal_take(SIGWINCH);

	if (sys_signal_take(SIGTSTP)) {
		leave_screen(top);
		sys_kill(sys_pid(), SIGSTOP);
		terminal_enter(&top->terminal);
		redraw = true;
	}
	top->quit |= sys_signal_take(SIGQUIT);
	for (char key; !top->quit && (key = terminal_key(&top->terminal)); redraw = true) {
		key |= 'a' - 'A';
		top->quit = key == 'q';
		if (key == 't' || key == 'p')
			top->layout.tasks = key == 't' ? TABLE_THREADS : TABLE_PROCESSES;
	}
	if (redraw && !top->quit)
		show(top);
}

static int show_frames(struct top *top, const struct top_request *request, struct err *err)
{
	struct collector *collector = &top->collector;
	u64 began = sys_now();

	while (!top->quit && !collector->ended) {
		u64 due = began + request->delay_ns, now = sys_now();

		if (collector_run(collector, top->on_screen ? MIN(due, now + KEY_DELAY) : due, err))
			return -1;
		if (top->on_screen)
			serve_terminal(top);
		now = sys_now();
		/* What is left at the end gets a frame too, unless it is only a sliver. */
		if (now < due && (!collector->ended || collector->target.stop_signal ||
				  (top->frames && now - began < SHORTEST_DELAY)))
			continue;
		if (frame_take(&top->frame, collector, err))
			return -1;
		began = top->frame.ticks.began_ns;
		top->quit |= ++top->frames == request->frames;
		show(top);
	}
	return 0;
}

static int run_top(struct top *top, const struct top_request *request, struct err *err)
{
	static const u8 screen_signals[] = { SIGWINCH, SIGTSTP, SIGQUIT };
	int rc;

	top->frame.symbolizer = symbolizer_new(NULL, err);
	if (!top->frame.symbolizer || collector_start(&top->collector, NULL, err) ||
	    frame_start(&top->frame, &top->collector, err))
		return -1;
	sys_signal_ignore(SIGPIPE);
	if (top->on_screen) {
		for (size_t i = 0; i < ARRAY_LEN(screen_signals); i++)
			sys_signal_catch(screen_signals[i]);
		terminal_enter(&top->terminal);
		show(top);
	}
	rc = show_frames(top, request, err);
	if (top->on_screen) {
		leave_screen(top);
		vec_each(&top->frame.report.findings.list, finding)
			if (finding->severity > SEVERITY_NOTE)
				finding_write(finding, &standard_error);
	}
	return rc;
}

static int top_main(void *data, char **operands, struct err *err)
{
	struct top_request *request = data;
	struct top top = { 0 };
	int rc = read_request(&top, request, err), status = -1;

	request->recording.target.command = *operands ? operands : NULL;
	if (!rc) {
		rc = collector_open(&top.collector, &request->recording, err) ||
		     run_top(&top, request, err);
		collector_pause(&top.collector);
		status = part_with_command("opbox top", &top.collector.target,
					   rc ? PART_LATER : PART_NOW, rc ? err : NULL);
		frame_free(&top.frame);
		findings_free(&top.told);
		symbolizer_free(top.frame.symbolizer);
		collector_close(&top.collector);
	}
	vec_free(&request->recording.events);
	/* top's status is never its command's. */
	return !rc ? EXIT_DONE : status < 0 ? -1 : EXIT_FAILED;
}

APPLET(top, .name = "top", .summary = "Show live CPU use by thread and function.",
       .usage = "[OPTIONS] [-- COMMAND...]",
       .example = "opbox top\nopbox top -b -n 3 -d 1 -p myapp", .options = top_options,
       .style = OPTIONS_THEN_COMMAND, .request_bytes = sizeof(struct top_request), .run = top_main);
