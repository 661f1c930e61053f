//build: APPLET_COUNT APPLET_OCOUNT
/* Runs the counters, and adds up what they read. */

#include "core/count/parts.h"
#include "core/event/traced.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/signal.h"

/* A process that is not our child ends without a signal. */
#define LOOK_AGAIN_NS (100 * MILLISECOND)
/* Without its interrupt, the kernel loses each wrap of a 32-bit counter that no reading sees. */
#define READ_AGAIN_NS (500 * MILLISECOND)
#define HAS_INTERVALS (ENABLED(FEATURE_COUNT_INTERVALS) || ENABLED(APPLET_OCOUNT))

int counting_open(struct counting *counting, const struct counting_request *request,
		  struct err *err)
{
	memset(counting, 0, sizeof(*counting));
	counting->request = request;
	machine_detect(&counting->machine);
	if (counters_open(counting, err))
		return -1;
	return counting_enforce(counting, err);
}

static int read_accounting(struct counting *counting, struct err *err)
{
	vec_each(&counting->events, counted)
		if (ENABLED(FEATURE_COUNT_ACCOUNTING) && counted->by_accounting)
			return accounting_read(counting, err);
	return 0;
}

int counting_start(struct counting *counting, struct err *err)
{
	if (target_catch_signals(&counting->target, err) || read_accounting(counting, err))
		return -1;
	counting->earlier_children = counting_children_usage();
	counting->started_ns = sys_now();
	vec_each(&counting->counters, counter) {
		int rc = target_is_command(&counting->target)
				 ? 0
				 : sys_ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);

		if (rc < 0)
			return err_sys(err, rc, "start a counter");
	}
	return target_release(&counting->target, err);
}

static int wait_for_reading(struct counting *counting, u64 due, struct err *err)
{
	struct target *target = &counting->target;
	bool attached = !target->system && !target_is_command(target);
	bool is_app = ENABLED(COUNT_APP) && counting->request->target.app;

	for (;;) {
		struct pollfd signals = { .fd = target->signal_fd, .events = POLLIN };
		u64 now, wait;

		if (is_app)
			counting_follow_app(counting);
		counting->ended = target_must_stop(target) || target_ended(target);
		now = sys_now();
		if (counting->ended || now - counting->started_ns >= due)
			return 0;
		if (attached && read_accounting(counting, err)) /* /proc forgets a task that ends */
			return -1;
		wait = MIN(counting->started_ns + due, MIN(target->ends_ns, target->look_ns));
		if (is_app)
			wait = MIN(wait, target->following.look_ns);
		wait -= MIN(wait, now);
		if (attached)
			wait = MIN(wait, LOOK_AGAIN_NS);
		if (sys_poll(&signals, 1, (int)((wait + MILLISECOND - 1) / MILLISECOND)) < 0)
			sys_sleep(MIN(wait, LOOK_AGAIN_NS));
		sys_signal_drain();
	}
}

static int read_counters(struct counting *counting, struct err *err)
{
	vec_each(&counting->tallies, tally)
		tally->now = tally->earlier;
	vec_each(&counting->counters, counter) {
		struct tally *tally = &counting->tallies.at[counter->tally];
		struct probe_count *sum = &tally->now, part;
		long got = sys_read(counter->fd, &part, sizeof(part));

		if (got != sizeof(part))
			return err_sys(err, got < 0 ? (int)got : -EIO, "read a counter");
		if (ENABLED(FEATURE_COUNT_HOTPLUG))
			part.enabled_ns += tally->earlier.enabled_ns;
		sum->enabled_ns = MAX(sum->enabled_ns, part.enabled_ns);
		if (!counter->only_times) {
			sum->value += part.value;
			sum->running_ns += part.running_ns;
		}
	}
	return 0;
}

