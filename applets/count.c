//kconfig: config APPLET_COUNT
//kconfig:	bool "count: event totals for a command, processes or the system"
//kconfig:	default y
//kconfig: config FEATURE_COUNT_INTERVALS
//kconfig:	bool "count: -I, the counts of each interval"
//kconfig:	depends on APPLET_COUNT
//kconfig:	default SET_DEFAULT
//kconfig: config FEATURE_COUNT_DERIVED
//kconfig:	bool "count: rates, instructions per cycle and miss rates"
//kconfig:	depends on APPLET_COUNT
//kconfig:	default SET_DEFAULT
#include "applets/app.h"
#include "applets/applet.h"
#include "applets/command.h"
#include "applets/output.h"
#include "applets/recording.h"
#include "core/base/grouped.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/count/counting.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/signal.h"

#define MIN_INTERVAL_NS MILLISECOND

struct count_request {
	struct counting_request counting;
	const char *interval, *format, *output;
};

#define COUNT(kind, letter, name, field, value, help)                                              \
	OPTION(kind, letter, name, struct count_request, field, value, help)

static const struct option count_options[] = {
	OPTIONS_OF(target_options, struct count_request, counting.target),
	COUNT(LIST, 'e', "event", counting.events, "EVENT,...", "each as NAME[:u|:k]"),
	COUNT(TEXT, 'I', "interval-print", interval, "MS", "also print the counts this often"),
	COUNT(TEXT, 0, "format", format, "FORMAT", "text or json"),
	COUNT(TEXT, 'o', "output", output, "FILE", "in place of standard error"),
	COUNT(FLAG, 0, "strict", counting.strict, "", "fail unless all is counted as asked"),
	OPTIONS_END,
};

/* A figure that makes a count easier to judge. */
struct derived {
	double value;
	const char *unit;
};

struct view {
	const struct counting *counting;
	bool interval;
	struct out *out;
	struct json *json; /* NULL for text */
};

/* The count of another event in the same modes, or of a clock; 0 where there is none. */
static double partner(const struct view *view, const struct event *of, u32 type, u64 config)
{
	for (u32 i = 0; i < view->counting->events.len; i++) {
		const struct event *event = &view->counting->events.at[i].event;

		if (type == PERF_TYPE_SOFTWARE
			    ? event->is_clock
			    : event->type == type && event->config == config &&
				      event->exclude_user == of->exclude_user &&
				      event->exclude_kernel == of->exclude_kernel)
			return (double)counting_result(view->counting, i, NONE, view->interval)
				.value;
	}
	return 0;
}

static struct derived derive(const struct view *view, const struct event *event, double value)
{
	const struct counting *counting = view->counting;
	double wall =
		(double)(counting->elapsed_ns - (view->interval ? counting->elapsed_before_ns : 0));
	bool generic = event->type == PERF_TYPE_HARDWARE;
	u64 config = event->config, miss_bit = PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
	double base;

	if (event->is_clock)
		return (struct derived){ value / wall, "CPUs used" };
	if (generic && config == PERF_COUNT_HW_INSTRUCTIONS &&
	    (base = partner(view, event, event->type, PERF_COUNT_HW_CPU_CYCLES)) > 0)
		return (struct derived){ value / base, "per cycle" };
	if ((generic &&
	     (config == PERF_COUNT_HW_CACHE_MISSES || config == PERF_COUNT_HW_BRANCH_MISSES)) ||
	    (event->type == PERF_TYPE_HW_CACHE && config & miss_bit)) {
		base = partner(view, event, event->type, generic ? config - 1 : config - miss_bit);
		if (base > 0)
			return (struct derived){ 100 * value / base, "% missed" };
	}
	if (event->is_cycles && (base = partner(view, event, PERF_TYPE_SOFTWARE, 0)) > 0)
		return (struct derived){ value / base, "GHz" };
	value *= 1e9 / wall;
	return value < 1e6 ? (struct derived){ value, "per second" }
			   : (struct derived){ value / 1e6, "million per second" };
}

