#include "core/sys/signal.h"

#include "core/sys/file.h"

#define SIGNALS 32

static volatile sig_atomic_t arrived[SIGNALS];
static int wake[2] = { -1, -1 };
static u32 changed, was_ignored;

static void remember(int signal)
{
	int saved = errno;
	ssize_t ignored;

	arrived[signal] = 1;
	ignored = write(wake[1], "", 1); /* a full pipe wakes the loop just as well */
	(void)ignored;
	errno = saved;
}

static void set_handler(int signal, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, old;
	u32 bit = 1U << signal;

	sigaction(signal, &action, &old);
	if (!(changed & bit) && old.sa_handler == SIG_IGN)
		was_ignored |= bit;
	changed |= bit;
}

int sys_signal_catch(int signal)
{
	sigset_t set;

	if (wake[0] < 0) {
		int rc = sys_pipe(wake, O_NONBLOCK);

		if (rc < 0)
			return rc;
	}
	set_handler(signal, remember);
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
}
