#include "core/task/proc.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/file.h"

int proc_require(struct err *err)
{
	int rc = sys_access("/proc/self/stat", F_OK);

	if (rc == -ENOENT)
		return err_set(err, "/proc is not mounted; run: mount -t proc proc /proc");
	return rc < 0 ? err_sys(err, rc, "read /proc") : 0;
}

bool proc_parse_stat(const char *text, struct proc_stat *stat)
{
	/* The name may hold anything, brackets and newlines included. */
	const char *name = strchr(text, '('), *at = strrchr(text, ')');

	if (!name || !at || at < name || !at[1] || !at[2])
		return false;
	text_copy(stat->name, MIN((size_t)(at - name), sizeof(stat->name)), name + 1);
	/* What follows a worker's number is only the job that it did last. */
	if (text_after(stat->name, "kworker/") && strchr(stat->name, ':'))
		stat->name[strcspn(stat->name, "+-")] = 0;
	stat->state = at[2];
	at += 3;
	for (int i = STAT_PARENT; i < STAT_FIELDS; i++) {
		at += strspn(at, " -");
		if (!scan_u64(&at, 10, &stat->field[i]))
			return false;
	}
	return true;
}

int proc_read_stat(i32 pid, i32 tid, struct proc_stat *stat)
{
	char text[1024];
	int rc = file_read_text(text, sizeof(text), tid ? "/proc/%d/task/%d/stat" : "/proc/%d/stat",
				pid, tid);

	if (rc < 0)
		return rc;
	return proc_parse_stat(text, stat) ? 0 : -ESRCH;
}

bool proc_parse_mapping(char *line, struct mapping_record *mapping)
{
	const char *at = line;
	u64 end, major, minor;
	char *path;

	if (!scan_u64(&at, 16, &mapping->start) || *at++ != '-' || !scan_u64(&at, 16, &end) ||
	    end <= mapping->start || strnlen(at, 5) < 5 || at[3] != 'x')
		return false;
	at += 5;
	if (!scan_u64(&at, 16, &mapping->file_offset) || !scan_u64(&at, 16, &major) ||
	    *at++ != ':' || !scan_u64(&at, 16, &minor) || !scan_u64(&at, 10, &mapping->inode))
		return false;
	mapping->length = end - mapping->start;
	mapping->device = major << 32 | minor;
	mapping->path = path = line;
	for (at = text_skip_space(at); *at; at++) {
		bool newline = text_after(at, "\\012");

		*path++ = newline ? '\n' : *at;
		at += newline ? 3 : 0;
	}
	*path = 0;
	return true;
}

u64 proc_status_number(i32 tid, const char *label, unsigned base)
{
	struct lines lines;
	const char *line;
	u64 value = 0;

	lines_open(&lines, "/proc/%d/status", tid);
	while ((line = lines_next(&lines)))
		if ((line = text_after(line, label)))
			scan_u64(&line, base, &value);
	lines_close(&lines);
	return lines.error && lines.error != -ENOENT && lines.error != -ESRCH ? PROC_UNREADABLE
									      : value;
}

bool proc_next_cpu(struct lines *stat, struct cpu_ticks *ticks)
{
	enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFT_IRQ, STOLEN, COLUMNS };
	const char *line;
	u64 cpu;

	while ((line = lines_next(stat)) && (line = text_after(line, "cpu"))) {
		u64 ns[COLUMNS] = { 0 };

		if (*line == ' ' || !scan_u64(&line, 10, &cpu))
			continue;
		for (u64 *each = ns; each < ns + COLUMNS && scan_u64(&line, 10, each); each++)
			*each *= STAT_TICK_NS;
		ticks->cpu = (u32)cpu;
		ticks->task_ns = ns[USER] + ns[NICE] + ns[SYSTEM];
		ticks->stolen_ns = ns[STOLEN];
		ticks->busy_ns = ticks->task_ns + ns[IRQ] + ns[SOFT_IRQ] + ns[STOLEN];
		ticks->idle_ns = ns[IDLE] + ns[IO_WAIT];
		return true;
	}
	return false;
}

i32 proc_newest_pid(void)
{
	char text[96];
	const char *last;
	u64 pid = 0;

	file_read_text(text, sizeof(text), "/proc/loadavg");
	last = strrchr(text, ' ');
	if (last)
		parse_u64(last, &pid);
	return (i32)pid;
}

int proc_open_ids(struct dir *dir, i32 pid)
{
	return pid ? dir_open(dir, "/proc/%d/task", pid) : dir_open(dir, "/proc");
}

i32 proc_next_id(struct dir *dir)
{
	const char *name;
	u64 id;

	while ((name = dir_next(dir)))
		if (parse_u64(name, &id))
			return (i32)id;
	dir_close(dir);
	return 0;
}
