//kconfig: config APPLET_OCOUNT
//kconfig:	bool "ocount: count events, in OProfile's way"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_NAMES
#include <limits.h>

#include "applets/command.h"
#include "applets/oprofile/common.h"
#include "applets/oprofile/events.h"
#include "applets/output.h"
#include "core/base/grouped.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/count/counting.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

#define INTERVAL_STEP_MS 100
#define ID_COLUMNS 10
#define COUNT_COLUMNS 25

struct ocount_request {
	struct counting_request counting;
	word_list specs;
	const char *interval, *output;
	bool brief, by_cpu, by_thread, verbose, version, help;
};

#define OCOUNT(kind, letter, name, field, value, help)                                             \
	OPTION(kind, letter, name, struct ocount_request, field, value, help)

static const struct option ocount_options[] = {
	OCOUNT(FLAG, 's', "system-wide", counting.target.system, "", "the whole system"),
	OCOUNT(TEXT, 'C', "cpu-list", counting.target.cpus, "CPUS", "these CPUs, such as 0,2-3"),
	OCOUNT(LIST, 'p', "process-list", counting.target.processes, "PID,...",
	       "running processes"),
	OCOUNT(LIST, 'r', "thread-list", counting.target.threads, "TID,...", "single threads"),
	OCOUNT(LIST, 'e', "events", specs, "SPEC,...", "NAME[:MASK[:KERNEL[:USER]]]"),
	OCOUNT(FLAG, 'b', "brief-format", brief, "", "comma-separated rows"),
	OCOUNT(TEXT, 'i', "time-interval", interval, "MS[:N]", "counts every MS, N times"),
	OCOUNT(TEXT, 'f', "output-file", output, "FILE", "in place of standard output"),
	OCOUNT(FLAG, 'c', "separate-cpu", by_cpu, "", "a row for each CPU"),
	OCOUNT(FLAG, 't', "separate-thread", by_thread, "", "a row for each thread"),
	OCOUNT(FLAG, 'V', "verbose", verbose, "", ""),
	OCOUNT(FLAG, 'v', "version", version, "", "print the version"),
	OCOUNT(FLAG, 'h', "help", help, "", ""),
	OCOUNT(FLAG, 'u', "usage", help, "", ""),
	OPTIONS_END,
};

struct ocount {
	const struct ocount_request *request;
	struct op_events events;
	struct counting counting;
	/* A clock follows the events that were asked for, to stand beside cycles that fail. */
	bool has_clock;
	u64 max_intervals;
	char target[PATH_MAX];
	struct out *out;
};

static int check_targets(const struct ocount_request *request, bool command, struct err *err)
{
	const struct target_request *target = &request->counting.target;
	bool cpus = target->cpus, processes = target->processes.len, threads = target->threads.len;

	if (command + target->system + cpus + processes + threads != 1)
		return err_usage(err, "give exactly one of a command, -s, -C, -p and -r");
	if (request->by_cpu && !target->system && !cpus)
		return err_usage(err, "--separate-cpu needs --system-wide or --cpu-list");
	if (request->by_thread && !processes && !threads)
		return err_usage(err, "--separate-thread needs --process-list or --thread-list");
	return 0;
}

static int parse_interval(const char *text, u64 *ns, u64 *times, struct err *err)
{
	const char *rest = text;
	u64 ms;

	if (!scan_u64(&rest, 10, &ms) || !ms || ms > UINT32_MAX ||
	    (*text_skip_space(rest) && (*rest != ':' || !parse_u64(rest + 1, times) || !*times)))
		return err_usage(err, "'%s' is no interval; write MS or MS:TIMES, as 1000:5", text);
	ms = MAX((ms + INTERVAL_STEP_MS / 2) / INTERVAL_STEP_MS, 1) * INTERVAL_STEP_MS;
	*ns = ms * MILLISECOND;
	return 0;
}

static void find_program(const char *name, char *found)
{
	const char *directories = strchr(name, '/') ? NULL : sys_env("PATH");
	char path[PATH_MAX];

	TEXT_COPY(path, name);
	while (directories && *directories) {
		size_t length = strcspn(directories, ":");

		TEXT_FORMAT(path, "%.*s/%s", (int)length, directories, name);
		directories += length + (directories[length] == ':');
		if (!sys_access(path, X_OK))
			break;
	}
	if (sys_realpath(path, found) < 0)
		text_copy(found, PATH_MAX, name);
}

