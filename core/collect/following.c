//build: FEATURE_FOLLOW
#include "core/collect/following.h"

#include "core/task/follow.h"

static void close_and_regroup(struct collector *collector)
{
	collector->has_followed |= collector->sampling;
	if (collector->sampling)
		collector_pause(collector);
	collector->waiting = true;
	follow_regroup(&collector->target, sink_tasks(collector->sink));
}

void following_begin(struct collector *collector)
{
	if (collector->target.roots.len)
		return;
	collector_close_source(collector);
	close_and_regroup(collector);
}

static int reopen(struct collector *collector, struct err *err)
{
	close_and_regroup(collector);
	if (!collector->target.threads.len)
		return 0;
	if (collector_resume(collector, err))
		return -1;
	collector->waiting = false;
	finding_clear(sink_findings(collector->sink), FINDING_IDLE_TARGET);
	return 0;
}

/* One process that cannot be sampled, such as another user's, must not end the recording. */
static int go_on_without_newcomers(struct collector *collector, struct err *err)
{
	struct target *target = &collector->target;

	vec_each(&target->roots, root) {
		root->refused |= root->is_new;
		if (root->is_new && !target_read_root(target, root))
			finding_set(sink_findings(collector->sink), FINDING_PROGRAM_HIDDEN,
				    SEVERITY_WARNING, "Record as root.",
				    "Process %d has the followed name, but is missing: %.200s.",
				    root->pid, err->text);
	}
	if (!reopen(collector, err))
		return 0;
	close_and_regroup(collector);
	return target->threads.len ? -1 : 0; /* else it failed only as the last one ended */
}

int following_tend(struct collector *collector, struct err *err)
{
	struct target *target = &collector->target;
	struct tasks *tasks = sink_tasks(collector->sink);
	int rc = 0;

	follow_look(target);
	/* The news of a child that has just inherited the events may still be on its way. */
	if (follow_has_news(target, tasks) && collector->sampling)
		collector->source.kind->drain(&collector->source, true);
	if (follow_has_news(target, tasks)) {
		rc = reopen(collector, err) ? go_on_without_newcomers(collector, err) : 0;
		vec_each(&target->roots, root)
			root->is_new = false;
	} else if (collector->sampling && !target->roots.len) {
		follow_regroup(target, tasks);
		if (!target->threads.len)
			close_and_regroup(collector);
	}
	return rc;
}

void following_judge(struct collector *collector)
{
	struct findings *findings = sink_findings(collector->sink);

	if (!sink_totals(collector->sink).busy_samples &&
	    !(collector->rotates && collector->has_followed))
		finding_set(findings, FINDING_IDLE_TARGET, SEVERITY_WARNING,
			    "Start it, or check the name with ps.",
			    "No process of the followed name is running, and none was sampled.");
}
