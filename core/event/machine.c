/* Which kinds of core this machine has, and which PMU serves each. */

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/sysfs.h"
#include "core/event/tables.h"

/* A build with tables of cores may have those of any ISA. */
#define KNOWS(isa) (ENABLED(TARGET_##isa) || ENABLED(FEATURE_CPU_TABLES))

/* Cores that /proc/cpuinfo describes alike. */
struct core_kind {
	char identity[64];
	struct cpuset cpus;
};

struct cpuinfo {
	struct core_kind kinds[MAX_PMUS];
	u32 kind_count, mhz;
	char model[64];
};

/* Linux 3.3 lists all processors and then one part, so `cpus` may be several. */
static void add_kind(struct cpuinfo *info, const char *identity, struct cpuset *cpus)
{
	u32 i = 0;

	while (i < info->kind_count && strcmp(info->kinds[i].identity, identity) != 0)
		i++;
	if (i < MAX_PMUS) {
		info->kind_count = MAX(info->kind_count, i + 1);
		TEXT_COPY(info->kinds[i].identity, identity);
		cpuset_each(cpus, cpu)
			cpuset_add(&info->kinds[i].cpus, cpu);
	}
	*cpus = (struct cpuset){ 0 };
}

static void read_cpuinfo(struct cpuinfo *info)
{
	struct cpuset pending = { 0 };
	u64 implementer = 0, architecture = 0, number;
	char identity[64], *line;
	struct lines lines;

	lines_open(&lines, "/proc/cpuinfo");
	while ((line = lines_next(&lines))) {
		const char *key = text_trim(strsep(&line, ":"));
		const char *value = line ? text_trim(line) : "";
		bool is_mips_model = KNOWS(MIPS) && !strcmp(key, "cpu model");

		if (is_mips_model || !strcmp(key, "model name") || !strcmp(key, "Processor") ||
		    (KNOWS(RISCV64) && !strcmp(key, "uarch")))
			TEXT_COPY(info->model, value);
		if (KNOWS(X86_64) && !strcmp(key, "cpu MHz") && scan_u64(&value, 10, &number)) {
			info->mhz = (u32)number;
			break; /* x86: the rest is long, and slow to make */
		}
		if (ENABLED(FEATURE_CPU_TABLES) + ENABLED(APPLET_COUNT) == 0)
			continue;
		if (is_mips_model || (KNOWS(X86_64) && !strcmp(key, "vendor_id")) ||
		    (KNOWS(RISCV64) && !strcmp(key, "isa"))) {
			add_kind(info, value, &pending);
		} else if (!strcmp(key, "CPU architecture")) {
			if (!scan_u64(&value, 10, &architecture))
				architecture = 8; /* early arm64 kernels say AArch64 */
		} else if (!parse_u64(value, &number)) {
			continue;
		} else if (!strcmp(key, "processor")) {
			cpuset_add(&pending, (u32)number);
		} else if (!strcmp(key, "CPU implementer")) {
			implementer = number;
		} else if (!strcmp(key, "CPU part")) {
			TEXT_FORMAT(identity, "%02llx:%03llx armv%llu", implementer, number,
				    architecture);
			add_kind(info, identity, &pending);
		}
	}
	lines_close(&lines);
}

/* PMUs of cores have a `cpus` file, or on older kernels a name that gives them away. */
static u32 read_kernel_pmus(struct pmu *pmus, const struct cpuset *present)
{
	const char *name;
	struct dir dir;
	u32 count = 0;

	dir_open(&dir, PMU_DIRECTORY);
	while (count < MAX_PMUS && (name = dir_next(&dir))) {
		struct pmu *pmu = &pmus[count];
		char list[256];
		i64 type;

		if (file_read_text(list, sizeof(list), PMU_DIRECTORY "/%s/cpus", name) >= 0)
			cpuset_parse(&pmu->cpus, list);
		else if (!strcmp(name, "cpu") || !strncasecmp(name, "armv", 4) ||
			 text_after(name, "v6") || text_after(name, "xscale"))
			*pmu = (struct pmu){ .kind = 1, .cpus = *present };
		else
			continue;
		if (file_read_number(&type, PMU_DIRECTORY "/%s/type", name) < 0)
			continue;
		TEXT_COPY(pmu->name, name);
		pmu->type = (u32)type;
		count++;
	}
	dir_close(&dir);
	return count;
}

