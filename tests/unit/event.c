/* Event names, PMU detection and refusals, on made-up /proc and /sys trees. */

#include <stdio.h>
#include <stdlib.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/generic.h"
#include "core/event/sysfs.h"
#include "core/event/tables.h"
#include "core/source/oprofile/driver.h"
#include "core/sys/file.h"
#include "tests/support/check.h"

int __real_sys_open(int dir, const char *path, int flags, unsigned mode);
int __wrap_sys_open(int dir, const char *path, int flags, unsigned mode);
int __real_sys_access(const char *path, int mode);
int __wrap_sys_access(const char *path, int mode);
u32 __wrap_sys_user(void);

static u32 user = 2000;
static struct machine machine;
static struct findings findings;
static struct err err;

int __wrap_sys_open(int dir, const char *path, int flags, unsigned mode)
{
	return __real_sys_open(dir, path + (*path == '/'), flags, mode);
}

int __wrap_sys_access(const char *path, int mode)
{
	return __real_sys_access(path + (*path == '/'), mode);
}

u32 __wrap_sys_user(void)
{
	return user;
}

static void put(const char *path, const char *text)
{
	char copy[256];
	FILE *file;

	TEXT_COPY(copy, path + 1);
	for (char *slash = copy; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = 0;
		mkdir(copy, 0755);
	}
	file = fopen(copy, "w");
	CHECK(file && fputs(text, file) >= 0 && !fclose(file));
}

static void put_in_pmu(const char *pmu, const char *name, const char *text)
{
	char path[256];

	TEXT_FORMAT(path, PMU_DIRECTORY "/%s/%s", pmu, name);
	put(path, text);
}

static void add_pmu(const char *name, const char *type, const char *cpus)
{
	put_in_pmu(name, "type", type);
	if (cpus)
		put_in_pmu(name, "cpus", cpus);
}

static void detect(const char *present, const char *cpuinfo)
{
	put("/sys/devices/system/cpu/present", present);
	put("/proc/cpuinfo", cpuinfo);
	machine_find_cores(&machine);
}

#define ARM(cpu, architecture, implementer, part)                                                  \
	"processor\t: " #cpu "\nCPU implementer\t: " #implementer                                  \
	"\nCPU architecture: " #architecture "\nCPU part\t: " #part "\n\n"

static struct event parsed(const char *text)
{
	struct event event;

	if (event_parse(&event, &machine, text, &err))
		FAIL("%s: %s", text, err.text);
	return event;
}

static const char *refusal_of(const char *text)
{
	struct event event;

	CHECK(event_parse(&event, &machine, text, &err) && err.usage);
	return err.text;
}

static void check_encoding(const char *text, u32 cpu, u32 type, u64 config)
{
	struct event event = parsed(text);
	struct perf_event_attr attr = { 0 };

	CHECK_EQ(event_encode(&event, &machine, cpu, &attr), 0);
	CHECK_EQ(attr.type, type);
	CHECK_EQ(attr.config, config);
}

static int encode_on(const char *text, u32 cpu)
{
	struct event event = parsed(text);
	struct perf_event_attr attr;

	return event_encode(&event, &machine, cpu, &attr);
}