static void write_text_row(const struct view *view, const struct counted_event *counted,
			   const struct count *count, const struct derived *derived)
{
	char value[GROUPED_BYTES + 4] = "not counted", number[DECIMAL_BYTES];
	struct out *out = view->out;
	size_t width;

	if (!count->reason && counted->event.is_clock)
		TEXT_FORMAT(value, "%s ms", text_decimal(number, (double)count->value / 1e6, 2));
	else if (!count->reason)
		text_grouped(value, count->value);
	if (ENABLED(FEATURE_COUNT_INTERVALS) && view->interval)
		out_printf(out, "%8s",
			   text_decimal(number, (double)view->counting->elapsed_ns / 1e9, 3));
	out_printf(out, "%*s  ", ENABLED(FEATURE_COUNT_INTERVALS) && view->interval ? 15 : 18,
		   value);
	width = out_name(out, counted->label);
	out_repeat(out, ' ', width < 22 ? 22 - width : 1);
	if (count->reason)
		out_printf(out, "(%s)", count->reason);
	else if (derived->unit)
		out_printf(out, "%8s %s",
			   text_decimal(number, derived->value, derived->value < 100 ? 2 : 0),
			   derived->unit);
	if (!count->reason && count->running_percent < 99.5)
		out_printf(out, " [%u%%]", (u32)count->running_percent);
	out_char(out, '\n');
}

static void write_json_row(struct json *json, const struct counted_event *counted,
			   const struct count *count, const struct derived *derived)
{
	const struct event *event = &counted->event;

	json_open(json, NULL, '{');
	json_text(json, "name", counted->label);
	if (count->reason)
		json_text(json, "value", NULL);
	else
		json_integer(json, "value", (i64)count->value);
	json_number(json, "running_percent", count->running_percent, 2);
	if (count->reason) {
		json_text(json, "reason", count->reason);
	} else {
		json_text(json, "mode",
			  event->exclude_kernel ? "user"
			  : event->exclude_user ? "kernel"
						: "all");
	}
	if (!count->reason && derived->unit) {
		json_number(json, "derived", derived->value, 3);
		json_text(json, "derived_unit", derived->unit);
	}
	json_close(json, '}');
}

static void write_rows(const struct view *view)
{
	const struct counting *counting = view->counting;

	if (view->json) {
		json_number(view->json, "seconds", (double)counting->elapsed_ns / 1e9, 6);
		json_open(view->json, "events", '[');
	}
	for (u32 i = 0; i < counting->events.len; i++) {
		const struct counted_event *counted = &counting->events.at[i];
		struct count count = counting_result(counting, i, NONE, view->interval);
		struct derived derived = { 0 };

		if (ENABLED(FEATURE_COUNT_DERIVED))
			derived = derive(view, &counted->event, (double)count.value);
		if (view->json)
			write_json_row(view->json, counted, &count, &derived);
		else
			write_text_row(view, counted, &count, &derived);
	}
	if (view->json)
		json_close(view->json, ']');
}

static int write_intervals(struct counting *counting, struct view view, struct err *err)
{
	view.interval = true;
	if (view.json)
		json_open(view.json, "intervals", '[');
	while (!counting->ended && !view.out->error) {
		if (counting_next(counting, err))
			return -1;
		if (view.json)
			json_open(view.json, NULL, '{');
		write_rows(&view);
		if (view.json)
			json_close(view.json, '}');
		out_flush(view.out);
	}
	if (view.json)
		json_close(view.json, ']');
	return 0;
}

static void write_parting(const struct target *target, struct json *json)
{
	json_bool(json, "ends_command", target->command_pid && !target->command_ended);
	json_text(json, "left_running", *target->offspring.names ? target->offspring.names : NULL);
}

