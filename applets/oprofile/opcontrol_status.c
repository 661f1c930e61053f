//build: APPLET_OPCONTROL
#include <limits.h>

#include "applets/oprofile/common.h"
#include "applets/oprofile/opcontrol.h"
#include "core/base/headroom.h"
#include "core/base/text.h"

struct cpu_tally {
	u64 received, unplaced, cut;
};

typedef VEC(struct cpu_tally) cpu_tallies;

static void write_named(const char *label, const char *name)
{
	out_text(&standard_output, label);
	out_name(&standard_output, *name ? name : "none");
	out_char(&standard_output, '\n');
}

static void write_size(const char *label, u64 size)
{
	if (size)
		out_printf(&standard_output, "%s: %llu\n", label, size);
}

static void write_upstream(const struct opcontrol *opcontrol)
{
	const struct session_state *state = &opcontrol->state;
	const struct daemonrc *rc = &opcontrol->rc;
	struct out *out = &standard_output;
	char separate[32];

	if (state->pid)
		out_printf(out, "Daemon %s: pid %d\n", state->reply.sampling ? "running" : "paused",
			   state->pid);
	else
		out_text(out, "Daemon not running\n");
	write_named("Session-dir: ", opcontrol->session.path);
	for (u32 i = 0; i < rc->event_count; i++) {
		out_printf(out, "Event %u: ", i);
		write_named("", rc->events[i]);
	}
	TEXT_FORMAT(separate, "%s%s%s%s", rc->by_lib ? " library" : "",
		    rc->by_kernel ? " kernel" : "", rc->by_thread ? " thread" : "",
		    rc->by_cpu ? " cpu" : "");
	write_named("Separate options: ", text_skip_space(separate));
	write_named("vmlinux file: ", rc->vmlinux);
	write_named("Image filter: ", rc->images);
	out_printf(out, "Call-graph depth: %llu\n", rc->depth);
	write_size("Buffer size", rc->buffer_size);
	write_size("CPU buffer watershed", rc->watershed);
	write_size("CPU buffer size", rc->cpu_buffer_size);
}

static u32 kind_at(const struct profile *profile, u32 stack)
{
	u32 frame = profile->stacks.at[stack].key.frame;

	return profile->images.at[profile->frames.at[frame].key.image].key.kind;
}

static bool tally(const struct profile *profile, cpu_tallies *cpus)
{
	struct cpuset present;

	cpuset_present(&present);
	cpuset_each(&present, cpu)
		if (!vec_splice(cpus, NONE, 0, cpu + 1 - cpus->len))
			return false;
	vec_each(&profile->counts, count) {
		const struct context_key *context = &profile->contexts.at[count->key.context].key;
		struct cpu_tally *cpu = &cpus->at[context->cpu < cpus->len ? context->cpu : 0];
		u32 stack = count->key.stack;

		if (profile->events.at[context->event].flags & EVENT_IS_TIMING)
			continue;
		cpu->received += count->samples;
		if (stack == NONE)
			continue;
		if (kind_at(profile, stack) == IMAGE_UNKNOWN)
			cpu->unplaced += count->samples;
		while (profile->stacks.at[stack].key.caller != NONE)
			stack = profile->stacks.at[stack].key.caller;
		if (kind_at(profile, stack) == IMAGE_CUT)
			cpu->cut += count->samples;
	}
	return true;
}

/* The figures are those of the current samples, which is what a report would show. */
static int write_cpus(const struct opcontrol *opcontrol, struct err *err)
{
	struct profile profile = { 0 };
	cpu_tallies cpus = { 0 };
	char path[PATH_MAX];
	int rc;

	TEXT_FORMAT(path, "%s/" OPROFILE_PROFILE, opcontrol->session.path);
	headroom_keep();
	rc = store_read(&profile, path, err);
	if (!rc && !tally(&profile, &cpus))
		rc = err_memory(err);
	for (u32 i = 0; !rc && i < cpus.len; i++)
		out_printf(&standard_output,
			   "  cpu%u %9llu samples received\n  cpu%u %9llu samples lost overflow\n"
			   "  cpu%u %9llu samples invalid eip\n  cpu%u %9llu backtrace aborted\n",
			   i, cpus.at[i].received, i,
			   i < profile.cpus.len ? profile.cpus.at[i].lost : 0, i,
			   cpus.at[i].unplaced, i, cpus.at[i].cut);
	vec_free(&cpus);
	profile_free(&profile);
	return rc;
}

static int write_android(struct opcontrol *opcontrol, struct err *err)
{
	const struct session_state *state = &opcontrol->state;
	const struct op_events *events = &opcontrol->events;
	struct out *out = &standard_output;

	if (daemonrc_events(&opcontrol->rc, &opcontrol->events, err))
		return -1;
	out_text(out, "Driver directory: /dev/oprofile\n");
	write_named("Session directory: ", opcontrol->session.path);
	for (u32 i = 0; i < opcontrol_counters(opcontrol); i++) {
		if (i < events->len && (opcontrol->rc.event_count || state->pid) &&
		    !opcontrol->rc.timer)
			out_printf(out, "Counter %u:\n    name: %s\n    count: %llu\n", i,
				   events->at[i].name, events->at[i].count);
		else
			out_printf(out, "Counter %u disabled\n", i);
	}
	if (!state->pid) {
		out_text(out, "oprofiled is not running\n");
		return 0;
	}
	out_printf(out, "oprofiled pid: %d\nprofiler is %srunning\n", state->pid,
		   state->reply.sampling ? "" : "not ");
	if (write_cpus(opcontrol, err))
		return -1;
	out_printf(out, "backtrace_depth: %llu\n", opcontrol->rc.depth);
	return 0;
}

static void explain_none(const struct control_reply *reply)
{
	if (!reply->sampling)
		applet_say(
			"warning: no samples, as the profiler is stopped; run opcontrol --start");
	else
		applet_say(
			"warning: no samples yet: in %llu ms of sampling, %s has not reached its "
			"count; run the workload, or lower the count",
			reply->run.duration_ns / 1000000, reply->events);
}

int opcontrol_status(struct opcontrol *opcontrol, struct err *err)
{
	struct session_state *state = &opcontrol->state;
	struct err unwritten;

	/* Android's layout is read from the file. If that cannot be written, a finding says so. */
	if (opcontrol->android)
		oprofiled_ask(opcontrol, CONTROL_DUMP, "", &unwritten);
	if (oprofiled_ask(opcontrol, CONTROL_STATUS, "", err))
		return -1;
	if (!opcontrol->android)
		write_upstream(opcontrol);
	else if (write_android(opcontrol, err))
		return -1;
	out_flush(&standard_output);
	op_show_findings(&state->findings);
	if (state->pid && !state->reply.samples)
		explain_none(&state->reply);
	return 0;
}
