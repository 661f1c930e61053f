//build: WAITS
#include "core/source/perf/switches.h"

#include "core/base/file.h"
#include "core/source/perf/scheduler.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define KIB 1024U
#define LEAST_RING (64 * KIB)
#define NEWS_RING (1024 * KIB)
#define STACKS_RING (4096 * KIB)
#define SHARE_OF_MEMORY 256
#define LARGEST_COPY (32 * KIB)
#define WAKE_FRAMES 12 /* from a timer's function to the wake */
#define DUMMY_EVENT 9
#define DRAINED (~0ULL)

/* A change of period does not reach inherited events, so there is one event for each gear. */
#define GEARS 3
#define STACKS_A_SAMPLE 4 /* of the clock, as a budget */
#define SHORTEST_WINDOW_NS (20 * MILLISECOND)
#define CALM_NS (250 * MILLISECOND)
#define BURST 256

enum role { ROLE_SWITCHES = GEARS, ROLE_WAKES };
enum { NEWS, STACKS, RINGS_A_POST };

struct queue {
	int fd;
	struct ring ring;
	u32 head;
	u64 next_ns; /* of the record at its tail */
};

struct opened {
	int fd;
	u32 post, role;
};

struct switches {
	struct waits *waits;
	struct wait_means means;
	struct scheduler scheduler;
	struct perf_layout layouts[RINGS_A_POST];
	VEC(struct queue) queues; /* by post, then kind */
	VEC(struct opened) opened;
	bool watches_all_wakes;
	u32 copy_bytes;
	u32 periods[GEARS], gear;
	u64 next_ns, window_ns;
	u32 counted; /* switches since then */
};

static bool is_on(const struct switches *switches, u32 role)
{
	return role == ROLE_SWITCHES || role == switches->gear ||
	       (role == ROLE_WAKES && switches->gear < GEARS - 1);
}

static bool is_used(const struct switches *switches, u32 role)
{
	return role == ROLE_SWITCHES ||
	       (role == ROLE_WAKES ? switches->means.wakers : switches->means.stacks);
}

static void fill_attr(const struct perf_source *perf, const struct switches *switches, u32 role,
		      struct perf_event_attr *attr)
{
	const struct perf_layout *layout = &switches->layouts[role < GEARS ? STACKS : NEWS];
	int tracepoint = role == ROLE_WAKES       ? switches->scheduler.wake_id
			 : switches->means.states ? switches->scheduler.switch_id
						  : 0;