static void name_target(const struct target_request *target, char *name)
{
	if (*target->command)
		find_program(*target->command, name);
	else
		text_format(name, PATH_MAX, "the %s",
			    target->system          ? "whole system"
			    : target->cpus          ? "specified CPU(s)"
			    : target->processes.len ? "specified process(es)"
						    : "specified thread(s)");
}

static u32 shown_events(const struct ocount *ocount)
{
	for (u32 i = 0; ocount->has_clock && i < ocount->events.len; i++)
		if (ocount->counting.events.at[i].event.is_cycles &&
		    ocount->counting.events.at[i].reason)
			return ocount->events.len + 1;
	return ocount->events.len;
}

/* The event really counted, with the fields that were given. Returns the width of its column. */
static size_t label_event(const struct ocount *ocount, u32 index, char *label, size_t size)
{
	const struct op_event *asked =
		index < ocount->events.len ? &ocount->events.at[index] : NULL;
	const struct counted_event *counted = &ocount->counting.events.at[index];
	struct op_event used;
	size_t width;

	op_event_describe(&used, ocount->counting.machine.pmus[0].backend, counted->event.name);
	text_copy(label, size, used.name);
	if (asked && (asked->mask_given || asked->modes_given))
		text_append(label, size, ":0x%x", asked->unit_mask);
	width = strlen(label) + 9;
	if (!asked || !asked->modes_given)
		return width;
	if (counted->reason)
		text_append(label, size, ":%d:%d", asked->kernel, asked->user);
	else
		text_append(label, size, ":%d:%d", !counted->event.exclude_kernel,
			    !counted->event.exclude_user);
	return width + 3;
}

static void write_row(const struct ocount *ocount, u32 event, u32 slot, size_t width)
{
	const struct counting *counting = &ocount->counting;
	struct count count = counting_result(counting, event, slot, counting->request->interval_ns);
	char label[96], value[GROUPED_BYTES] = "", percent[DECIMAL_BYTES] = "Event not counted";
	struct out *out = ocount->out;

	label_event(ocount, event, label, sizeof(label));
	if (!count.reason)
		text_decimal(percent, count.running_percent, 2);
	if (ocount->request->brief) {
		if (slot != NONE)
			out_printf(out, "%u,", counting->slots.at[slot]);
		if (!count.reason)
			TEXT_FORMAT(value, "%llu", count.value);
		out_printf(out, "%s,%s,%s\n", label, value, percent);
		return;
	}
	out_printf(out, "\t%-*s", (int)width, label);
	if (slot != NONE)
		out_printf(out, "%-*u", ID_COLUMNS, counting->slots.at[slot]);
	if (!count.reason)
		text_grouped(value, count.value);
	out_printf(out, "%-*s%s\n", COUNT_COLUMNS, value, percent);
}

/* As in OProfile, a thread's counter is only active while that runs. */
static void write_duration(const struct counting *counting, struct out *out)
{
	u64 ns = 0, seconds;

	vec_each(&counting->tallies, tally)
		ns = MAX(ns, tally->now.enabled_ns);
	ns = ns ? ns : counting->elapsed_ns;
	seconds = ns / SECOND;
	out_text(out, "Events were actively counted for ");
	if (!seconds)
		out_printf(out, "%llu nanoseconds.\n", ns);
	else if (seconds < 60)
		out_printf(out, "%llu.%llu seconds.\n", seconds, ns % SECOND / (SECOND / 10));
	else
		out_printf(out, " %llu minute%s and %llu seconds.\n", seconds / 60,
			   seconds < 120 ? "" : "s", seconds % 60);
}

static void write_time(const struct ocount *ocount)
{
	const struct counting_request *request = ocount->counting.request;
	u64 now = sys_clock(CLOCK_REALTIME);

	out_printf(ocount->out, "%s%llu",
		   !ocount->request->brief    ? "Current time (seconds since epoch): "
		   : *request->target.command ? "timestamp,"
					      : "t:",
		   now / SECOND);
	if (request->interval_ns % SECOND)
		out_printf(ocount->out, ".%llu", now % SECOND / (SECOND / 10));
	out_char(ocount->out, '\n');
}

