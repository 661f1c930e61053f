/*
 * Usage: measure NAME COMMAND...
 * Runs the command and appends lines of "NAME KEY VALUE" to the file "figures": its wall and CPU
 * time, its peak memory without and with its rings, and how fast the file "pace" grew meanwhile.
 * It is a small program because a child's peak memory starts from its parent's.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

static unsigned long read_counter(int fd)
{
	unsigned long count;

	return pread(fd, &count, sizeof(count), 0) == sizeof(count) ? count : 0;
}

/* How much of its rings a process's resident size leaves out. Recent kernels leave out all. */
static long uncounted_ring_bytes(pid_t pid)
{
	char line[512];
	long kib = 0;
	int is_ring = 0;
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/smaps", pid);
	maps = fopen(line, "re");
	while (maps && fgets(line, sizeof(line), maps)) {
		if (!strncmp(line, "VmFlags:", 8))
			is_ring = 0;
		else if (strstr(line, "[perf_event]"))
			is_ring = 1;
		else if (is_ring && !strncmp(line, "Size:", 5))
			kib += strtol(line + 5, NULL, 10);
		else if (is_ring && !strncmp(line, "Rss:", 4))
			kib -= strtol(line + 4, NULL, 10);
	}
	if (maps)
		fclose(maps);
	return kib * 1024;
}

static void interrupt(int signal)
{
	(void)signal;
}

/* Returns the child's status, or -1. The rings are as of the last look that found any. */
static int await(pid_t child, struct rusage *usage, long *ring_bytes)
{
	const struct itimerval looks = { { 0, 700000 }, { 0, 700000 } };
	int status;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	setitimer(ITIMER_REAL, &looks, NULL);
	while (wait4(child, &status, 0, usage) != child) {
		long bytes;

		if (errno != EINTR)
			return -1;
		bytes = uncounted_ring_bytes(child);
		if (bytes)
			*ring_bytes = bytes;
	}
	return status;
}

int main(int argc, char **argv)
{
	int counter = open("pace", O_RDONLY | O_CLOEXEC);
	FILE *figures = fopen("figures", "ae");
	unsigned long work = read_counter(counter);
	double wall = now();
	struct rusage usage;
	long ring_bytes = 0;
	pid_t child;

	if (argc < 3 || !figures || (child = fork()) < 0)
		return 125;
	if (child == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	if (await(child, &usage, &ring_bytes)) {
		fprintf(stderr, "measure: %s failed\n", argv[1]);
		return 1;
	}
	wall = now() - wall;
	fprintf(figures, "%s wall %.6f\n", argv[1], wall);
	fprintf(figures, "%s cpu %.6f\n", argv[1],
		seconds(usage.ru_utime) + seconds(usage.ru_stime));
	fprintf(figures, "%s memory %ld\n", argv[1], usage.ru_maxrss * 1024);
	fprintf(figures, "%s footprint %ld\n", argv[1], usage.ru_maxrss * 1024 + ring_bytes);
	fprintf(figures, "%s pace %.1f\n", argv[1], (read_counter(counter) - work) / wall);
	return fclose(figures) != 0;
}
