/*
 * Usage: measure NAME COMMAND...
 * Runs the command and appends lines of "NAME KEY VALUE" to the file "figures": its wall and CPU
 * time, its peak memory, and how fast the file "pace" grew meanwhile. It is a small program
 * because a child's peak memory starts from its parent's.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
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

int main(int argc, char **argv)
{
	int status, counter = open("pace", O_RDONLY | O_CLOEXEC);
	FILE *figures = fopen("figures", "ae");
	unsigned long work = read_counter(counter);
	double wall = now();
	struct rusage usage;
	pid_t child;

	if (argc < 3 || !figures || (child = fork()) < 0)
		return 125;
	if (child == 0) {
		execvp(argv[2], argv + 2);
		_exit(127);
	}
	if (wait4(child, &status, 0, &usage) != child || status) {
		fprintf(stderr, "measure: %s failed\n", argv[1]);
		return 1;
	}
	wall = now() - wall;
	fprintf(figures, "%s wall %.6f\n", argv[1], wall);
	fprintf(figures, "%s cpu %.6f\n", argv[1],
		seconds(usage.ru_utime) + seconds(usage.ru_stime));
	fprintf(figures, "%s memory %ld\n", argv[1], usage.ru_maxrss * 1024);
	fprintf(figures, "%s pace %.1f\n", argv[1], (read_counter(counter) - work) / wall);
	return fclose(figures) != 0;
}