static void write_block(const struct ocount *ocount)
{
	const struct ocount_request *request = ocount->request;
	const struct counting *counting = &ocount->counting;
	bool interval = request->interval, separate = request->by_cpu || request->by_thread;
	u32 events = shown_events(ocount);
	struct out *out = ocount->out;
	bool scaled = false;
	size_t width = 0;

	for (u32 i = 0; i < events; i++) {
		struct count count = counting_result(counting, i, NONE, interval);
		char label[96];
		size_t needed = label_event(ocount, i, label, sizeof(label));

		width = MAX(width, needed);
		scaled |= !count.reason && count.running_percent < 99;
	}
	out_char(out, '\n');
	if (interval)
		write_time(ocount);
	else if (!request->brief)
		write_duration(counting, out);
	if (!request->brief) {
		out_printf(out, "Event counts (%s) for ", scaled ? "scaled" : "actual");
		out_name(out, ocount->target);
		out_printf(out, ":\n\t%-*s%-*s%-*s%% time counted\n", (int)width, "Event",
			   separate ? ID_COLUMNS : 0,
			   request->by_cpu      ? "CPU"
			   : request->by_thread ? "Task ID"
						: "",
			   COUNT_COLUMNS, "Count");
	}
	for (u32 i = 0; i < events; i++)
		for (u32 slot = 0; slot < (separate ? counting->slots.len : 1); slot++)
			write_row(ocount, i, separate ? slot : NONE, width);
	out_flush(out);
}

static int count_blocks(struct ocount *ocount, struct err *err)
{
	struct counting *counting = &ocount->counting;
	u64 blocks = 0;

	op_show_findings(&counting->findings);
	if (counting_start(counting, err))
		return -1;
	if (!counting->target.command_pid) {
		out_printf(&standard_output,
			   "ocount: Press Ctl-c or 'kill -SIGINT %d' to stop counting\n",
			   sys_pid());
		out_flush(&standard_output);
	}
	do {
		if (counting_next(counting, err))
			return -1;
		op_show_findings(&counting->findings);
		write_block(ocount);
	} while (!counting->ended && ++blocks != ocount->max_intervals && !ocount->out->error);
	for (u32 i = 0; i < ocount->events.len; i++)
		if (counting_result(counting, i, NONE, false).reason)
			return EXIT_FAILED;
	return EXIT_DONE;
}

static int count_to_output(struct ocount *ocount, struct err *err)
{
	const char *path = ocount->request->output;
	struct out file = { .fd = -1 };
	int status;

	if (path && output_open_log(&file, path, err))
		return -1;
	if (path)
		sys_truncate(file.fd, 0);
	ocount->out = path ? &file : &standard_output;
	status = count_blocks(ocount, err);
	ocount->out = NULL;
	return path ? output_close_log(&file, path, status, err) : status;
}

static int translate_events(struct ocount *ocount, word_list *texts, struct err *err)
{
	struct machine machine;

	machine_find_cores(&machine);
	if (op_events_parse(&ocount->events, &machine, &ocount->request->specs, OP_COUNTED, err))
		return -1;
	if (!vec_reserve(texts, ocount->events.len + 1))
		return err_memory(err);
	ocount->has_clock = true;
	for (u32 i = 0; i < ocount->events.len; i++) {
		texts->at[texts->len++] = ocount->events.at[i].text;
		ocount->has_clock &= !text_after(ocount->events.at[i].text, "cpu-clock");
	}
	if (ocount->has_clock)
		texts->at[texts->len++] = "cpu-clock";
	return 0;
}

static int ocount_run(void *data, char **operands, struct err *err);

APPLET(ocount, .name = "ocount", .summary = "Count events, in OProfile's way",
       .usage = "[OPTIONS] (COMMAND... | -s | -C CPUS | -p PIDS | -r TIDS)",
       .example = "ocount -e CPU_CYCLES,INST_RETIRED ./program", .options = ocount_options,
       .style = OPTIONS_THEN_COMMAND | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct ocount_request), .run = ocount_run, .main = op_main);

static int ocount_run(void *data, char **operands, struct err *err)
{
	struct ocount_request *request = data;
	struct ocount ocount = { .request = request };
	int status;

	if (request->version)
		return op_write_version("ocount");
	if (request->help) {
		applet_write_help(&applet_ocount, &standard_error);
		return EXIT_FAILED;
	}
	request->counting.target.command = operands;
	if (check_targets(request, *operands, err) ||
	    (request->interval && parse_interval(request->interval, &request->counting.interval_ns,
						 &ocount.max_intervals, err)) ||
	    translate_events(&ocount, &request->counting.events, err))
		return -1;
	name_target(&request->counting.target, ocount.target);
	status = counting_open(&ocount.counting, &request->counting, err);
	if (!status)
		status = count_to_output(&ocount, err);
	/* ocount's status is never its command's. */
	if (status >= 0)
		part_with_command("ocount", &ocount.counting.target, PART_NOW, NULL);
	else if (part_with_command("ocount", &ocount.counting.target, PART_LATER, err) >= 0)
		status = EXIT_FAILED;
	counting_close(&ocount.counting);
	vec_free(&request->counting.events);
	return status;
}
