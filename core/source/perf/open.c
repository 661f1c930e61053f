//build: SOURCE_PERF
/* Opens the trackers and lanes on the target's threads. */

#include "core/source/perf/perf.h"
#include "core/source/perf/switches.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define MAX_ANCHORS 16
#define OTHER_DESCRIPTORS 48 /* the store's, the images' and the like */
#define MAX_RESCANS 4

static int attach(struct perf_source *perf, struct descriptor *descriptor)
{
	u64 values[4]; /* count, time running, id, lost */
	long rc = sys_ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT,
			    (unsigned long)perf->posts.at[descriptor->post].fd);
	u32 row;

	if (rc >= 0)
		rc = sys_read(descriptor->fd, values, sizeof(values));
	if (rc < (long)(3 * sizeof(u64)))
		return rc < 0 ? (int)rc : -EIO;
	descriptor->key.id = values[2];
	row = table_intern(&perf->descriptors, &descriptor->key);
	if (row == NONE)
		return -ENOMEM;
	descriptor->counter = values[0];
	descriptor->ran_ns = values[1];
	if (descriptor->lane == 1) { /* lane 0 was the row before */
		descriptor->partner_fd = perf->descriptors.at[row - 1].fd;
		perf->descriptors.at[row - 1].partner_fd = descriptor->fd;
	}
	perf->descriptors.at[row] = *descriptor;
	return 0;
}

static int open_one(struct perf_source *perf, u32 post, i32 tid, u32 stream, u32 lane, u32 copy)
{
	struct descriptor descriptor = {
		.partner_fd = -1,
		.post = post,
		.stream = (u8)stream,
		.lane = (u8)lane,
		.copy = (u8)copy,
		.starts_short = perf->speedup > 1,
		.tracks = stream == (perf->lean ? perf->clock_stream : TRACKER),
		.period = stream == TRACKER ? 0 : perf->streams[stream].periods[lane % 2],
	};
	struct perf_event_attr attr;
	int rc = perf_fill_attr(perf, &descriptor, tid, &attr);

	if (rc < 0)
		return rc;
	descriptor.fd = sys_perf_open(&attr, tid, perf->posts.at[post].cpu, -1);
	if (descriptor.fd < 0)
		return descriptor.fd;
	rc = attach(perf, &descriptor);
	if (rc < 0)
		sys_close(descriptor.fd);
	return rc;
}

static int explain(const struct perf_source *perf, int code, i32 tid, u32 stream, int cpu,
		   struct err *err)
{
	if (code == -EACCES || code == -EPERM)
		machine_explain(perf->source->machine, code, tid, err);
	else if (code == -EMFILE || code == -ENFILE || code == -ENOMEM || stream == TRACKER)
		err_sys(err, code, "open an event");
	else
		err_set(err, "cannot sample %s on CPU %d: %s; 'opbox doctor' shows what works here",
			perf->streams[stream].planned.event.name, cpu, strerror(-code));
	err->code = code;
	return -1;
}

/*
 * Worth a spare descriptor, and no more: all is right without it but for very brief threads. It
 * makes a switch between siblings dearer, which a recording of waits must not.
 */
static void anchor_events(struct perf_source *perf, i32 tid)
{
	const struct target *target = perf->source->target;

	if (target->system || !target->follow || perf_switches(perf))
		return;
	for (u32 i = 0; i < perf->stream_count; i++)
		if (perf->streams[i].lanes == 2 && perf->streams[i].redraws &&
		    perf->anchors < MAX_ANCHORS) {
			open_one(perf, 0, tid, i, ANCHOR, 0);
			perf->anchors++;
		}
}

/* `tid` is -1 for the whole system. A thread that has ended is no failure. */
static int watch_thread_at(struct perf_source *perf, u32 post, i32 tid, struct err *err)
{
	const struct post *where = &perf->posts.at[post];
	u32 stream = TRACKER;
	int rc = 0;

	if (where->cpu < 0 && where->tid != tid)
		return 0;
	if (!perf->lean)
		rc = open_one(perf, post, tid, TRACKER, 0, 0);
	if (!rc && perf_switches(perf))
		rc = switches_watch(perf, post, tid);
	for (u32 i = 0; i < perf->stream_count && !rc; i++)
		for (u32 copy = 0; copy < perf_copies_of(perf, i); copy++)
			for (u32 lane = 0; lane < perf->streams[i].lanes && !rc; lane++)
				rc = open_one(perf, post, tid, stream = i, lane, copy);
	if (!rc && !post)
		anchor_events(perf, tid);
	return rc && rc != -ESRCH ? explain(perf, rc, tid, stream, where->cpu, err) : 0;
}

/* Steps through what is to be watched: the target as it was given, or `as_now` as it has grown. */
static bool next_thread(const struct perf_source *perf, bool as_now, u32 *position, i32 *tid)
{
	const struct target *target = perf->source->target;
	i32 pid;

	*tid = -1;
	if (target->system)
		return !(*position)++;
	if (as_now && target->follow)
		return tasks_next_alive(sink_tasks(perf->source->sink), position, &pid, tid);
	if (*position >= target->threads.len)
		return false;
	*tid = target->threads.at[(*position)++].tid;
	return true;
}

static void mark_watched(struct post *post)
{
	post->watched = true;
	post->watched_since_ns = sys_now();
}

