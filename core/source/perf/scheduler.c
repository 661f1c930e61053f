//build: WAITS
#include "core/source/perf/scheduler.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/mount.h"
#include "core/sys/process.h"

#define IN_INTERRUPT 0x58 /* of a tracepoint's flags: hard, soft, or not maskable */
#define STATE_BITS 0xff   /* those above mark a preemption, or qualify the state */
#define UNINTERRUPTIBLE 2
#define NO_LOAD 0x400
#define LINES_AMONG_TIMERS 5000
#define MOST_LOCAL_TIDS 65536

/* What a wake with this function among its callers comes from. The end of a process ends no wait. */
static enum waker_kind kind_of_caller(const char *name)
{
	if (!strcmp(name, "hrtimer_wakeup") || !strcmp(name, "__hrtimer_run_queues") ||
	    text_after(name, "call_timer_fn"))
		return WAKER_TIMER;
	return strcmp(name, "zap_other_threads") != 0 ? WAKER_THREAD : WAKER_NOT_YET;
}

/* The timers' functions come last, and lie close together. */
static void find_waking_code(struct scheduler *scheduler)
{
	struct waking_code *next = scheduler->waking_code, *open = NULL;
	u32 left = NONE;
	struct lines lines;
	const char *line;
	u64 address;

	lines_open(&lines, "/proc/kallsyms");
	while (left-- && (line = lines_next(&lines))) {
		if (!scan_u64(&line, 16, &address) || strlen(line) < 4)
			continue;
		if (open)
			open->end = address;
		if (next == scheduler->waking_code + WAKING_FUNCTIONS)
			break;
		*next = (struct waking_code){ address, 0, kind_of_caller(line + strlen(" t ")) };
		open = next->kind == WAKER_THREAD ? NULL : next++;
		if (open && open->kind == WAKER_TIMER)
			left = LINES_AMONG_TIMERS;
	}
	lines_close(&lines);
}

static int find_usable(const char *root, const char *name, struct trace_field *fields, u32 count)
{
	int id = tracepoint_find(root, "sched", name, fields, count);

	for (u32 i = 0; i < count; i++)
		if (!fields[i].bytes)
			return 0;
	return MAX(id, 0);
}

void scheduler_find(struct scheduler *scheduler)
{
	struct err unused;
	const char *root = tracefs_root(&unused);
	int own = root || sys_user() ? -1 : sys_mount_privately("tracefs");
	char own_root[32];

	*scheduler = (struct scheduler){
		.switch_fields = { { "prev_pid" },
				   { "prev_state" },
				   { "next_comm" },
				   { "next_pid" } },
		.wake_fields = { { "common_flags" }, { "pid" } },
	};
	TEXT_FORMAT(own_root, "/proc/self/fd/%d", own);
	if (!root)
		root = own_root;
	scheduler->switch_id =
		find_usable(root, "sched_switch", scheduler->switch_fields, SWITCH_FIELDS);
	scheduler->wake_id = find_usable(root, "sched_waking", scheduler->wake_fields, WAKE_FIELDS);
	if (!scheduler->wake_id)
		scheduler->wake_id =
			find_usable(root, "sched_wakeup", scheduler->wake_fields, WAKE_FIELDS);
	sys_close(own);
	if (scheduler->wake_id)
		find_waking_code(scheduler);
}

void scheduler_free(struct scheduler *scheduler)
{
	table_free(&scheduler->local_tids);
}

static u64 number_in(struct cursor raw, const struct trace_field *field)
{
	cursor_take(&raw, field->offset);
	return cursor_uint(&raw, MIN(field->bytes, sizeof(u64)));
}

/* 0 for a thread that has not switched under our eyes, once the ids are known to differ. */
static i32 local_tid(const struct scheduler *scheduler, i32 global)
{
	u32 row = table_find(&scheduler->local_tids, &global);

	return row != NONE                 ? scheduler->local_tids.at[row].tid
	       : scheduler->local_tids.len ? 0
					   : global;
}

static void learn_tid(struct scheduler *scheduler, i32 global, i32 tid)
{
	u32 row;

	if (global == tid || tid <= 0)
		return;
	if (scheduler->local_tids.len >= MOST_LOCAL_TIDS)
		table_free(&scheduler->local_tids);
	row = table_intern(&scheduler->local_tids, &global);
	if (row != NONE)
		scheduler->local_tids.at[row].tid = tid;
}

struct departure scheduler_read_switch(struct scheduler *scheduler,
				       const struct perf_sample *parsed)
{
	const struct trace_field *fields = scheduler->switch_fields;
	u64 state = number_in(parsed->raw, &fields[SWITCH_PREV_STATE]);
	struct departure departure = { STATE_SLEEPING };
	struct cursor raw = parsed->raw;
	const u8 *name;

	learn_tid(scheduler, (i32)number_in(raw, &fields[SWITCH_PREV_PID]), parsed->sample.tid);
	if (!(state & STATE_BITS))
		departure.state = STATE_RUNNABLE;
	else if (state & UNINTERRUPTIBLE && !(state & NO_LOAD))
		departure.state = STATE_IO;
	departure.next_tid = local_tid(scheduler, (i32)number_in(raw, &fields[SWITCH_NEXT_PID]));
	cursor_take(&raw, fields[SWITCH_NEXT_NAME].offset);
	name = cursor_take(&raw, sizeof(scheduler->next_name) - 1);
	if (name)
		departure.next_name =
			memcpy(scheduler->next_name, name, sizeof(scheduler->next_name) - 1);
	return departure;
}

static enum waker_kind kind_of_chain(const struct scheduler *scheduler, const struct sample *sample)
{
	const struct waking_code *all = scheduler->waking_code;

	for (u32 i = 0; i < sample->chain_length; i++)
		for (const struct waking_code *code = all; code < all + WAKING_FUNCTIONS; code++)
			if (sample->chain[i] > code->start && sample->chain[i] <= code->end)
				return code->kind;
	return WAKER_THREAD;
}

void scheduler_read_wake(const struct scheduler *scheduler, const struct perf_sample *parsed,
			 struct waits *waits)
{
	const struct trace_field *fields = scheduler->wake_fields;
	enum waker_kind kind = kind_of_chain(scheduler, &parsed->sample);

	if (kind == WAKER_THREAD && number_in(parsed->raw, &fields[WAKE_FLAGS]) & IN_INTERRUPT)
		kind = WAKER_INTERRUPT;
	waits_wake(waits, local_tid(scheduler, (i32)number_in(parsed->raw, &fields[WAKE_PID])),
		   kind, &parsed->sample);
}