TEST(generic_names_have_the_kernels_numbers)
{
	check_encoding("CPU_Cycles", NONE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	check_encoding("branch-misses", NONE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES);
	check_encoding("ref-cycles", NONE, PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES);
	check_encoding("cs", NONE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	check_encoding("major-faults", NONE, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
	check_encoding("emulation-faults", NONE, PERF_TYPE_SOFTWARE,
		       PERF_COUNT_SW_EMULATION_FAULTS);
	check_encoding("dtlb_store_misses", NONE, PERF_TYPE_HW_CACHE,
		       PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
			       PERF_COUNT_HW_CACHE_RESULT_MISS << 16);
	check_encoding("LLC-prefetches", NONE, PERF_TYPE_HW_CACHE,
		       PERF_COUNT_HW_CACHE_LL | PERF_COUNT_HW_CACHE_OP_PREFETCH << 8);
	check_encoding("r412E", NONE, PERF_TYPE_RAW, 0x412e);
	check_encoding("R0x11", NONE, PERF_TYPE_RAW, 0x11);
}

TEST(periods_and_modes_come_in_any_order)
{
	struct event event = parsed(" cycles : u : 10k ");

	CHECK(event.period == 10000 && event.exclude_kernel && !event.exclude_user);
	event = parsed("cpu-clock:250us:K");
	CHECK(event.period == 250000 && event.exclude_user && !event.exclude_kernel);
	event = parsed("faults:uk");
	CHECK(!event.exclude_user && !event.exclude_kernel);
	CHECK_CONTAINS(refusal_of("cycles:0"), "':0'");
	CHECK_CONTAINS(refusal_of("cycles:5:6"), "':6'");
	CHECK_CONTAINS(refusal_of("cycles:pp"), "':pp'");
	CHECK_CONTAINS(refusal_of("cpu/event=1"), "last slash");
}

TEST(an_unknown_name_suggests_near_ones)
{
	detect("0", ARM(0, 8, 0x41, 0xd03));
	CHECK_CONTAINS(refusal_of("cycels"), "did you mean cycles?");
	CHECK_CONTAINS(refusal_of("l1d_cache_refil"), "did you mean l1d_cache_refill?");
	CHECK_CONTAINS(refusal_of("zebra"), "see opbox events");
	CHECK_CONTAINS(refusal_of(""), "see opbox events");
}

TEST(lists_keep_the_terms_of_a_pmu_together)
{
	const char *list = " cycles, ,cpu/event=1,umask=2/u ,cs,";
	char text[EVENT_TEXT_BYTES], all[64] = "";

	while (event_next_text(&list, text, sizeof(text)))
		TEXT_APPEND(all, "[%s]", text);
	CHECK_STR(all, "[cycles][cpu/event=1,umask=2/u][cs]");
}

TEST(any_text_is_refused_or_gives_a_name_that_parses_alike)
{
	static const char *const parts[] = { "cycles", "r",   "11",    ":",
					     "u",      "k",   "/",     ",",
					     " ",      "0x",  "=",     "inst_retired",
					     "-",      "cpu", "event", "9999999999" };

	add_pmu("cpu", "4", NULL);
	put_in_pmu("cpu", "format/event", "config:0-7");
	detect("0", ARM(0, 8, 0x41, 0xd03));
	for (int i = 0; i < 3000; i++) {
		char text[128] = "";
		struct event event;

		for (u64 n = 1 + test_random() % 4; n--;)
			TEXT_APPEND(text, "%s", parts[test_random() % ARRAY_LEN(parts)]);
		if (event_parse(&event, &machine, text, &err))
			CHECK(err.usage || strstr(err.text, "tracefs"));
		else
			CHECK_EQ(parsed(event.name).config, event.config);
	}
}

TEST(each_core_is_known_by_its_cpuinfo)
{
	static const char *const cases[][2] = {
		{ "ARM926", "Processor\t: ARM926EJ-S rev 5\nCPU implementer\t: 0x41\n"
			    "CPU architecture: 5TEJ\nCPU part\t: 0x926\n" },
		{ "ARM1136", ARM(0, 6, 0x41, 0xb36) },
		{ "ARM1176", ARM(0, 7, 0x41, 0xb76) },
		{ "ARM11-MPCore", ARM(0, 7, 0x41, 0xb02) },
		{ "Cortex-A5", ARM(0, 7, 0x41, 0xc05) },
		{ "Cortex-A7", ARM(0, 7, 0x41, 0xc07) },
		{ "Cortex-A8", ARM(0, 7, 0x41, 0xc08) },
		{ "Cortex-A9", ARM(0, 7, 0x41, 0xc09) },
		{ "Cortex-A15", ARM(0, 7, 0x41, 0xc0f) },
		{ "Cortex-A17", ARM(0, 7, 0x41, 0xc0e) },
		{ "Scorpion", ARM(0, 7, 0x51, 0x00f) },
		{ "Krait", ARM(0, 7, 0x51, 0x06f) },
		{ "Cortex-A35", ARM(0, 8, 0x41, 0xd04) },
		{ "Cortex-A53", ARM(0, 7, 0x41, 0xd03) },
		{ "Cortex-A55", ARM(0, 8, 0x41, 0xd05) },
		{ "Cortex-A57", ARM(0, 8, 0x41, 0xd07) },
		{ "Cortex-A72", ARM(0, 8, 0x41, 0xd08) },
		{ "Cortex-A73", ARM(0, 8, 0x41, 0xd09) },
		{ "Cortex-A76", ARM(0, 8, 0x41, 0xd0b) },
		{ "Armv8", ARM(0, AArch64, 0x51, 0x205) },
		{ "MIPS-24K",
		  "processor\t: 0\ncpu model\t\t: MIPS 24Kc V7.4\nisa\t: mips1 mips32r2\n" },
		{ "MIPS-74K", "processor\t: 0\ncpu model\t\t: MIPS 74Kc V5.0\n" },
		{ "RISC-V", "processor\t: 0\nisa\t\t: rv64imafdc\n" },
		{ "x86-Intel", "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu MHz\t: 2400.5\n" },
		{ "x86-AMD", "processor\t: 0\nvendor_id\t: AuthenticAMD\n" },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		detect("0", cases[i][1]);
		CHECK_STR(machine.pmus[0].backend ? machine.pmus[0].backend->name : "",
			  cases[i][0]);
		CHECK(backend_named(cases[i][0]) == machine.pmus[0].backend);
	}
}

TEST(an_old_kernel_gives_one_part_for_all_cpus)
{
	add_pmu("ARMv7 Cortex-A9", "4", NULL);
	detect("0-1", "Processor\t: ARMv7\nprocessor\t: 0\n\n" ARM(1, 7, 0x41, 0xc09));
	CHECK_STR(machine.cpu, "Cortex-A9");
	CHECK(machine.pmu_count == 1 && cpuset_count(&machine.pmus[0].cpus) == 2);
}

TEST(the_real_core_decides_where_a_32_bit_kernel_takes_it_for_an_a7)
{
	add_pmu("armv7_cortex_a7", "6", "0");
	put_in_pmu("armv7_cortex_a7", "events/cpu_cycles", "event=0x11");
	detect("0", ARM(0, 7, 0x41, 0xd03));
	CHECK_STR(machine.cpu, "Cortex-A53");
	check_encoding("stall_sb_full", 0, PERF_TYPE_RAW, 0xc7);
	check_encoding("inst_retired", 0, PERF_TYPE_RAW, 0x08);
}

TEST(big_little_is_seen_where_sysfs_is_hidden)
{
	detect("0-1", ARM(0, 8, 0x41, 0xd03) ARM(1, 8, 0x41, 0xd09));
	CHECK(machine_is_mixed(&machine));
	check_encoding("cycles", 1, PERF_TYPE_HARDWARE, 0);
	check_encoding("lf_stall", 1, PERF_TYPE_RAW, 0xc0);
	CHECK_EQ(encode_on("lf_stall", 0), -ENOENT);
}

TEST(big_little_is_seen_where_sysfs_names_no_cpus)
{
	add_pmu("armv8_cortex_a53", "8", NULL);
	add_pmu("armv8_cortex_a73", "9", NULL);
	detect("0-1", ARM(0, 8, 0x41, 0xd03) ARM(1, 8, 0x41, 0xd09));
	CHECK_STR(machine.cpu, "Cortex-A53 + Cortex-A73");
	check_encoding("inst_retired", 0, 8, 0x08);
	check_encoding("inst_retired", 1, 9, 0x08);
}

TEST(an_event_past_those_that_linux_4_19_lists_is_not_refused)
{
	add_pmu("armv8_pmuv3", "8", "0");
	put_in_pmu("armv8_pmuv3", "events/cpu_cycles", "event=0x11");
	detect("0", ARM(0, 8, 0x41, 0xd05));
	check_encoding("dtlb_walk", 0, PERF_TYPE_RAW, 0x34);
	check_encoding("ll_cache_rd", 0, PERF_TYPE_RAW, 0x36);
}

static const char *description_of(const char *core, u64 number)
{
	static struct table_event row;

	CHECK(table_find_event(backend_named(core), NULL, number, &row));
	return row.description;
}

TEST(events_are_described_as_each_cores_own_manual_has_them)
{
	CHECK_CONTAINS(description_of("a7", 0xc3), "prefetched");
	CHECK_CONTAINS(description_of("a53", 0xc3), "throttled");
	CHECK_CONTAINS(description_of("a8", 0x45), "transfers");
	CHECK_CONTAINS(description_of("a8", 0x46), "transfers");
}

TEST(xscale_is_known_by_its_pmu)
{
	add_pmu("xscale2", "4", NULL);
	detect("0", "Processor\t: XScale-PXA270\n");
	CHECK_STR(machine.cpu, "XScale2");
}

static void put_counters(u32 count)
{
	static const char fields[][10] = { "event",  "unit_mask", "count",
					   "kernel", "user",      "enabled" };
	static const char files[][20] = { "buffer_size", "buffer_watershed", "cpu_buffer_size",
					  "buffer", "enable" };
	char path[64];

	for (u32 i = 0; i < ARRAY_LEN(files); i++) {
		TEXT_FORMAT(path, OPROFILE_DIRECTORY "/%s", files[i]);
		put(path, "");
	}
	for (u32 i = 0; i < count * ARRAY_LEN(fields); i++) {
		TEXT_FORMAT(path, OPROFILE_DIRECTORY "/%u/%s", i % count, fields[i / count]);
		put(path, "");
	}
}

TEST(the_old_driver_counts_cycles_on_the_third_counter_of_each_arm11)
{
	struct oprofile_driver driver = { "arm/mpcore", .word_bytes = 4 };
	struct oprofile_counter counters[OPROFILE_COUNTERS] = { 0 };
	struct event cycles = parsed("cycles:100000"), other = parsed("r07:100000");
	i64 enabled;

	put_counters(12);
	CHECK_EQ(driver_assign(&driver, &machine, &cycles, counters, &err), 2);
	CHECK_EQ(driver_assign(&driver, &machine, &other, counters, &err), 0);
	CHECK_EQ(driver_start(&driver, counters, 0, &err), 0);
	for (u32 i = 0; i < 12; i++) {
		CHECK(!file_read_number(&enabled, OPROFILE_DIRECTORY "/%u/enabled", i));
		CHECK_EQ(enabled, i % 3 != 1);
	}
	CHECK_EQ(driver_counter_of(&driver, 11), 2);
	driver_stop(&driver);
}

TEST(big_little_has_an_encoding_for_each_pmu)
{
	add_pmu("armv8_cortex_a53", "8", "0-1");
	add_pmu("armv8_cortex_a73", "9", "2");
	add_pmu("software", "1", NULL);
	detect("0-3", ARM(0, 8, 0x41, 0xd03) ARM(2, 8, 0x41, 0xd09));
	CHECK(machine_is_mixed(&machine));
	check_encoding("inst_retired", 1, 8, 0x08);
	check_encoding("inst_retired", 2, 9, 0x08);
	check_encoding("r11", 2, 9, 0x11);
	check_encoding("cycles", 2, PERF_TYPE_HARDWARE, 0);
	check_encoding("cpu-clock", 3, PERF_TYPE_SOFTWARE, 0);
	/* 0xc0 means something else on each of the two. */
	check_encoding("lf_stall", NONE, 9, 0xc0);
	CHECK_EQ(encode_on("lf_stall", 0), -ENOENT);
	CHECK_EQ(encode_on("cycles", 3), -ENOENT);
}

TEST(hybrid_x86_names_the_pmu_of_a_generic_event)
{
	add_pmu("cpu_core", "4", "0");
	add_pmu("cpu_atom", "10", "1");
	detect("0-1", "processor\t: 0\nvendor_id\t: GenuineIntel\nmodel name\t: Core i5\ncpu "
		      "MHz\t: 800.1\n");
	CHECK_STR(machine.cpu, "Core i5");
	check_encoding("instructions", 1, PERF_TYPE_HARDWARE, 10ULL << 32 | 1);
	check_encoding("llc_misses", 1, 10, 0x412e);
}

TEST(without_proc_and_sys_the_generic_events_remain)
{
	machine_find_cores(&machine);
	CHECK_STR(machine.cpu, "unknown");
	check_encoding("cycles", cpuset_next(&machine.pmus[0].cpus, 0), PERF_TYPE_HARDWARE, 0);
}

TEST(an_unknown_core_works_from_sysfs)
{
	add_pmu("cpu", "4", NULL);
	put_in_pmu("cpu", "format/event", "config:0-7,32-35\n");
	put_in_pmu("cpu", "format/edge", "config:18\n");
	put_in_pmu("cpu", "format/latency", "config1:0-15\n");
	put_in_pmu("cpu", "events/mem-loads", "event=0x1cd,latency=3\n");
	detect("0", "cpu model\t: Novel 1\n");
	CHECK(!machine.pmus[0].backend);
	check_encoding("MEM_LOADS", 0, 4, 0x1000000cd);
	CHECK_EQ(parsed("mem-loads").config1, 3);
	check_encoding("cpu/event=2, edge/u", 0, 4, 0x40002);
	CHECK(parsed("cpu/mem-loads/:k").exclude_user);
	CHECK_CONTAINS(refusal_of("cpu/event=0x1000/"), "does not take");
	CHECK_CONTAINS(refusal_of("gpu/event=1/"), "no PMU 'gpu'");
	CHECK_CONTAINS(refusal_of("edge"), "unknown event");
}

TEST(cortex_a9_explains_its_missing_instruction_count)
{
	static const char *const ways[] = { "INST_RETIRED:500000:u", "r08:500000:u" };

	detect("0", ARM(0, 7, 0x41, 0xc09));
	for (size_t i = 0; i < ARRAY_LEN(ways); i++) {
		struct event event = parsed(ways[i]);

		CHECK(event_settle(&event, &machine, true, &findings, &err));
		CHECK_CONTAINS(err.text,
			       "event-unsupported: the Cortex-A9 lacks inst_retired (0x08)");
		CHECK(!event_settle(&event, &machine, false, &findings, &err));
		CHECK_STR(event.name, "instructions");
		CHECK(event.period == 500000 && event.exclude_kernel);
		CHECK(finding_of(&findings, FINDING_EVENT_UNSUPPORTED));
		CHECK_CONTAINS(finding_of(&findings, FINDING_EVENT_APPROXIMATE)->message, "0x68");
		findings_free(&findings);
	}
}

TEST(a_missing_event_with_no_stand_in_is_refused)
{
	struct event event;

	detect("0", ARM(0, 7, 0x41, 0xc09));
	event = parsed("mem_access");
	CHECK(!event_settle(&event, &machine, false, &findings, &err));
	CHECK_STR(event.name, "l1d_cache");
	event = parsed("l2d_cache_refill");
	CHECK(event_settle(&event, &machine, false, &findings, &err));
	event = parsed("r11");
	CHECK(!event_settle(&event, &machine, true, &findings, &err) && event.is_cycles);
	findings_free(&findings);
}

TEST(an_armv8_kernel_knows_better_than_the_table)
{
	add_pmu("armv8_pmuv3", "8", "0");
	put_in_pmu("armv8_pmuv3", "events/cpu_cycles", "event=0x11");
	put_in_pmu("armv8_pmuv3", "events/l1d_cache", "event=0x04");
	detect("0", ARM(0, 8, 0x41, 0xd03));
	CHECK_EQ(encode_on("l1d_cache", 0), 0);
	CHECK_EQ(encode_on("inst_retired", 0), -ENOENT);
}

TEST(tables_are_well_formed)
{
	for (const struct cpu_backend *backend = NULL; (backend = backend_after(backend));) {
		for (struct table_walk walk = { .backend = backend }; table_next_event(&walk);) {
			const struct table_event *row = &walk.event;
			struct table_event found;
			struct event generic;

			CHECK(*row->description && strlen(row->description) < 60);
			CHECK(!strpbrk(row->description,
				       "<>&\"")); /* ophelp writes them into XML */
			CHECK(!row->name[strspn(row->name,
						"abcdefghijklmnopqrstuvwxyz0123456789_")]);
			CHECK(table_find_event(backend, row->name, 0, &found) &&
			      found.number == row->number);
			CHECK(table_find_event(backend, NULL, row->number, &found));
			CHECK_STR(found.name, row->name);
			CHECK(!generic_find(row->name, &generic) ||
			      text_ends_with(row->name, "_cycles"));
		}
	}
}

static const char *explanation(const char *paranoid, int refusal, int pid)
{
	put("/proc/sys/kernel/perf_event_paranoid", paranoid);
	machine.perf.refusal = refusal;
	CHECK_EQ(machine_explain(&machine, -EACCES, pid, &err), -1);
	CHECK_EQ(err.code, -EACCES);
	return err.text;
}

TEST(a_refusal_names_the_setting_its_value_and_the_command)
{
	put("/proc/50/status", "Name:\tx\nUid:\t1000\t1000\n");
	put("/proc/51/status", "Name:\tx\nUid:\t2000\t2000\n");
	CHECK_CONTAINS(explanation("3\n", -EACCES, 0), "kernel.perf_event_paranoid is 3");
	CHECK_CONTAINS(err.text, "sysctl -w kernel.perf_event_paranoid=2");
	CHECK_CONTAINS(explanation("2\n", 0, 0), "perf_event_paranoid=1");
	CHECK_CONTAINS(explanation("1\n", 0, -1), "perf_event_paranoid=0");
	CHECK_CONTAINS(explanation("2\n", 0, 50), "belongs to another user");
	CHECK_CONTAINS(explanation("2\n", 0, 51), "no ptrace access");
	CHECK_CONTAINS(explanation("2\n", -EPERM, 0), "seccomp");
	machine_explain(&machine, -ENOSYS, 0, &err);
	CHECK_CONTAINS(err.text, "CONFIG_PERF_EVENTS");
}

TEST(android_refusals_name_the_true_cause)
{
	put("/system/bin/sh", "");
	put("/proc/self/attr/current", "u:r:shell:s0");
	put("/proc/60/status", "Name:\tx\nUid:\t10123\t10123\n");
	put("/proc/60/cmdline", "org.example.game:render");
	put("/proc/61/status", "Name:\tx\nUid:\t10124\t10124\n");
	put("/proc/61/cmdline", "x; reboot");
	CHECK_CONTAINS(explanation("3\n", -EACCES, 0), "setprop security.perf_harden 0");
	CHECK_CONTAINS(explanation("-1\n", 0, -1),
		       "SELinux forbids u:r:shell:s0 to watch whole CPUs");
	CHECK_CONTAINS(explanation("-1\n", 0, 60), "--app org.example.game,");
	CHECK_CONTAINS(explanation("1\n", 0, 61), "--app PACKAGE,");
	user = 10123;
	CHECK_CONTAINS(explanation("1\n", 0, 60), "org.example.game is not debuggable");
}