static int count_into(struct counting *counting, const struct view *view, struct err *err)
{
	char number[DECIMAL_BYTES];

	if (view->json)
		json_open(view->json, NULL, '{');
	if (ENABLED(FEATURE_COUNT_INTERVALS) && counting->request->interval_ns
		    ? write_intervals(counting, *view, err)
		    : counting_next(counting, err))
		return -1;
	if (!view->json)
		out_printf(view->out, "\nCounted for %s s. Verdict: %s\n\n",
			   text_decimal(number, (double)counting->elapsed_ns / 1e9, 3),
			   findings_verdict(&counting->findings));
	write_rows(view);
	if (view->json) {
		write_parting(&counting->target, view->json);
		findings_write_json(&counting->findings, view->json);
		json_close(view->json, '}');
	} else if (counting->findings.list.len) {
		out_char(view->out, '\n');
		vec_each(&counting->findings.list, finding)
			finding_write(finding, view->out);
	}
	return 0;
}

static int count_and_write(struct counting *counting, const char *path, bool wants_json,
			   struct err *err)
{
	bool to_file = path && strcmp(path, "-") != 0;
	struct out file = { .fd = -1 };
	struct json json = { .out = to_file ? &file : path ? &standard_output : &standard_error };
	struct view view = { counting, false, json.out, wants_json ? &json : NULL };
	int rc = 0;

	if (to_file && output_open_log(&file, path, err))
		return -1;
	sys_signal_ignore(SIGPIPE);
	rc = counting_start(counting, err);
	if (!rc && to_file) /* only now, so that a command that cannot run costs no old result */
		sys_truncate(file.fd, 0);
	if (!rc)
		rc = count_into(counting, &view, err);
	if (to_file)
		rc = output_close_log(&file, path, rc, err);
	if (!rc && path && !counting->request->strict)
		applet_show_findings(&counting->findings);
	return rc ? rc : counting_enforce(counting, err);
}

static int count_run(void *data, char **operands, struct err *err)
{
	struct count_request *request = data;
	struct counting counting;
	struct target *target = &counting.target;
	unsigned parting;
	bool wants_json;
	int status;

	if (applet_wants_json(request->format, &wants_json, err))
		return -1;
	if (!ENABLED(FEATURE_COUNT_INTERVALS) && request->interval)
		return err_lacks(err, "-I", "FEATURE_COUNT_INTERVALS");
	if (request->interval &&
	    (!parse_duration(request->interval, MILLISECOND, &request->counting.interval_ns) ||
	     request->counting.interval_ns < MIN_INTERVAL_NS))
		return err_usage(err, "'%s' is no interval of 1 ms or more; try -I 1000",
				 request->interval);
	request->counting.target.command = operands;
	request->counting.target.command_output_to_stderr =
		request->output && !strcmp(request->output, "-");
	if (ENABLED(FEATURE_APP) &&
	    (status = app_count(&(struct app_call){ &request->counting.target, count_options,
						    request, .output = request->output },
				err)) != APP_IS_LOCAL)
		return status;
	status = counting_open(&counting, &request->counting, err);
	if (!status)
		status = count_and_write(&counting, request->output, wants_json, err);
	/* Only a reader that has gone leaves the counting unfinished without a failure. */
	parting = (status || counting.ended ? PART_LATER : PART_NOW) |
		  (wants_json && !request->output ? PART_QUIETLY : 0);
	status = part_with_command("opbox count", target, parting, status ? err : NULL);
	counting_close(&counting);
	return status;
}

APPLET(count, .name = "count", .summary = "Count events for a command, processes or the system",
       .usage = "[OPTIONS] [-- COMMAND...]",
       .example = "opbox count -- gzip -k big\nopbox count -e cycles,instructions -p 412",
       .options = count_options, .style = OPTIONS_THEN_COMMAND,
       .request_bytes = sizeof(struct count_request), .run = count_run);
