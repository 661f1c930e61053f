//build: SOURCE_PERF
/* The posts and their rings, as large as the rate needs and the locked-memory limit allows. */

#include "core/base/file.h"
#include "core/source/perf/perf.h"
#include "core/source/perf/switches.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define KIB 1024U
#define SMALLEST_WANTED (128 * KIB) /* bursts of forks and mappings need room too */
#define LARGEST_WANTED (512 * KIB)
#define LARGEST_FOR_STACKS (2048 * KIB)
#define ALL_RINGS_WANTED (8192 * KIB)
#define LARGEST_FOR_DEEP_STACKS (8192 * KIB)
#define SHARE_OF_MEMORY 512 /* all rings together */

static u64 rate_of(const struct stream *stream)
{
	/* Without a rate, guess at an event every nanosecond. */
	return stream->planned.rate_hz ? stream->planned.rate_hz
				       : SECOND / stream->planned.event.period;
}

u64 perf_stack_rate(const struct perf_source *perf)
{
	u64 rate = 0;

	for (u32 i = 0; i < perf->stream_count; i++)
		if (perf->streams[i].layout.sample_type & PERF_SAMPLE_STACK_USER)
			rate += rate_of(&perf->streams[i]);
	return rate;
}

/* Room for an eighth of a second of the largest copies, where the device will not miss it. */
static u32 grow_for_deep_stacks(const struct perf_source *perf, u32 bytes)
{
	u64 wanted = perf_stack_rate(perf) *
		     (perf->fit.is_wanted ? MOST_STACK_COPY : perf->needs.stack_bytes) / 8;
	u64 most = MIN(sys_memory_bytes() / SHARE_OF_MEMORY / MAX(perf->posts.len, 1),
		       LARGEST_FOR_DEEP_STACKS);

	while (bytes < wanted && 2ULL * bytes <= most)
		bytes *= 2;
	return bytes;
}

/* Room for a quarter of a second, since a busy device may keep the collector waiting. */
static u32 wanted_bytes(const struct perf_source *perf)
{
	u32 largest = perf->needs.stack_bytes > KIB ? LARGEST_FOR_STACKS : LARGEST_WANTED;
	u64 per_second = perf_stack_rate(perf) * perf->needs.stack_bytes;
	u32 bytes = SMALLEST_WANTED;

	for (u32 i = 0; i < perf->stream_count; i++) {
		const struct stream *stream = &perf->streams[i];

		if (stream_takes_all(stream)) {
			largest = LARGEST_FOR_STACKS;
			per_second += (u64)LARGEST_FOR_STACKS * 4; /* for a burst */
		}
		per_second += rate_of(stream) *
			      (stream->layout.sample_type & PERF_SAMPLE_CALLCHAIN ? 256 : 64);
	}
	while (bytes < per_second / 4 && bytes < largest &&
	       (u64)bytes * perf->posts.len < ALL_RINGS_WANTED)
		bytes *= 2;
	return ENABLED(FEATURE_STACK_FIT) && largest == LARGEST_FOR_STACKS
		       ? grow_for_deep_stacks(perf, bytes)
		       : bytes;
}

static bool add_post(struct perf_source *perf, int cpu, i32 tid)
{
	struct post *post = vec_push(&perf->posts);

	if (post)
		*post = (struct post){ .cpu = cpu, .tid = tid, .fd = -1 };
	return post;
}

static bool list_posts(struct perf_source *perf)
{
	const struct target *target = perf->source->target;
	bool listed = true;

	if (target->system || perf->source->machine->perf.pid_with_cpu) {
		cpuset_each(&target->cpus, cpu)
			listed &= add_post(perf, (int)cpu, 0);
	} else {
		vec_each(&target->threads, thread)
			listed &= add_post(perf, -1, thread->tid);
	}
	return listed && vec_reserve(&perf->source->fds, perf->posts.len);
}

static void unmap_rings(struct perf_source *perf)
{
	vec_each(&perf->posts, post) {
		ring_unmap(&post->ring);
		sys_close(post->fd);
		post->fd = -1;
	}
	perf->source->fds.len = 0;
}

/* Returns 1 when the kernel will not lock that much. */
static int map_rings(struct perf_source *perf, u32 bytes, struct err *err)
{
	struct perf_event_attr attr;

	perf_fill_plain_attr(perf, &attr);
	attr.watermark = 1;
	attr.wakeup_watermark = MIN(bytes, LARGEST_FOR_STACKS) / (bytes < LARGEST_WANTED ? 2 : 4);
	vec_each(&perf->posts, post) {
		int rc = post->fd = sys_perf_open(&attr, post->tid, post->cpu, -1);

		/* Old kernels refuse any event on an offline CPU, and a thread may have ended. */
		if (rc == -ENODEV || rc == -ESRCH)
			continue;
		if (rc < 0)
			return machine_explain(perf->source->machine, rc, post->tid, err);
		rc = ring_map(&post->ring, post->fd, bytes);
		if (rc == -EPERM || rc == -ENOMEM)
			return 1;
		if (rc < 0)
			return err_sys(err, rc, "map a ring for samples");
		perf->source->fds.at[perf->source->fds.len++] =
			(struct pollfd){ .fd = post->fd, .events = POLLIN };
	}
	return 0;
}

static int explain_no_room(struct err *err)
{
	struct rlimit limit = { 0 };
	i64 setting = 0;

	sys_get_limit(RLIMIT_MEMLOCK, &limit);
	file_read_number(&setting, "/proc/sys/kernel/perf_event_mlock_kb");
	return err_set(err,
		       "no ring fits in locked memory: kernel.perf_event_mlock_kb is %lld "
		       "and ulimit -l is %llu; run: sysctl -w kernel.perf_event_mlock_kb=%lld",
		       setting, (u64)limit.rlim_cur / KIB, setting + 516);
}

int perf_open_rings(struct perf_source *perf, struct err *err)
{
	/* A ring that cannot hold two samples would lose nearly all. */
	size_t least = MAX(sys_page_size(), 2 * (size_t)perf->needs.stack_bytes + 1);

	if (!list_posts(perf))
		return err_memory(err);
	if (ENABLED(WAITS) && sink_waits(perf->source->sink) && switches_open(perf, err))
		return -1;
	for (u32 bytes = wanted_bytes(perf); bytes >= least; bytes /= 2) {
		int rc = map_rings(perf, bytes, err);

		if (!rc && perf_switches(perf) && switches_add_fds(perf))
			return err_memory(err);
		if (rc <= 0)
			return rc;
		unmap_rings(perf);
	}
	return explain_no_room(err);
}

void perf_close_rings(struct perf_source *perf)
{
	if (ENABLED(WAITS))
		switches_close(perf);
	unmap_rings(perf);
	vec_each(&perf->posts, post)
		sys_free(post->yields);
	vec_free(&perf->posts);
}