	perf_fill_plain_attr(perf, attr);
	attr->config = DUMMY_EVENT;
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->context_switch = role == ROLE_SWITCHES;
	if (role == ROLE_SWITCHES)
		return;
	attr->type = tracepoint ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE;
	attr->config = tracepoint ? (u64)tracepoint : PERF_COUNT_SW_CONTEXT_SWITCHES;
	attr->sample_type = layout->sample_type;
	attr->sample_period = role < GEARS ? switches->periods[role] : 1;
	attr->sample_regs_user = layout->register_mask;
	attr->exclude_callchain_user = role == ROLE_WAKES || !perf->needs.user_chain;
	if (role == ROLE_WAKES && perf->source->machine->perf.max_stack)
		attr->sample_max_stack = WAKE_FRAMES;
	if (layout->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = switches->copy_bytes;
}

static bool can_open(const struct perf_source *perf, const struct switches *switches, u32 role,
		     i32 tid)
{
	struct perf_event_attr attr;
	int fd;

	fill_attr(perf, switches, role, &attr);
	fd = sys_perf_open(&attr, tid, tid ? perf->posts.at->cpu : -1, -1);
	sys_close(fd);
	return fd >= 0;
}

/* Primes, so that a program's cycle of waits is seldom a multiple of one. */
static void draw_periods(struct perf_source *perf, struct switches *switches)
{
	static const u16 primes[2][4] = { { 11, 13, 17, 19 }, { 251, 257, 263, 269 } };

	switches->periods[0] = 1;
	for (u32 gear = 1; gear < GEARS; gear++)
		switches->periods[gear] = primes[gear - 1][random_next(&perf->random) % 4];
}

static void find_means(struct perf_source *perf, struct switches *switches)
{
	const u64 who = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
	const struct perf_support *support = &perf->source->machine->perf;
	struct perf_layout *stacks = &switches->layouts[STACKS];
	struct wait_means *means = &switches->means;

	switches->layouts[NEWS] =
		(struct perf_layout){ who | PERF_SAMPLE_RAW, .sample_id_all = true,
				      .big_endian = HOST_IS_BIG_ENDIAN };
	*stacks = switches->layouts[NEWS];
	stacks->register_mask = perf->needs.register_mask;
	stacks->sample_type |= PERF_SAMPLE_IP |
			       (stacks->register_mask ? PERF_SAMPLE_REGS_USER : 0) |
			       (perf->needs.stack_bytes ? PERF_SAMPLE_STACK_USER : 0);
	switches->copy_bytes = perf->needs.stack_bytes;
	means->hides_kernel = !support->kernel_mode;
	means->switches = support->clockid && can_open(perf, switches, ROLE_SWITCHES, 0);
	if (!means->switches || !support->kernel_mode)
		return;
	scheduler_find(&switches->scheduler);
	means->states = switches->scheduler.switch_id;
	means->stacks = means->states && can_open(perf, switches, 0, 0);
	means->wakers = means->stacks && switches->scheduler.wake_id &&
			can_open(perf, switches, ROLE_WAKES, 0);
	/* In Linux 6.1 and later a thread's events miss the wakes that come from elsewhere. */
	switches->watches_all_wakes = means->wakers && can_open(perf, switches, ROLE_WAKES, -1);
	if (means->stacks)
		return;
	means->states = false;
	stacks->sample_type &= ~(u64)PERF_SAMPLE_RAW;
	means->stacks = can_open(perf, switches, 0, 0);
}

/* A quarter of what this user may lock, and no more than the device can spare. */
static u32 ring_bytes(const struct perf_source *perf, u32 wanted)
{
	u64 most = sys_memory_bytes() / SHARE_OF_MEMORY / perf->posts.len;
	struct rlimit limit = { 0 };
	i64 kib = 0;

	sys_get_limit(RLIMIT_MEMLOCK, &limit);
	file_read_number(&kib, "/proc/sys/kernel/perf_event_mlock_kb");
	if (sys_user())
		most = MIN(most, (limit.rlim_cur / perf->posts.len / 4) + (u64)kib * KIB / 4);
	while (wanted > LEAST_RING && wanted > most)
		wanted /= 2;
	return wanted;
}

static int open_queue(struct perf_source *perf, struct queue *queue, int cpu, u32 bytes)
{
	struct perf_event_attr attr;
	int rc;

	perf_fill_plain_attr(perf, &attr);
	attr.watermark = 1;
	attr.wakeup_watermark = bytes / 4;
	queue->fd = sys_perf_open(&attr, 0, cpu, -1);
	rc = queue->fd < 0 ? queue->fd : ring_map(&queue->ring, queue->fd, bytes);
	return rc == -ENODEV ? 0 : rc;
}

static int open_queues(struct perf_source *perf, struct switches *switches)
{
	u32 bytes[RINGS_A_POST] = { ring_bytes(perf, NEWS_RING), ring_bytes(perf, STACKS_RING) };
	int rc = 0;

	if (perf->fit.is_wanted)
		switches->copy_bytes =
			CLAMP(bytes[STACKS] / 16, switches->copy_bytes, LARGEST_COPY);
	for (u32 i = 0; i < perf->posts.len * RINGS_A_POST && !rc; i++) {
		struct queue *queue = vec_push(&switches->queues);

		if (!queue)
			return -ENOMEM;
		queue->fd = -1;
		if (i % RINGS_A_POST == NEWS || switches->means.stacks)
			rc = open_queue(perf, queue, perf->posts.at[i / RINGS_A_POST].cpu,
					bytes[i % RINGS_A_POST]);
	}
	return rc;
}

int switches_open(struct perf_source *perf, struct err *err)
{
	struct waits *waits = sink_waits(perf->source->sink);
	struct switches *switches = perf->switches = sys_alloc(sizeof(*switches));
	int rc;

	if (!switches)
		return err_memory(err);
	switches->waits = waits;
	draw_periods(perf, switches);
	find_means(perf, switches);
	waits_use(waits, switches->means);
	waits_explain(waits, sink_findings(perf->source->sink));
	if (!switches->means.switches) {
		switches_close(perf);
		return 0;
	}
	rc = open_queues(perf, switches);
	if (rc == -EPERM)
		return err_set(err, "the rings for --off-cpu do not fit in locked memory; raise "
				    "ulimit -l or kernel.perf_event_mlock_kb");
	return rc < 0 ? err_sys(err, rc, "map a ring for switches") : 0;
}

void switches_close(struct perf_source *perf)
{
	struct switches *switches = perf->switches;

	if (!switches)
		return;
	switches_unwatch(switches, NONE);
	vec_each(&switches->queues, queue) {
		ring_unmap(&queue->ring);
		sys_close(queue->fd);
	}
	vec_free(&switches->queues);
	vec_free(&switches->opened);
	scheduler_free(&switches->scheduler);
	sys_free(switches);
	perf->switches = NULL;
}

void switches_begin(struct perf_source *perf)
{
	const struct target *target = perf->source->target;
	struct waits *waits = sink_waits(perf->source->sink);
	u64 now = sys_now();
	i32 pid, tid;

	/* A command's events begin at its exec, and it is known from its first switch on. */
	if (target_is_command(target))
		waits_add_thread(waits, target->command_pid, target->command_pid, now, true);
	else
		vec_each(&target->threads, thread)
			waits_add_thread(waits, thread->pid, thread->tid, now, false);
	for (u32 position = 0; target->system && tasks_next_alive(sink_tasks(perf->source->sink),
								  &position, &pid, &tid);)
		waits_add_thread(waits, pid, tid, now, false);
}

u32 switches_descriptors(const struct switches *switches)
{
	return 1 + (switches->means.stacks ? GEARS : 0) + switches->means.wakers;
}

int switches_add_fds(struct perf_source *perf)
{
	struct source *source = perf->source;

	if (!vec_reserve(&source->fds, perf->switches->queues.len))
		return -ENOMEM;
	vec_each(&perf->switches->queues, queue)
		if (queue->ring.control)
			source->fds.at[source->fds.len++] = (struct pollfd){ queue->fd, POLLIN };
	return 0;
}

static int open_role(struct perf_source *perf, u32 post, i32 tid, u32 role)
{
	struct switches *switches = perf->switches;
	const struct target *target = perf->source->target;
	const struct queue *queue = &switches->queues.at[post * RINGS_A_POST + (role < GEARS)];
	struct perf_event_attr attr;
	int fd;

	if (!vec_reserve(&switches->opened, 1))
		return -ENOMEM;
	fill_attr(perf, switches, role, &attr);
	attr.inherit = tid >= 0 && target->follow;
	attr.enable_on_exec =
		is_on(switches, role) && target->command_held && tid == target->command_pid;
	attr.disabled = !is_on(switches, role) || attr.enable_on_exec;
	fd = sys_perf_open(&attr, tid, perf->posts.at[post].cpu, -1);
	if (fd < 0)
		return fd;
	switches->opened.at[switches->opened.len++] = (struct opened){ fd, post, role };
	return sys_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)queue->fd);
}

