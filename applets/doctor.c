//kconfig: config APPLET_DOCTOR
//kconfig:	bool "doctor: test what this device can measure"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  One screen on the kernel, the PMUs and the timers, with what to change.
//kconfig:	  Every recording runs its own checks without it.
#include <limits.h>

#include "applets/applet.h"
#include "core/base/text.h"
#include "core/health/survey.h"
#include "core/session/session.h"
#include "core/sys/clock.h"

#define VALUE_COLUMN 10

struct doctor_request {
	const char *format;
	const char *session_dir;
};

static const struct option doctor_options[] = {
	OPTION(TEXT, 0, "format", struct doctor_request, format, "FORMAT", "text or json"),
	OPTION(TEXT, 0, "session-dir", struct doctor_request, session_dir, "DIR",
	       "the session directory to test"),
	OPTIONS_END,
};

struct checkup {
	struct survey survey;
	char session[PATH_MAX];
	struct err session_refusal;
};

static void write_row(const char *label, const char *text)
{
	out_printf(&standard_output, "%-*s", VALUE_COLUMN, label);
	out_wrapped(&standard_output, text, VALUE_COLUMN, VALUE_COLUMN);
}

static const char *answer_word(enum answer answer)
{
	return answer == ANSWER_YES ? "yes" : answer == ANSWER_NO ? "NO" : "unknown";
}

static void write_pmu(const struct pmu_survey *pmu)
{
	const struct cpu_backend *backend = pmu->kind->backend;
	char text[200], cpus[64];

	cpuset_format(&pmu->cpus, cpus, sizeof(cpus));
	TEXT_FORMAT(text, "%s on CPU %s",
		    !pmu->present      ? "none"
		    : *pmu->kind->name ? pmu->kind->name
				       : "unnamed",
		    cpus);
	write_row("PMU", text);
	if (!pmu->present)
		return;
	TEXT_FORMAT(text, "counts: %s, interrupts: %s, mode filter: %s, usable counters: %u",
		    answer_word(pmu->counts), answer_word(pmu->interrupts),
		    answer_word(pmu->mode_filter), pmu->counters);
	write_row("", text);
	if (backend && backend->errata)
		write_row("Errata", backend->errata);
}

static void write_access(const struct survey *survey)
{
	const struct perf_support *perf = &survey->machine.perf;
	char text[600];

	TEXT_FORMAT(text, "uid %u", sys_user());
	if (*survey->paranoid)
		TEXT_APPEND(text, ", perf_event_paranoid %s", survey->paranoid);
	TEXT_APPEND(text, ": %s",
		    perf->refusal                  ? "no perf_event"
		    : !perf->kernel_mode           ? "own processes, in user mode"
		    : *survey->system_refusal.text ? "own processes, in all modes"
						   : "the whole system");
	write_row("Access", text);
	if (*survey->refusal.text)
		write_row("", survey->refusal.text);
	else if (*survey->system_refusal.text)
		write_row("", survey->system_refusal.text);
}

static void write_timers(const struct timer_survey *timers)
{
	char text[200];

	TEXT_FORMAT(text, "resolution %llu ns", timers->resolution_ns);
	if (timers->tick_ns)
		TEXT_APPEND(text, ", tick %llu Hz",
			    (SECOND + timers->tick_ns / 2) / timers->tick_ns);
	if (*timers->clocksource)
		TEXT_APPEND(text, ", clocksource %s", timers->clocksource);
	write_row("Timers", text);
	if (timers->samples_due) {
		TEXT_FORMAT(text, "cpu-clock gave %u of %u samples", timers->samples,
			    timers->samples_due);
		write_row("", text);
	}
	TEXT_FORMAT(text, "/proc/stat showed %u%% for work in step with the tick that used %u%%",
		    timers->tick_percent, timers->true_percent);
	write_row("Ticks", timers->true_percent ? text : "not tested; it takes an idle CPU");
}

static void write_text(const struct checkup *checkup)
{
	const struct survey *survey = &checkup->survey;
	char text[320], cpus[64];

	write_row("opbox", OPBOX_VERSION);
	TEXT_FORMAT(text, "%s %s %s", survey->system.sysname, survey->system.release,
		    survey->system.machine);
	write_row("Kernel", text);
	cpuset_format(&survey->online, cpus, sizeof(cpus));
	TEXT_FORMAT(text, "%s; online: %s", survey->machine.cpu, cpus);
	write_row("CPU", text);
	write_access(survey);
	for (u32 i = 0; i < survey->pmu_count; i++)
		write_pmu(&survey->pmus[i]);
	write_timers(&survey->timers);
	write_row("Symbols", survey->kernel_symbols ? "the kernel's are readable"
						    : "the kernel's are hidden or missing");
	write_row("Session", *checkup->session_refusal.text ? checkup->session_refusal.text
							    : checkup->session);
	if (survey->source)
		TEXT_FORMAT(text, "on %s, from the %s source", survey->event, survey->source);
	write_row("Sampling", survey->source ? text : "NOT POSSIBLE; see Access above");
	if (survey->findings.list.len)
		out_char(&standard_output, '\n');
	vec_each(&survey->findings.list, finding)
		finding_write(finding, &standard_output);
}

