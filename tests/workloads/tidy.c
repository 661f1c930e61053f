/*
 * A job that takes its time to clean up. It spins until a signal comes, and adds the number of each
 * SIGINT, SIGTERM and SIGHUP to the file `signals`. It exits with 7 once the file `done` exists.
 * Its pid is in the file `ready` from when it catches them.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t signalled;
static int log_fd;

static void note(int number)
{
	char line[] = { (char)('0' + number / 10), (char)('0' + number % 10), '\n' };

	signalled = write(log_fd, line, sizeof(line)) > 0;
}

__attribute__((noinline)) void work(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

int main(void)
{
	struct sigaction action = { .sa_handler = note };
	FILE *ready = fopen("starting", "w");

	log_fd = open("signals", O_WRONLY | O_CREAT | O_APPEND, 0644);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	if (!ready || fprintf(ready, "%d", getpid()) < 0 || fclose(ready) ||
	    rename("starting", "ready"))
		return 1;
	while (access("done", F_OK))
		if (signalled)
			usleep(2000);
		else
			work();
	return 7;
}