/* From 1. */
static u32 kind_of(const struct cpuinfo *info, u32 cpu)
{
	u32 i = 0;

	while (i < info->kind_count && !cpuset_has(&info->kinds[i].cpus, cpu))
		i++;
	return info->kind_count == 1 ? 1 : i + 1; /* an offline CPU may be of any kind */
}

/* Before Linux 4.9 each PMU of a mixed machine seems to serve every CPU, so its name must decide. */
static bool serves(const struct pmu *kernel_pmu, u32 cpu, const struct cpuinfo *info,
		   const char *identity)
{
	if (!cpuset_has(&kernel_pmu->cpus, cpu))
		return false;
	return !kernel_pmu->kind || !*kernel_pmu->name || info->kind_count < 2 ||
	       (ENABLED(FEATURE_CPU_TABLES) &&
		backend_detect(kernel_pmu->name, "") == backend_detect("", identity));
}

static void add_cpu(struct machine *machine, u32 cpu, const struct pmu *kernel_pmu, u32 kind,
		    const char *identity)
{
	const struct cpu_backend *backend =
		ENABLED(FEATURE_CPU_TABLES) ? backend_detect(kernel_pmu->name, identity) : NULL;
	struct pmu *pmu = machine->pmus, *end = pmu + machine->pmu_count;

	while (pmu < end && (strcmp(pmu->name, kernel_pmu->name) != 0 || pmu->backend != backend ||
			     pmu->kind != kind))
		pmu++;
	if (pmu == machine->pmus + MAX_PMUS)
		return;
	if (pmu == end) {
		machine->pmu_count++;
		TEXT_COPY(pmu->name, kernel_pmu->name);
		pmu->type = kernel_pmu->type;
		pmu->backend = backend;
		pmu->kind = kind;
	}
	cpuset_add(&pmu->cpus, cpu);
}

static void name_machine(struct machine *machine, const char *model)
{
	for (u32 i = 0; i < machine->pmu_count; i++) {
		const struct pmu *pmu = &machine->pmus[i];
		const char *name = *model ? model : pmu->name;

		if (ENABLED(FEATURE_CPU_TABLES) && pmu->backend &&
		    (!(pmu->backend->traits & CPU_FAMILY) || !*name || !strcmp(name, "cpu")))
			name = pmu->backend->name;
		if (!strcasestr(machine->cpu, name))
			TEXT_APPEND(machine->cpu, "%s%s", *machine->cpu ? " + " : "", name);
	}
	if (!*machine->cpu)
		TEXT_COPY(machine->cpu, "unknown");
}

void machine_find_cores(struct machine *machine)
{
	struct pmu kernel_pmus[MAX_PMUS + 1] = { 0 };
	struct cpuinfo info = { 0 };
	struct cpuset present;
	u32 count;
	i64 khz;

	*machine = (struct machine){ 0 };
	cpuset_present(&present);
	read_cpuinfo(&info);
	count = read_kernel_pmus(kernel_pmus, &present);
	kernel_pmus[count] = (struct pmu){ .type = PERF_TYPE_RAW,
					   .kind = !count || kernel_pmus->kind,
					   .cpus = present };
	cpuset_each(&present, cpu) {
		const struct pmu *kernel_pmu = kernel_pmus;
		u32 kind = kind_of(&info, cpu);
		const char *identity = kind <= info.kind_count ? info.kinds[kind - 1].identity : "";

		while (!serves(kernel_pmu, cpu, &info, identity))
			kernel_pmu++;
		add_cpu(machine, cpu, kernel_pmu, kernel_pmu->kind ? kind : 0, identity);
	}
	name_machine(machine, info.model);
	machine->mhz = info.mhz;
	if (!file_read_number(&khz, "/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
		machine->mhz = (u32)khz / 1000;
}

void machine_detect(struct machine *machine)
{
	machine_find_cores(machine);
	machine_negotiate(machine);
}

const struct pmu *machine_pmu(const struct machine *machine, u32 cpu)
{
	for (u32 i = 0; i < machine->pmu_count; i++)
		if (cpuset_has(&machine->pmus[i].cpus, cpu))
			return &machine->pmus[i];
	return NULL;
}

bool machine_is_mixed(const struct machine *machine)
{
	for (u32 i = 1; i < machine->pmu_count; i++)
		if (strcmp(machine->pmus[i].name, machine->pmus[0].name) != 0 ||
		    machine->pmus[i].kind != machine->pmus[0].kind)
			return true;
	return false;
}