static bool is_open(const struct switches *switches, u32 post, u32 role)
{
	vec_each(&switches->opened, each)
		if (each->post == post && each->role == role)
			return true;
	return false;
}

int switches_watch(struct perf_source *perf, u32 post, i32 tid)
{
	const struct switches *switches = perf->switches;
	int rc = 0;

	for (u32 role = 0; role <= ROLE_WAKES && rc >= 0; role++) {
		bool is_for_all = role == ROLE_WAKES && switches->watches_all_wakes;

		if (is_used(switches, role) && !(is_for_all && is_open(switches, post, role)))
			rc = open_role(perf, post, is_for_all ? -1 : tid, role);
	}
	return MIN(rc, 0);
}

void switches_unwatch(struct switches *switches, u32 post)
{
	for (u32 i = switches->opened.len; i--;)
		if (post == NONE || switches->opened.at[i].post == post) {
			sys_close(switches->opened.at[i].fd);
			switches->opened.at[i] = switches->opened.at[--switches->opened.len];
		}
}

static const struct perf_layout *layout_of(const struct switches *switches,
					   const struct queue *queue)
{
	return &switches->layouts[(queue - switches->queues.at) % RINGS_A_POST];
}

static void look_at_tail(const struct switches *switches, struct queue *queue)
{
	const struct perf_event_header *header;
	u32 offset;

	queue->next_ns = DRAINED;
	if (queue->ring.tail == queue->head)
		return;
	header = ring_peek(&queue->ring, 0);
	offset = perf_time_offset(layout_of(switches, queue), header->type, header->size);
	queue->next_ns = offset ? *(const u64 *)ring_peek(&queue->ring, offset) : 0;
}