static void json_if_any(struct json *json, const char *key, const char *text)
{
	json_text(json, key, text && *text ? text : NULL);
}

static void json_answer(struct json *json, const char *key, enum answer answer)
{
	if (answer == ANSWER_UNKNOWN)
		json_text(json, key, NULL);
	else
		json_bool(json, key, answer == ANSWER_YES);
}

static void json_if_known(struct json *json, const char *key, u64 value, bool known)
{
	if (known)
		json_integer(json, key, (i64)value);
	else
		json_text(json, key, NULL);
}

static void json_cpus(struct json *json, const char *key, const struct cpuset *cpus)
{
	json_open(json, key, '[');
	cpuset_each(cpus, cpu)
		json_integer(json, NULL, cpu);
	json_close(json, ']');
}

static void json_pmu(struct json *json, const struct pmu_survey *pmu)
{
	json_open(json, NULL, '{');
	json_if_any(json, "name", pmu->kind->name);
	json_cpus(json, "cpus", &pmu->cpus);
	json_bool(json, "present", pmu->present);
	json_answer(json, "counts", pmu->counts);
	json_answer(json, "interrupts", pmu->interrupts);
	json_answer(json, "mode_filter", pmu->mode_filter);
	json_integer(json, "usable_counters", pmu->counters);
	json_if_any(json, "errata", pmu->kind->backend ? pmu->kind->backend->errata : NULL);
	json_close(json, '}');
}

static void json_timers(struct json *json, const struct timer_survey *timers)
{
	json_open(json, "timers", '{');
	json_integer(json, "resolution_ns", (i64)timers->resolution_ns);
	json_if_known(json, "tick_ns", timers->tick_ns, timers->tick_ns);
	json_if_any(json, "clocksource", timers->clocksource);
	json_if_known(json, "samples", timers->samples, timers->samples_due);
	json_if_known(json, "samples_due", timers->samples_due, timers->samples_due);
	json_if_known(json, "true_percent", timers->true_percent, timers->true_percent);
	json_if_known(json, "tick_percent", timers->tick_percent, timers->true_percent);
	json_close(json, '}');
}

static void write_json(const struct checkup *checkup)
{
	const struct survey *survey = &checkup->survey;
	struct json json = { .out = &standard_output };

	json_open(&json, NULL, '{');
	json_text(&json, "version", OPBOX_VERSION);
	json_text(&json, "kernel", survey->system.release);
	json_text(&json, "isa", survey->system.machine);
	json_text(&json, "cpu", survey->machine.cpu);
	json_cpus(&json, "online", &survey->online);
	json_if_any(&json, "event", survey->event);
	json_text(&json, "source", survey->source);
	json_if_any(&json, "refusal", survey->refusal.text);
	json_if_any(&json, "system_refusal", survey->system_refusal.text);
	json_bool(&json, "kernel_mode", survey->machine.perf.kernel_mode);
	json_bool(&json, "kernel_symbols", survey->kernel_symbols);
	json_open(&json, "pmus", '[');
	for (u32 i = 0; i < survey->pmu_count; i++)
		json_pmu(&json, &survey->pmus[i]);
	json_close(&json, ']');
	json_timers(&json, &survey->timers);
	json_if_any(&json, "session", *checkup->session_refusal.text ? NULL : checkup->session);
	json_if_any(&json, "session_refusal", checkup->session_refusal.text);
	findings_write_json(&survey->findings, &json);
	json_close(&json, '}');
}

static int doctor_run(void *argument, char **operands, struct err *err)
{
	const struct doctor_request *request = argument;
	struct checkup checkup = { 0 };
	struct err session_err;
	bool json;

	(void)operands;
	if (applet_wants_json(request->format, &json, err))
		return -1;
	survey_device(&checkup.survey);
	if (session_check(request->session_dir, checkup.session, sizeof(checkup.session),
			  &session_err))
		checkup.session_refusal = session_err;
	(json ? write_json : write_text)(&checkup);
	findings_free(&checkup.survey.findings);
	if (!checkup.survey.source)
		return err_set(err, "nothing can be sampled: %s", checkup.survey.refusal.text);
	return EXIT_DONE;
}

APPLET(doctor, .name = "doctor", .summary = "test what this device can measure",
       .usage = "[OPTIONS]", .example = "opbox doctor", .options = doctor_options,
       .request_bytes = sizeof(struct doctor_request), .run = doctor_run);
