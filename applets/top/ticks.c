//build: APPLET_TOP

#include "applets/top/ticks.h"

#include "core/sys/clock.h"
#include "core/task/proc.h"

#define UNKNOWN (~0ULL)

static struct tick_row *row_of(struct ticks *ticks, i32 pid, i32 tid)
{
	struct tick_key key = { pid, tid };
	u32 known = ticks->rows.len, id = table_intern(&ticks->rows, &key);

	if (id == known)
		ticks->rows.at[id] = (struct tick_row){ key, false, UNKNOWN, __builtin_nan("") };
	return id == NONE ? NULL : &ticks->rows.at[id];
}

/* With an `interval_ns` of 0 it leaves the percentage as it is. */
static void update(struct tick_row *row, u64 busy_ns, u64 interval_ns)
{
	if (interval_ns)
		row->percent =
			busy_ns == UNKNOWN || busy_ns < row->busy_ns
				? __builtin_nan("")
				: 100 * (double)(busy_ns - row->busy_ns) / (double)interval_ns;
	row->busy_ns = busy_ns;
}

static u64 read_task(struct tick_key key)
{
	struct proc_stat stat;

	return proc_read_stat(key.pid, key.tid, &stat) ? UNKNOWN : proc_ticks_ns(&stat);
}

static void read_all(struct ticks *ticks, u64 interval_ns)
{
	struct cpu_ticks cpu;
	struct lines lines;
	struct tick_row *row;

	ticks->began_ns = sys_now();
	lines_open(&lines, "/proc/stat");
	while (proc_next_cpu(&lines, &cpu))
		if ((row = row_of(ticks, 0, (i32)cpu.cpu)))
			update(row, cpu.busy_ns, interval_ns);
	lines_close(&lines);
	vec_each(&ticks->rows, task)
		if (task->key.pid)
			update(task, read_task(task->key), interval_ns);
}

void ticks_follow(struct ticks *ticks, i32 pid, i32 tid)
{
	struct tick_row *row = pid > 0 ? row_of(ticks, pid, tid) : NULL;

	if (!row)
		return;
	row->is_wanted = true;
	if (row->busy_ns == UNKNOWN)
		row->busy_ns = read_task(row->key);
}

void ticks_begin_interval(struct ticks *ticks)
{
	read_all(ticks, 0);
}

void ticks_end_interval(struct ticks *ticks)
{
	u64 interval_ns = sys_now() - ticks->began_ns + 1;

	for (u32 id = ticks->rows.len; id--;) {
		struct tick_row *row = &ticks->rows.at[id];

		if (row->key.pid && !row->is_wanted)
			table_remove(&ticks->rows, id);
		else
			row->is_wanted = false;
	}
	ticks->error = 100 * (double)(2 * STAT_TICK_NS) / (double)interval_ns;
	read_all(ticks, interval_ns);
}

double ticks_percent(const struct ticks *ticks, i32 pid, i32 tid)
{
	struct tick_key key = { pid, tid };
	u32 id = table_find(&ticks->rows, &key);

	return id == NONE ? __builtin_nan("") : ticks->rows.at[id].percent;
}