int counting_next(struct counting *counting, struct err *err)
{
	u64 interval = HAS_INTERVALS ? counting->request->interval_ns : 0;
	u64 due = interval ? (counting->elapsed_ns / interval + 1) * interval : ~0ULL;

	counting->elapsed_before_ns = counting->elapsed_ns;
	if (HAS_INTERVALS)
		vec_each(&counting->tallies, tally)
			tally->before = tally->now;
	do {
		bool wary = ENABLED(FEATURE_COUNT_HOTPLUG) && counting->hotplug.is_likely;
		u64 next = counting->elapsed_ns + (wary ? LOOK_AGAIN_NS : READ_AGAIN_NS);

		if (wait_for_reading(counting, MIN(due, next), err))
			return -1;
		counting->elapsed_ns = sys_now() - counting->started_ns;
		if (!interval && target_is_command(&counting->target))
			counting->elapsed_ns -= counting->target.idle_tail_ns;
		if (read_counters(counting, err))
			return -1;
		counting_check(counting);
	} while (!counting->ended && counting->elapsed_ns < due);
	if (read_accounting(counting, err))
		return -1;
	for (u32 i = 0; ENABLED(FEATURE_COUNT_ACCOUNTING) && i < counting->events.len; i++)
		if (counting->events.at[i].by_accounting)
			tallies_of(counting, i)->now.value = accounting_value(
				counting->accounting, &counting->events.at[i].event);
	return 0;
}

static double growth(u64 now, u64 before)
{
	return now > before ? (double)(now - before) : 0;
}

struct count counting_result(const struct counting *counting, u32 event, u32 slot, bool interval)
{
	const struct counted_event *counted = &counting->events.at[event];
	double enabled = 0, running = 0, represented = 0, scaled = 0;
	struct count count = { counted->reason, 0, 0 };

	for (u32 i = 0; i < counting->slots.len; i++) {
		const struct tally *tally = &tallies_of(counting, event)[i];
		struct probe_count from =
			HAS_INTERVALS && interval ? tally->before : (struct probe_count){ 0 };
		double its_enabled = growth(tally->now.enabled_ns, from.enabled_ns);
		double its_running = growth(tally->now.running_ns, from.running_ns);

		if (slot != NONE && slot != i)
			continue;
		/* One CPU's work says nothing of another's. */
		if (!count.reason && counting->target.system &&
		    cpuset_has(&counted->uncovered, counting->slots.at[i]))
			count.reason = finding_code_name(FINDING_NO_PMU);
		its_running = MIN(its_running, its_enabled);
		count.value += tally->now.value - from.value;
		enabled += its_enabled;
		running += its_running;
		if (its_running > 0) {
			represented += its_enabled;
			scaled += growth(tally->now.value, from.value) * its_enabled / its_running;
		}
	}
	/* Turns on a counter are a fair sample of the run; the time on other CPUs need not be. */
	if (!count.reason && cpuset_count(&counted->uncovered) && running < enabled / 2)
		count.reason = finding_code_name(FINDING_NO_PMU);
	if (!count.reason && enabled > 0 && running <= 0)
		count.reason = finding_code_name(FINDING_PMU_BUSY);
	if (ENABLED(APPLET_OCOUNT) && !count.reason && counted->by_accounting && slot != NONE &&
	    counting->slots.len > 1)
		count.reason = finding_code_name(FINDING_POLLED);
	if (count.reason)
		return (struct count){ count.reason, 0, 0 };
	count.running_percent = running < enabled ? 100 * running / enabled : 100;
	if (running < enabled)
		count.value = (u64)MIN(scaled * enabled / represented + 0.5, 9e18);
	return count;
}

int counting_enforce(const struct counting *counting, struct err *err)
{
	const char *code = NULL;

	if (!counting->request->strict)
		return 0;
	vec_each(&counting->events, counted)
		code = code ? code : counted->reason;
	vec_each(&counting->findings.list, finding)
		if (finding->severity > SEVERITY_NOTE || (code && !strcmp(code, finding->code)) ||
		    finding == finding_of(&counting->findings, FINDING_POLLED))
			return err_set(err, "%s: %s %s", finding->code, finding->message,
				       finding->advice);
	/* With no memory for the finding, its severity or its code is all that is left. */
	return code || counting->findings.worst ? err_memory(err) : 0;
}

void counting_close(struct counting *counting)
{
	vec_each(&counting->counters, counter)
		sys_close(counter->fd);
	target_close(&counting->target);
	if (ENABLED(FEATURE_TRACEPOINTS))
		probes_remove();
	if (!ENABLED(FEATURE_CLEAN_UP))
		return;
	if (ENABLED(FEATURE_COUNT_ACCOUNTING))
		accounting_free(counting->accounting);
	findings_free(&counting->findings);
	vec_free(&counting->events);
	vec_free(&counting->slots);
	vec_free(&counting->tallies);
	vec_free(&counting->counters);
}
