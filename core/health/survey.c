//build: APPLET_DOCTOR

#include "core/health/survey.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/health/health.h"
#include "core/sys/clock.h"
#include "core/task/proc.h"

#define MAX_COUNTERS 33
#define TIME_FOR_A_PMU (300 * MILLISECOND)

/* A source that has no probe finds its faults only when it opens. */
static int try_source(struct source *source, struct err *err)
{
	if (source->kind->probe)
		return 0;
	if (source_start(source, err))
		return -1;
	source->kind->close(source);
	vec_free(&source->fds);
	return 0;
}

/* Plans a recording with no options, exactly as record would. */
static void survey_recording(struct survey *survey)
{
	struct recording request = { 0 };
	struct segment segment = { 0 };
	struct findings *findings = &segment.profile.findings;
	struct sink *sink = sink_new(&segment, UNWIND_NONE, false, &survey->refusal);
	struct target_thread self = { sys_pid(), sys_pid() };
	struct target target = { .system = true,
				 .cpus = survey->online,
				 .threads = { &self, 1, 1 } };
	struct plan plan = { 0 };
	struct source source = {
		.machine = &survey->machine, .plan = &plan, .target = &target, .sink = sink
	};
	struct err err = { 0 };

	if (!sink)
		return;
	if (source_choose(&source, survey->machine.perf.refusal ? NULL : "perf", &err))
		survey->system_refusal = err;
	source.kind = NULL;
	target.system = false;
	if (proc_require(&err) || source_choose(&source, NULL, &err) ||
	    health_plan(&source, &request, &err) || try_source(&source, &err)) {
		survey->refusal = err;
	} else {
		survey->source = source.kind->name;
		TEXT_COPY(survey->event, plan.events[0].event.name);
		if (survey->machine.perf.refusal)
			machine_explain(&survey->machine, survey->machine.perf.refusal, 0,
					&survey->refusal);
	}
	vec_each(&findings->list, each)
		finding_merge(&survey->findings, each);
	sink_free(sink);
	segment_free(&segment);
}

static struct event event_named(const struct survey *survey, const char *name)
{
	struct event event = { 0 };
	struct err unused;

	event_parse(&event, &survey->machine, name, &unused);
	event.exclude_kernel |= !survey->machine.perf.kernel_mode;
	return event;
}

static bool advances(int fd)
{
	struct probe_count before, after;

	if (!probe_spin(fd, &before) || !probe_spin(fd, &after))
		return false;
	after.value -= before.value;
	after.running_ns -= before.running_ns;
	return !probe_judge_count(&after);
}

/* A group runs only as a whole, so it grows until it needs a counter that it cannot have. */
static u32 count_counters(const struct survey *survey, u32 cpu)
{
	struct event cycles = event_named(survey, "cycles");
	struct event instructions = event_named(survey, "instructions");
	int fds[MAX_COUNTERS];
	u32 count = 0;

	while (count < MAX_COUNTERS) {
		int fd = count ? probe_open(&survey->machine, &instructions, cpu, 0, fds[0]) : -1;

		if (fd < 0)
			fd = probe_open(&survey->machine, &cycles, cpu, 0, count ? fds[0] : -1);
		if (fd < 0 || !advances(fd)) {
			sys_close(fd);
			break;
		}
		fds[count++] = fd;
	}
	for (u32 i = count; i--;)
		sys_close(fds[i]);
	return count;
}

/* A recording visits a few CPUs; this visits all that there is time for. */
static void probe_each_cpu(const struct survey *survey, const struct cpuset *cpus,
			   struct diagnosis *diagnosis)
{
	struct event cycles = event_named(survey, "cycles");
	u64 deadline = sys_now() + TIME_FOR_A_PMU;

	probe_event(&survey->machine, &cycles, cpus, diagnosis);
	cpuset_each(cpus, cpu) {
		struct cpuset one = { 0 };

		if (diagnosis->fault || sys_now() > deadline)
			break;
		cpuset_add(&one, cpu);
		probe_event(&survey->machine, &cycles, &one, diagnosis);
	}
}

static void report_once(struct survey *survey, const struct diagnosis *diagnosis,
			const char *sequel)
{
	struct finding finding;

	diagnosis_finding(diagnosis, sequel, &finding);
	vec_each(&survey->findings.list, each)
		if (!strcmp(each->code, finding.code))
			return;
	diagnosis_report(diagnosis, sequel, &survey->findings);
}

