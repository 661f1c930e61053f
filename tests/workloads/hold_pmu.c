/* hold_pmu COMMAND...: takes every CPU's PMU for itself, as another profiler may, and runs COMMAND. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .pinned = 1, .exclusive = 1 };

	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		if (syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0) < 0) {
			perror("perf_event_open");
			return 1;
		}
	if (argc > 1)
		execvp(argv[1], argv + 1);
	perror("execvp");
	return 127;
}
