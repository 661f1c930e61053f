#include "core/sys/signal.h"

#include <limits.h>
#include <string.h>

#include "core/sys/file.h"

#define SIGNALS 32
#define READER_PATIENCE_MS 3000

static const u8 stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile sig_atomic_t arrived[SIGNALS], stopping, typed;
static int wake[2] = { -1, -1 };
static u32 changed, was_ignored;

static void remember(int signal, siginfo_t *info, void *context)
{
	int saved = errno;
	ssize_t ignored;

	(void)context;
	arrived[signal] = 1;
	if (memchr(stop_signals, signal, sizeof(stop_signals))) {
		stopping = 1;
		typed = signal == SIGINT && info->si_code == SI_KERNEL;
	}
	ignored = write(wake[1], "", 1); /* a full pipe wakes the loop just as well */
	(void)ignored;
	errno = saved;
}

static void set_action(int signal, const struct sigaction *action)
{
	struct sigaction old;
	u32 bit = 1U << signal;

	sigaction(signal, action, &old);
	if (!(changed & bit) && old.sa_handler == SIG_IGN)
		was_ignored |= bit;
	changed |= bit;
}

static void set_handler(int signal, void (*handler)(int))
{
	set_action(signal, &(struct sigaction){ .sa_handler = handler });
}

int sys_signal_catch(int signal)
{
	sigset_t set;

	if (wake[0] < 0) {
		int rc = sys_pipe(wake, O_NONBLOCK);

		if (rc < 0)
			return rc;
	}
	set_action(signal, &(struct sigaction){ .sa_sigaction = remember,
						.sa_flags = SA_RESTART | SA_SIGINFO });
	sigemptyset(&set);
	sigaddset(&set, signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	return wake[0];
}

bool sys_signal_take(int signal)
{
	if (!arrived[signal])
		return false;
	arrived[signal] = 0;
	return true;
}

void sys_signal_drain(void)
{
	char bytes[64];

	while (read(wake[0], bytes, sizeof(bytes)) == sizeof(bytes))
		;
}

void sys_signal_ignore(int signal)
{
	set_handler(signal, SIG_IGN);
}

bool sys_signal_is_ignored(int signal)
{
	struct sigaction now;

	return !sigaction(signal, NULL, &now) && now.sa_handler == SIG_IGN;
}

void sys_signal_restore(void)
{
	for (int signal = 1; signal < SIGNALS; signal++) {
		if (changed >> signal & 1)
			set_handler(signal, was_ignored >> signal & 1 ? SIG_IGN : SIG_DFL);
		arrived[signal] = 0;
	}
	sys_close(wake[0]);
	sys_close(wake[1]);
	wake[0] = wake[1] = -1;
	stopping = 0;
}

int sys_stop_catch(void)
{
	int fd = 0;

	/* A shell makes its background jobs ignore SIGINT, but only nohup means it. */
	for (size_t i = 0; i < sizeof(stop_signals) && fd >= 0; i++)
		if (stop_signals[i] != SIGHUP || !sys_signal_is_ignored(SIGHUP))
			fd = sys_signal_catch(stop_signals[i]);
	return fd;
}

int sys_stop_take(void)
{
	for (size_t i = 0; i < sizeof(stop_signals); i++)
		if (sys_signal_take(stop_signals[i]))
			return stop_signals[i];
	return 0;
}

bool sys_stop_was_typed(void)
{
	return typed;
}

size_t sys_stop_await_room(int fd, size_t bytes)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };
	struct stat st;
	int ready;

	/* Other files have no reader, and some, such as /dev/kmsg, never poll as writable. */
	if (wake[0] < 0 || fstat(fd, &st) ||
	    !(S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode) || isatty(fd)))
		return bytes;
	do /* the time limit closes the gap between the look at `stopping` and the call */
		ready = poll(&room, 1, READER_PATIENCE_MS);
	while (ready < 0 ? errno == EINTR : !ready && !stopping);
	if (!ready)
		return 0;
	/* A longer write may block. A signal cuts it short, but the one for that has come. */
	return stopping && bytes > PIPE_BUF ? PIPE_BUF : bytes;
}
