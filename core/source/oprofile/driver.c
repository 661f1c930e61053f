//build: SOURCE_OPROFILE
#include "core/source/oprofile/driver.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/event/tables.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/oprofile.h"
#include "core/sys/process.h"

#define BUFFER_WORDS 131072
#define CPU_BUFFER_SAMPLES 16384
#define PROBE_PERIOD 500000
#define PROBE_PATIENCE (40 * MILLISECOND)
/* Patience is also in work, as the CPU time of an old kernel moves only on the tick. */
#define PROBE_ROUNDS 100
#define SPINS_A_ROUND 20000
#define TIMED_SAMPLES 10
#define TIMINGS 4
#define ARM11_COUNTERS 3 /* the last counts cycles. An MPCore has a set for each CPU */
#define MPCORE_CPUS 4

static int set(const char *name, u64 value)
{
	char text[64];
	int fd, rc;

	TEXT_FORMAT(text, OPROFILE_DIRECTORY "/%s", name);
	fd = sys_open(AT_FDCWD, text, O_WRONLY, 0);
	TEXT_FORMAT(text, "%llu\n", value);
	rc = fd < 0 ? fd : file_write_all(fd, text, strlen(text));
	sys_close(fd);
	return rc;
}

static int set_counter(u32 counter, const char *field, u64 value)
{
	char name[32];

	TEXT_FORMAT(name, "%u/%s", counter, field);
	return set(name, value);
}

static bool is_mounted(void)
{
	return !sys_access(OPROFILE_DIRECTORY "/cpu_type", F_OK);
}

int driver_check(struct err *err)
{
	bool found = is_mounted();
	struct lines lines;
	const char *line;

	lines_open(&lines, "/proc/filesystems");
	while (!found && (line = lines_next(&lines)))
		found = text_ends_with(line, "\toprofilefs");
	lines_close(&lines);
	if (!found)
		return err_set(err,
			       "the OProfile driver is not in this kernel; run: modprobe oprofile "
			       "(Linux 5.12 removed it)");
	return sys_user() ? err_set(err, "the OProfile driver serves only root; run as root") : 0;
}

static int open_buffer(struct oprofile_driver *driver, struct err *err)
{
	int fd = driver->buffer_fd = sys_open(AT_FDCWD, OPROFILE_DIRECTORY "/buffer", O_RDONLY, 0);

	if (fd >= 0)
		return 0;
	err_sys(err, fd, "open " OPROFILE_DIRECTORY "/buffer");
	if (fd == -EBUSY)
		err_set(err,
			"pmu-busy: another profiler holds the OProfile driver; stop it, or use "
			"--source poll");
	err->code = fd;
	return -1;
}

int driver_mount(void)
{
	if (is_mounted())
		return 0;
	sys_mkdir(AT_FDCWD, OPROFILE_DIRECTORY, 0755);
	return sys_mount("oprofilefs", OPROFILE_DIRECTORY);
}

void driver_unmount(void)
{
	if (is_mounted())
		sys_unmount(OPROFILE_DIRECTORY);
}

static bool is_mpcore(const struct oprofile_driver *driver)
{
	return !strcmp(driver->cpu_type, "arm/mpcore");
}

static bool is_arm11(const struct oprofile_driver *driver)
{
	return is_mpcore(driver) || !strcmp(driver->cpu_type, "arm/armv6");
}

u32 driver_counter_of(const struct oprofile_driver *driver, u32 sampled)
{
	return is_mpcore(driver) ? sampled % ARM11_COUNTERS : sampled;
}

int driver_find(struct oprofile_driver *driver, struct err *err)
{
	i64 word_bytes = sizeof(long);
	int rc = driver_mount();

	if (!rc)
		rc = file_read_text(driver->cpu_type, sizeof(driver->cpu_type),
				    OPROFILE_DIRECTORY "/cpu_type");
	if (rc < 0)
		return err_sys(err, rc, "mount oprofilefs on " OPROFILE_DIRECTORY);
	driver->timer_mode = !strcmp(driver->cpu_type, "timer");
	file_read_number(&word_bytes, OPROFILE_DIRECTORY "/pointer_size");
	driver->word_bytes = word_bytes == 8 ? 8 : 4;
	/* Settings are shared, and are read at the open: so ask first, and change them after. */
	if (open_buffer(driver, err) && err->code == -EBUSY)
		return -1;
	sys_close(driver->buffer_fd);
	driver->buffer_fd = -1;
	return 0;
}

