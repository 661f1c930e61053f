/*
 * stalls TID HZ: runs a plain sampling timer on a thread and on all that it starts. Answers each
 * line of input with the seconds that they have run for without a tick of that timer.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MOST_CPUS 1024

struct timer {
	int fd;
	const volatile struct perf_event_mmap_page *ring;
};

static void fail(const char *what)
{
	perror(what);
	exit(1);
}

static struct timer start_timer(long tid, long cpu, uint64_t period)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.sample_period = period,
					.inherit = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, 0);
	void *ring;

	if (fd < 0 && errno == EACCES) {
		attr.exclude_kernel = 1;
		fd = (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, 0);
	}
	if (fd < 0)
		fail("perf_event_open");
	/* A read-only ring is overwritten, so its head counts the samples with no one reading. */
	ring = mmap(NULL, 3 * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		fail("mmap");
	return (struct timer){ fd, ring };
}

static double unsampled_ns(const struct timer *timer, uint64_t period)
{
	uint64_t ran, ticks = timer->ring->data_head / sizeof(struct perf_event_header);

	if (read(timer->fd, &ran, sizeof(ran)) != sizeof(ran))
		fail("read");
	return (double)ran - (double)(ticks * period);
}

int main(int argc, char **argv)
{
	static struct timer timers[MOST_CPUS];
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	uint64_t period;
	char line[16];

	if (argc != 3 || cpus > MOST_CPUS)
		return 2;
	period = 1000000000 / strtoul(argv[2], NULL, 10);
	for (long cpu = 0; cpu < cpus; cpu++)
		timers[cpu] = start_timer(strtol(argv[1], NULL, 10), cpu, period);
	while (fgets(line, sizeof(line), stdin)) {
		double total = 0;

		for (long cpu = 0; cpu < cpus; cpu++)
			total += unsampled_ns(&timers[cpu], period);
		printf("%.4f\n", total / 1e9);
		fflush(stdout);
	}
	return 0;
}