int perf_watch_post(struct perf_source *perf, u32 post, struct err *err)
{
	i32 tid;

	if (perf->posts.at[post].fd < 0)
		return err_set(err, "it was offline at the start, when this kernel gave it no "
				    "buffer for samples");
	for (u32 position = 0; next_thread(perf, true, &position, &tid);)
		if (watch_thread_at(perf, post, tid, err)) {
			perf_close_events(perf, post);
			return -1;
		}
	mark_watched(&perf->posts.at[post]);
	return 0;
}

/* All CPUs in a row, so that a child is unlikely to inherit only some of them. */
static int watch_thread(struct perf_source *perf, i32 tid, struct err *err)
{
	for (u32 i = 0; i < perf->posts.len; i++) {
		int cpu = perf->posts.at[i].cpu;

		if (!perf->posts.at[i].watched || !watch_thread_at(perf, i, tid, err))
			continue;
		cpuset_online(&perf->online);
		if (cpu < 0 || cpuset_has(&perf->online, (u32)cpu))
			return -1;
		perf_close_events(perf, i); /* it is tried again when it comes online */
	}
	return 0;
}

/* A thread born meanwhile has either inherited the events, and was reported, or needs its own. */
static int watch_latecomers(struct perf_source *perf, struct err *err)
{
	struct target *target = perf->source->target;

	for (int round = 0; round < MAX_RESCANS && target->follow; round++) {
		u32 known = target->threads.len;

		if (target_rescan(target) <= 0)
			break;
		perf_drain_rings(perf);
		for (; known < target->threads.len; known++) {
			i32 tid = target->threads.at[known].tid;

			if (!tasks_is_alive(sink_tasks(perf->source->sink), tid) &&
			    watch_thread(perf, tid, err))
				return -1;
		}
	}
	return 0;
}

static u64 descriptors_needed(const struct perf_source *perf, u32 threads)
{
	u64 each = !perf->lean, posts = perf->posts.len;

	for (u32 i = 0; i < perf->stream_count; i++)
		each += perf->streams[i].lanes * perf_copies_of(perf, i);
	if (perf_switches(perf))
		each += switches_descriptors(perf->switches) + 1;
	if (posts && perf->posts.at[0].cpu < 0)
		threads = 1;
	return (each * threads + 1) * posts + OTHER_DESCRIPTORS + (perf->lean ? 0 : MAX_ANCHORS);
}

/* Raises our own soft limit; the command was forked before, and keeps its user's. */
static int fit_descriptors(struct perf_source *perf, u32 threads, struct err *err)
{
	struct rlimit limit;

	if (sys_get_limit(RLIMIT_NOFILE, &limit))
		return 0;
	limit.rlim_cur = limit.rlim_max;
	sys_set_limit(RLIMIT_NOFILE, &limit);
	/* The larger copies are the first to go. */
	if (ENABLED(FEATURE_STACK_FIT) && descriptors_needed(perf, threads) > limit.rlim_max &&
	    perf_plan_streams(perf, err))
		return -1;
	if (descriptors_needed(perf, threads) <= limit.rlim_max)
		return 0;
	perf->lean = true;
	if (perf_plan_streams(perf, err))
		return -1;
	if (descriptors_needed(perf, threads) <= limit.rlim_max)
		return 0;
	return err_set(
		err,
		"this target needs %llu descriptors and the hard limit is %llu; raise it with "
		"ulimit -n, or use -t, -C or -a",
		descriptors_needed(perf, threads), (u64)limit.rlim_max);
}

static int reset_posts(struct perf_source *perf, struct err *err)
{
	perf->briefs_ran_ns = perf->unseen_ns = 0;
	perf->busy_before_segment_ns = perf->counted_before_segment_ns = 0;
	vec_each(&perf->posts, post) {
		sys_free(post->yields);
		post->yields = sys_alloc(perf->stream_count * sizeof(*post->yields));
		if (!post->yields)
			return err_memory(err);
		post->target_ns = post->busy_ns = post->surveyed_ns = 0;
		if (post->fd >= 0)
			mark_watched(post);
	}
	return 0;
}

int perf_open_events(struct perf_source *perf, bool again, struct err *err)
{
	u32 threads = 0;
	i32 tid;

	for (u32 position = 0; next_thread(perf, again, &position, &tid);)
		threads++;
	if (ENABLED(FEATURE_STACK_FIT))
		perf_plan_copies(perf);
	if (fit_descriptors(perf, threads, err) || reset_posts(perf, err))
		return -1;
	if (!plan_has_interval(perf->source->plan))
		perf_expect_threads(perf, threads);
	perf->anchors = 0;
	cpuset_online(&perf->online);
	for (u32 position = 0; next_thread(perf, again, &position, &tid);)
		if (watch_thread(perf, tid, err))
			return -1;
	if (again)
		return 0;
	if (!perf->descriptors.len && perf->source->target->system)
		return err_set(err, "none of those CPUs is online; choose others with -C");
	if (!perf->descriptors.len)
		return err_set(err, "the target has ended; give one that runs");
	return perf->source->target->system ? 0 : watch_latecomers(perf, err);
}

void perf_close_events(struct perf_source *perf, u32 post)
{
	if (perf_switches(perf))
		switches_unwatch(perf->switches, post);
	for (u32 i = perf->descriptors.len; i--;)
		if (post == NONE || perf->descriptors.at[i].post == post) {
			sys_close(perf->descriptors.at[i].fd);
			table_remove(&perf->descriptors, i);
		}
	for (u32 i = 0; i < perf->posts.len; i++)
		perf->posts.at[i].watched &= post != NONE && i != post;
}