static bool find_code(const struct oprofile_driver *driver, const struct cpu_backend *backend,
		      const struct event *event, u64 *code)
{
	static const char instructions[][24] = { "ins_rename", "inst_retired", "insn_executed",
						 "retired_instructions" };
	struct table_event row;

	*code = event->config;
	if (event->is_cycles && text_after(driver->cpu_type, "arm/")) {
		*code = strstr(driver->cpu_type, "xscale") ? 0xfe : 0xff;
		return true;
	}
	if (event->origin != EVENT_GENERIC)
		return true;
	for (size_t i = 0;
	     event->type == PERF_TYPE_HARDWARE && event->config <= PERF_COUNT_HW_INSTRUCTIONS &&
	     i < ARRAY_LEN(instructions);
	     i++)
		if (table_find_event(backend, event->is_cycles ? "cpu_cycles" : instructions[i], 0,
				     &row)) {
			*code = row.number;
			return true;
		}
	return false;
}

int driver_assign(const struct oprofile_driver *driver, const struct machine *machine,
		  const struct event *event, struct oprofile_counter *counters, struct err *err)
{
	bool is_arm = text_after(driver->cpu_type, "arm/");
	bool is_mips = text_after(driver->cpu_type, "mips/");
	u32 counter_count = is_arm11(driver) ? ARM11_COUNTERS : OPROFILE_COUNTERS;
	u32 for_cycles = is_arm11(driver) ? ARM11_COUNTERS - 1 : 0;
	u64 code;

	if (!find_code(driver, machine->pmus[0].backend, event, &code))
		return err_set(err,
			       "event-unsupported: the OProfile driver has no %s; name one of "
			       "this core's own events, or its number",
			       event->name);
	/* Such a driver keeps the low byte, and so would count another event. */
	if (is_arm && code > 0xff && machine->perf.refusal == -ENOSYS)
		return err_set(err,
			       "event-unsupported: only perf_event knows %s as 0x%llx; give the "
			       "OProfile driver a number from the core's manual, such as r01",
			       event->name, code);
	for (u32 i = 0; i < counter_count; i++) {
		char path[48];

		/* One of Arm's counters is for cycles alone, and most MIPS events keep to odd or even ones. */
		if (counters[i].period || (is_arm && (i == for_cycles) != event->is_cycles) ||
		    (is_mips && code > 1 && i % 2 != code >> 7))
			continue;
		TEXT_FORMAT(path, OPROFILE_DIRECTORY "/%u", i);
		if (sys_access(path, F_OK) < 0)
			break;
		counters[i] =
			(struct oprofile_counter){ is_mips ? code & 0x7f : code, event->period };
		return (int)i;
	}
	return err_set(err, "the OProfile driver has no counter left for %s; give fewer events",
		       event->name);
}

/* Both modes are always counted: the driver on perf_event ignores these two switches. */
static int program(const struct oprofile_driver *driver, u32 index,
		   const struct oprofile_counter *counter)
{
	static const char fields[][10] = { "event",  "unit_mask", "count",
					   "kernel", "user",      "enabled" };
	u32 mask_shift = text_after(driver->cpu_type, "arm/") ? 32 : 8;
	u64 mask = counter->code >> mask_shift;
	u64 values[] = { counter->code - (mask << mask_shift), mask, counter->period, 1, 1, 1 };
	int rc = 0;

	for (size_t i = 0; !rc && i < ARRAY_LEN(fields); i++)
		rc = set_counter(index, fields[i], values[i]);
	return rc;
}

static void disable_counters(void)
{
	for (u32 i = 0; !set_counter(i, "enabled", 0); i++)
		continue;
}

int driver_start(struct oprofile_driver *driver, const struct oprofile_counter *counters, u32 depth,
		 struct err *err)
{
	int rc = set("buffer_size", BUFFER_WORDS);

