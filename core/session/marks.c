//build: APPLET_MARK
#include "core/session/marks.h"

#include "core/base/text.h"
#include "core/store/guard.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

#define MARKS_FD 99
#define LISTENER_LOCK_BYTE 0 /* tells the pipe from any other of that number */

/* Smaller than PIPE_BUF, so that it is written in one piece. */
struct posted_mark {
	u64 time_ns;
	char text[MAX_MARK_BYTES + 8];
};

static int open_pipe(i32 pid, int number)
{
	struct stat st;
	char path[48];

	TEXT_FORMAT(path, "/proc/%d/fd/%d", pid, number);
	if (sys_stat(AT_FDCWD, path, &st, 0) || !S_ISFIFO(st.st_mode))
		return -ENOENT;
	return sys_open(AT_FDCWD, path, O_RDWR | O_NONBLOCK, 0);
}

int marks_listen(void)
{
	int ends[2], both, fd;

	if (sys_pipe(ends, 0) < 0)
		return -1;
	both = open_pipe(sys_pid(), ends[0]); /* a lock needs a descriptor that can write */
	fd = sys_fcntl(both, F_DUPFD, MARKS_FD);
	sys_close(both);
	sys_close(ends[0]);
	sys_close(ends[1]);
	lock_take(fd, LISTENER_LOCK_BYTE);
	return fd;
}

void marks_take(int fd, struct collector *collector)
{
	struct posted_mark mark;
	struct err ignored; /* the sender has gone on */

	while (fd >= 0 && sys_read(fd, &mark, sizeof(mark)) == sizeof(mark)) {
		mark.text[sizeof(mark.text) - 1] = 0;
		collector_mark(collector, mark.time_ns, mark.text, &ignored);
	}
}

static bool send_to(i32 pid, const struct posted_mark *mark)
{
	int fd = open_pipe(pid, MARKS_FD);
	bool sent = fd >= 0 && lock_holder(fd, LISTENER_LOCK_BYTE) == pid &&
		    sys_write(fd, mark, sizeof(*mark)) > 0;

	sys_close(fd);
	if (sent) /* it listens for this one anyway, and so makes room in the pipe */
		sys_kill(pid, SIGCHLD);
	return sent;
}

bool marks_send(const char *text)
{
	struct posted_mark mark = { .time_ns = sys_now() };
	struct proc_stat stat;

	TEXT_COPY(mark.text, text);
	for (i32 pid = sys_pid(); pid > 1 && !proc_read_stat(pid, pid, &stat);) {
		pid = (i32)stat.field[STAT_PARENT];
		if (send_to(pid, &mark))
			return true;
	}
	return false;
}