void switches_look_ahead(struct switches *switches)
{
	vec_each(&switches->queues, queue) {
		queue->head = queue->ring.control ? ring_head(&queue->ring) : 0;
		look_at_tail(switches, queue);
	}
	switches->next_ns = 0;
}

static void take_sample(struct switches *switches, const struct queue *queue, void *record,
			u32 bytes)
{
	const struct perf_layout *layout = layout_of(switches, queue);
	struct departure departure = { STATE_RUNNING };
	struct perf_sample parsed;

	if (!perf_parse_sample(layout, record, bytes, &parsed))
		return;
	parsed.sample.time_ns = parsed.time;
	if (layout == &switches->layouts[NEWS]) {
		scheduler_read_wake(&switches->scheduler, &parsed, switches->waits);
		return;
	}
	if (switches->means.states)
		departure = scheduler_read_switch(&switches->scheduler, &parsed);
	waits_take_stack(switches->waits, &parsed.sample, &departure);
}

static void take_record(struct perf_source *perf, struct queue *queue)
{
	enum { LOST_COUNT_OFFSET = 16 };
	struct switches *switches = perf->switches;
	const struct perf_layout *layout = layout_of(switches, queue);
	struct perf_event_header header =
		*(const struct perf_event_header *)ring_peek(&queue->ring, 0);
	u32 cpu = (u32)perf->posts.at[(queue - switches->queues.at) / RINGS_A_POST].cpu;
	u32 left = queue->head - queue->ring.tail;
	void *record;

	if (header.size < sizeof(header) || header.size > left) {
		ring_release(&queue->ring, left);
		return;
	}
	record = ring_record(&queue->ring, header.size, perf->spare);
	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(switches, queue, record, header.size);
	} else if (header.type == PERF_RECORD_LOST && layout == &switches->layouts[NEWS]) {
		sink_lost(perf->source->sink, cpu,
			  *(const u64 *)ring_peek(&queue->ring, LOST_COUNT_OFFSET) / 2);
	} else {
		switches->counted += (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
		perf_apply_to_waits(switches->waits, layout, record, header.size, cpu,
				    queue->next_ns);
	}
	ring_release(&queue->ring, header.size);
}

void switches_take_until(struct perf_source *perf, u64 time_ns)
{
	struct switches *switches = perf->switches;

	while (switches->next_ns <= time_ns) {
		struct queue *first = switches->queues.at;

		vec_each(&switches->queues, queue)
			if (queue->next_ns < first->next_ns)
				first = queue;
		switches->next_ns = first->next_ns;
		if (first->next_ns > time_ns || first->next_ns == DRAINED)
			break;
		take_record(perf, first);
		look_at_tail(switches, first);
	}
}

static void change_gear(struct perf_source *perf, u32 gear)
{
	struct switches *switches = perf->switches;
	struct wait_means means = switches->means;

	switches->gear = gear;
	vec_each(&switches->opened, each)
		if (each->role != ROLE_SWITCHES)
			sys_ioctl(each->fd,
				  is_on(switches, each->role) ? PERF_EVENT_IOC_ENABLE
							      : PERF_EVENT_IOC_DISABLE,
				  0);
	means.is_thinned = gear;
	means.wakers &= is_on(switches, ROLE_WAKES);
	waits_use(switches->waits, means);
	if (means.wakers != switches->means.wakers)
		finding_add(
			sink_findings(perf->source->sink), FINDING_WAITS_PARTIAL, SEVERITY_NOTE,
			"Record fewer threads with -t, or raise -F.",
			"For a time threads switched too often for their wakers to be followed.");
}

void switches_shift(struct perf_source *perf, u64 now)
{
	struct switches *switches = perf->switches;
	u64 passed = now - switches->window_ns;
	u64 budget = STACKS_A_SAMPLE * passed / perf_mean_gap_ns(perf) + 1;
	u32 gear = 0;

	if (!switches->window_ns)
		switches->window_ns = now;
	if (!switches->means.stacks || passed == now ||
	    (passed < SHORTEST_WINDOW_NS && switches->counted < BURST))
		return;
	while (gear < GEARS - 1 && switches->counted / switches->periods[gear] > budget)
		gear++;
	if (gear <= switches->gear && passed < CALM_NS)
		return;
	/* A lower gear must have room to spare, or it would not last. */
	if (gear < switches->gear && switches->counted / switches->periods[gear] > budget / 2)
		gear++;
	if (gear != switches->gear)
		change_gear(perf, gear);
	switches->window_ns = now;
	switches->counted = 0;
}