	if (!rc && !(rc = set("buffer_watershed", BUFFER_WORDS / 4)))
		rc = set("cpu_buffer_size", CPU_BUFFER_SAMPLES);
	set("backtrace_depth", depth); /* refused where the driver cannot walk stacks */
	disable_counters();
	for (u32 i = 0; !rc && i < OPROFILE_COUNTERS; i++)
		if (counters[i].period)
			rc = program(driver, i, &counters[i]);
	/* The driver that is built on perf_event has only the first set. */
	for (u32 i = ARM11_COUNTERS; is_mpcore(driver) && i < ARM11_COUNTERS * MPCORE_CPUS; i++)
		if (counters[i % ARM11_COUNTERS].period)
			program(driver, i, &counters[i % ARM11_COUNTERS]);
	if (rc < 0)
		return err_sys(err, rc, "set up the OProfile driver");
	driver->buffer = sys_alloc((size_t)BUFFER_WORDS * driver->word_bytes);
	if (!driver->buffer)
		return err_memory(err);
	if (open_buffer(driver, err))
		return -1;
	rc = set("enable", 1);
	return rc < 0 ? err_sys(err, rc, "start the OProfile driver") : 0;
}

/* The file cannot be polled, and a read waits for a full buffer unless `dump` was written. */
long driver_read(struct oprofile_driver *driver)
{
	int rc = set("dump", 1);

	return rc < 0 ? rc
		      : sys_read(driver->buffer_fd, driver->buffer,
				 (size_t)BUFFER_WORDS * driver->word_bytes);
}

u64 driver_statistic(u32 cpu, const char *name)
{
	i64 value = 0;

	if (cpu == NONE)
		file_read_number(&value, OPROFILE_DIRECTORY "/stats/%s", name);
	else
		file_read_number(&value, OPROFILE_DIRECTORY "/stats/cpu%u/%s", cpu, name);
	return (u64)value;
}

void driver_pause(void)
{
	set("enable", 0);
}

void driver_stop(struct oprofile_driver *driver)
{
	if (driver->buffer_fd >= 0)
		disable_counters(); /* for whoever comes next; the running ones are not affected */
	sys_close(driver->buffer_fd);
	sys_free(driver->buffer);
	driver->buffer_fd = -1;
	driver->buffer = NULL;
}

/* A second sample shows that the interrupt was armed again. */
static bool interrupts(u32 cpu)
{
	u64 began = sys_clock(CLOCK_THREAD_CPUTIME_ID);

	for (u32 round = 0; round < PROBE_ROUNDS * 100; round++) {
		if (driver_statistic(cpu, "sample_received") >= 2)
			return true;
		if (round > PROBE_ROUNDS &&
		    sys_clock(CLOCK_THREAD_CPUTIME_ID) - began > PROBE_PATIENCE)
			break;
		for (volatile u32 spin = 0; spin < SPINS_A_ROUND; spin++)
			continue;
	}
	return false;
}

/* Each timing errs low, by up to a period and by whatever held the CPU up, so the best one counts. */
static u32 time_cycles(u32 cpu)
{
	u64 best = 0;

	for (u32 i = 0; i < TIMINGS; i++) {
		u64 began = sys_now(), first = driver_statistic(cpu, "sample_received"), came, ns;

		do {
			came = driver_statistic(cpu, "sample_received") - first;
			ns = sys_now() - began + sys_clock_resolution();
		} while (came < TIMED_SAMPLES && ns < PROBE_PATIENCE);
		if (came && ns)
			best = MAX(best, (came - 1) * PROBE_PERIOD * 1000 / ns);
	}
	return (u32)best;
}

int driver_probe(struct oprofile_driver *driver, const struct machine *machine,
		 const struct cpuset *cpus, struct cpuset *silent, struct err *err)
{
	struct oprofile_counter counters[OPROFILE_COUNTERS] = { 0 };
	struct cpuset home = { 0 };
	struct event cycles;
	i64 khz = 0;
	int rc;

	file_read_number(&khz, "/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_min_freq");
	driver->least_mhz = (u32)khz / 1000;
	driver->scales_clock = khz;
	*silent = (struct cpuset){ 0 };
	generic_find("cycles", &cycles);
	cycles.period = PROBE_PERIOD;
	if (sys_get_affinity(0, home.words, sizeof(home)) < 0 ||
	    driver_assign(driver, machine, &cycles, counters, err) < 0)
		return 0; /* the watchdog is left to find out */
	rc = driver_start(driver, counters, 0, err);
	cpuset_each(cpus, cpu) {
		struct cpuset only = { 0 };

		cpuset_add(&only, cpu);
		if (rc || sys_set_affinity(0, only.words, sizeof(only)))
			continue;
		if (!interrupts(cpu))
			cpuset_add(silent, cpu);
		else if (!driver->least_mhz)
			driver->least_mhz = time_cycles(cpu);
	}
	sys_set_affinity(0, home.words, sizeof(home));
	driver_stop(driver);
	return rc;
}
