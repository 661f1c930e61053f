//build: APPLET_TOP

#include "applets/top/ticks.h"

#include "core/sys/clock.h"
#include "core/task/proc.h"

static double percent_of_interval(const struct ticks *ticks, u64 ns)
{
	return 100 * (double)ns / (double)(ticks->now_ns - ticks->before_ns);
}

static void add(struct ticks *ticks, struct tick_key key, u64 busy_ns)
{
	u32 id = table_intern(&ticks->now, &key), earlier = table_find(&ticks->before, &key);
	struct tick_row *row;

	if (id == NONE)
		return;
	row = &ticks->now.at[id];
	row->busy_ns = busy_ns;
	row->percent = __builtin_nan("");
	if (earlier != NONE && busy_ns >= ticks->before.at[earlier].busy_ns)
		row->percent =
			percent_of_interval(ticks, busy_ns - ticks->before.at[earlier].busy_ns);
}

void ticks_read(struct ticks *ticks)
{
	struct cpu_ticks cpu;
	struct lines lines;

	table_free(&ticks->before);
	*ticks = (struct ticks){ .before = ticks->now,
				 .now_ns = sys_now(),
				 .before_ns = ticks->now_ns };
	lines_open(&lines, "/proc/stat");
	while (proc_next_cpu(&lines, &cpu))
		add(ticks, (struct tick_key){ 0, (i32)cpu.cpu }, cpu.busy_ns);
	lines_close(&lines);
}

void ticks_add_task(struct ticks *ticks, i32 pid, i32 tid)
{
	struct proc_stat stat;

	if (pid > 0 && !proc_read_stat(pid, tid, &stat))
		add(ticks, (struct tick_key){ pid, tid }, proc_ticks_ns(&stat));
}

double ticks_percent(const struct ticks *ticks, i32 pid, i32 tid)
{
	struct tick_key key = { pid, tid };
	u32 id = table_find(&ticks->now, &key);

	return id == NONE ? __builtin_nan("") : ticks->now.at[id].percent;
}

double ticks_error(const struct ticks *ticks)
{
	return percent_of_interval(ticks, 2 * STAT_TICK_NS);
}

void ticks_free(struct ticks *ticks)
{
	table_free(&ticks->now);
	table_free(&ticks->before);
}