static void survey_pmu(struct survey *survey, struct pmu_survey *pmu)
{
	struct event user_cycles = event_named(survey, "cycles:u");
	struct event instructions = event_named(survey, "instructions");
	u32 cpu = cpuset_next(&pmu->cpus, 0);
	struct diagnosis diagnosis;
	int fd;

	probe_each_cpu(survey, &pmu->cpus, &diagnosis);
	if (diagnosis.fault)
		report_once(survey, &diagnosis, "");
	pmu->present = diagnosis.fault != FAULT_NO_PMU;
	if (!pmu->present)
		return;
	if (diagnosis.fault == FAULT_NO_INTERRUPT_LINE || diagnosis.fault == FAULT_SILENT_INTERRUPT)
		pmu->interrupts = ANSWER_NO;
	else if (!diagnosis.fault && diagnosis.ns)
		pmu->interrupts = ANSWER_YES;
	if (diagnosis.counting || diagnosis.fault == FAULT_STALLED ||
	    diagnosis.fault == FAULT_GARBAGE)
		pmu->counts = ANSWER_NO;
	else if (pmu->interrupts != ANSWER_UNKNOWN)
		pmu->counts = ANSWER_YES;
	if (pmu->counts == ANSWER_YES && probe_move_to(cpu))
		pmu->counters = count_counters(survey, cpu);

	if (pmu->interrupts == ANSWER_YES) {
		probe_event(&survey->machine, &instructions, &pmu->cpus, &diagnosis);
		if (diagnosis.fault && diagnosis.fault != FAULT_UNSUPPORTED)
			report_once(survey, &diagnosis, "; only cycles can be used");
	}
	fd = probe_open(&survey->machine, &user_cycles, cpu, 0, -1);
	sys_close(fd);
	if (fd >= 0) {
		pmu->mode_filter = ANSWER_YES;
	} else if (fd == -EINVAL || fd == -EOPNOTSUPP || fd == -EPERM) {
		pmu->mode_filter = ANSWER_NO;
		diagnosis = (struct diagnosis){ FAULT_NO_MODE_FILTER, .cpus = pmu->cpus };
		TEXT_COPY(diagnosis.event, "cycles");
		report_once(survey, &diagnosis, "");
	}
}

static void survey_pmus(struct survey *survey)
{
	for (u32 i = 0; i < survey->machine.pmu_count; i++) {
		const struct pmu *known = &survey->machine.pmus[i];
		struct pmu_survey *pmu = &survey->pmus[survey->pmu_count];

		pmu->kind = known;
		cpuset_each(&known->cpus, cpu)
			if (cpuset_has(&survey->online, cpu))
				cpuset_add(&pmu->cpus, cpu);
		if (!cpuset_count(&pmu->cpus))
			continue;
		survey->pmu_count++;
		survey_pmu(survey, pmu);
	}
}

/* Hidden symbols are still listed, with every address 0. */
static void survey_kernel_symbols(struct survey *survey)
{
	struct lines lines;
	int rc = lines_open(&lines, "/proc/kallsyms");
	char restriction[16];
	const char *line;
	u64 address;

	if (rc >= 0) {
		while ((line = lines_next(&lines)) && scan_u64(&line, 16, &address))
			if (text_after(line, " T ") || text_after(line, " t ")) {
				survey->kernel_symbols = address;
				break;
			}
		lines_close(&lines);
	}
	if (survey->kernel_symbols || !survey->machine.perf.kernel_mode)
		return;
	if (file_read_text(restriction, sizeof(restriction), "/proc/sys/kernel/kptr_restrict") <= 0)
		TEXT_COPY(restriction, "unknown");
	if (rc == -ENOENT)
		finding_add(&survey->findings, FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
			    "Build the kernel with CONFIG_KALLSYMS.",
			    "There is no /proc/kallsyms, so kernel functions get no names.");
	else
		finding_add(&survey->findings, FINDING_KERNEL_HIDDEN, SEVERITY_NOTE,
			    "Run as root, after: sysctl kernel.kptr_restrict=1",
			    "/proc/kallsyms shows no addresses (kernel.kptr_restrict is %s), so "
			    "kernel functions get no names.",
			    restriction);
}

void survey_device(struct survey *survey)
{
	struct cpuset home = { 0 };

	*survey = (struct survey){ 0 };
	sys_uname(&survey->system);
	machine_detect(&survey->machine);
	cpuset_online(&survey->online);
	file_read_text(survey->paranoid, sizeof(survey->paranoid),
		       "/proc/sys/kernel/perf_event_paranoid");
	survey_recording(survey);
	survey_kernel_symbols(survey);
	if (sys_get_affinity(0, home.words, sizeof(home)) < 0)
		home = survey->online;
	if (!survey->machine.perf.refusal)
		survey_pmus(survey);
	cpuset_each(&home, cpu)
		if (probe_move_to(cpu)) {
			survey_timers(survey, cpu);
			break;
		}
	sys_set_affinity(0, home.words, sizeof(home));
}
