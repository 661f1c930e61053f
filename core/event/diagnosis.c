/* The words for each fault of a PMU. */

#include "core/base/text.h"
#include "core/event/probe.h"
#include "core/sys/clock.h"

#define STALL_ADVICE                                                                               \
	"Have the firmware allow debug (NIDEN). In a device tree, check the pmu node's "           \
	"compatible and secure-reg-access."

static const struct {
	u8 code, severity;
	const char *evidence, *advice;
} faults[] = {
	[FAULT_NO_PMU] = { FINDING_NO_PMU, SEVERITY_NOTE, "has no PMU",
			   "It needs CONFIG_HW_PERF_EVENTS and a device-tree pmu node, or a "
			   "virtual PMU." },
	[FAULT_UNSUPPORTED] = { FINDING_EVENT_UNSUPPORTED, SEVERITY_WARNING,
				"is refused by the PMU",
				"The cycles event works here; 'opbox events' lists the others that "
				"do." },
	[FAULT_NO_MODE_FILTER] = { FINDING_NO_MODE_FILTER, SEVERITY_NOTE,
				   "cannot tell user from kernel mode",
				   "This PMU serves only users who may see the kernel." },
	[FAULT_NO_INTERRUPT_LINE] = { FINDING_NO_INTERRUPT, SEVERITY_WARNING, "has no interrupt",
				      "Add interrupts to the device tree's pmu node; RISC-V needs "
				      "Sscofpmf." },
	[FAULT_SILENT_INTERRUPT] = { FINDING_NO_INTERRUPT, SEVERITY_WARNING,
				     "counts but does not interrupt",
				     "Check interrupts and interrupt-affinity in the device tree's "
				     "pmu node." },
	[FAULT_STALLED] = { FINDING_COUNTER_STALLED, SEVERITY_WARNING, "does not advance",
			    STALL_ADVICE },
	[FAULT_GARBAGE] = { FINDING_COUNTER_STALLED, SEVERITY_WARNING, "gives impossible counts",
			    STALL_ADVICE },
	[FAULT_BUSY] = { FINDING_PMU_BUSY, SEVERITY_WARNING, "gets no counter",
			 "Stop the other profiler, or set kernel.nmi_watchdog=0." },
};

void diagnosis_finding(const struct diagnosis *diagnosis, const char *sequel,
		       struct finding *finding)
{
	char cpus[48], figures[64] = "";

	cpuset_format(&diagnosis->cpus, cpus, sizeof(cpus));
	if (diagnosis->ns)
		TEXT_FORMAT(figures, " (counted %llu in %llu ms)", diagnosis->count,
			    diagnosis->ns / MILLISECOND);
	else if (diagnosis->refusal < 0 && diagnosis->refusal != -ENOENT)
		TEXT_FORMAT(figures, " (%s)", strerror(-diagnosis->refusal));
	*finding = (struct finding){ .severity = faults[diagnosis->fault].severity };
	TEXT_COPY(finding->code, finding_code_name(faults[diagnosis->fault].code));
	TEXT_COPY(finding->advice, faults[diagnosis->fault].advice);
	TEXT_FORMAT(finding->message, "%s on CPU %s %s%s%s.", diagnosis->event, cpus,
		    faults[diagnosis->fault].evidence, figures, sequel);
}

void diagnosis_report(const struct diagnosis *diagnosis, const char *sequel,
		      struct findings *findings)
{
	struct finding finding;

	diagnosis_finding(diagnosis, sequel, &finding);
	finding_merge(findings, &finding);
	if (diagnosis->counting) {
		struct diagnosis counting = *diagnosis;

		counting.fault = diagnosis->counting;
		diagnosis_finding(&counting, "", &finding);
		finding_merge(findings, &finding);
	}
}

int diagnosis_refuse(const struct diagnosis *diagnosis, const char *sequel, struct err *err)
{
	struct finding finding;

	diagnosis_finding(diagnosis, sequel, &finding);
	return err_set(err, "%s: %s %s", finding.code, finding.message, finding.advice);
}
