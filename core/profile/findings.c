#include "core/profile/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "core/sys/clock.h"

const char *finding_code_name(enum finding_code code)
{
#define FINDING_NAME(name, text) text "\0"
	const char *name = FINDING_CODES(FINDING_NAME);

	for (u32 i = 0; i < (u32)code; i++)
		name += strlen(name) + 1;
	return name;
}

const char *severity_name(enum severity severity)
{
	static const char names[][8] = { "note", "warning", "error" };

	return names[MIN(severity, SEVERITY_ERROR)];
}

enum severity findings_worst(const struct findings *findings)
{
	u8 worst = findings->worst;

	vec_each(&findings->list, each)
		worst = MAX(worst, each->severity);
	return MIN(worst, SEVERITY_ERROR);
}

const char *findings_verdict(const struct findings *findings)
{
	static const char names[][12] = { "good", "degraded", "unreliable" };

	return names[findings_worst(findings)];
}

static void insert(struct findings *findings, const struct finding *fresh, bool replace)
{
	bool full = findings->list.len >= MAX_FINDINGS, shown = false;
	struct finding *slot = NULL;

	vec_each(&findings->list, each)
		if (!strcmp(each->code, fresh->code) &&
		    (replace || full || !strcmp(each->message, fresh->message)))
			slot = each;
	if (slot) {
		if (replace ? slot->severity == fresh->severity &&
				      !strcmp(slot->message, fresh->message)
			    : slot->severity >= fresh->severity)
			return;
		shown = slot->shown && slot->severity >= fresh->severity;
	} else if (findings->list.len < 2 * MAX_FINDINGS) {
		slot = vec_push(&findings->list);
	}
	if (slot) {
		*slot = *fresh;
		slot->shown = shown;
	} else {
		findings->worst = MAX(findings->worst, fresh->severity);
	}
	findings->changes++;
}

static void compose(struct finding *finding, enum finding_code code, enum severity severity,
		    const char *advice, const char *message, va_list args) PRINTF(5, 0);
static void compose(struct finding *finding, enum finding_code code, enum severity severity,
		    const char *advice, const char *message, va_list args)
{
	*finding = (struct finding){ .severity = (u8)severity };
	TEXT_COPY(finding->code, finding_code_name(code));
	TEXT_COPY(finding->advice, advice);
	vsnprintf(finding->message, sizeof(finding->message), message, args);
}

void finding_set(struct findings *findings, enum finding_code code, enum severity severity,
		 const char *advice, const char *message, ...)
{
	struct finding fresh;
	va_list args;

	va_start(args, message);
	compose(&fresh, code, severity, advice, message, args);
	va_end(args);
	insert(findings, &fresh, true);
}

void finding_add(struct findings *findings, enum finding_code code, enum severity severity,
		 const char *advice, const char *message, ...)
{
	struct finding fresh;
	va_list args;

	va_start(args, message);
	compose(&fresh, code, severity, advice, message, args);
	va_end(args);
	insert(findings, &fresh, false);
}

void finding_merge(struct findings *findings, const struct finding *finding)
{
	insert(findings, finding, false);
}

void finding_replace(struct findings *findings, const struct finding *finding)
{
	insert(findings, finding, true);
}

void finding_set_hotplug(struct findings *findings, const struct cpuset *changed, u64 missing_ns,
			 u64 harmless_ns, const char *advice)
{
	char cpus[64];

	cpuset_format(changed, cpus, sizeof(cpus));
	if (*cpus)
		finding_set(findings, FINDING_CPU_HOTPLUG,
			    missing_ns > harmless_ns ? SEVERITY_WARNING : SEVERITY_NOTE, advice,
			    "CPU %s went offline or came online; up to %llu ms of work is missing.",
			    cpus, missing_ns / MILLISECOND);
}

const struct finding *finding_of(const struct findings *findings, enum finding_code code)
{
	vec_each(&findings->list, each)
		if (!strcmp(each->code, finding_code_name(code)))
			return each;
	return NULL;
}

void finding_clear(struct findings *findings, enum finding_code code)
{
	for (const struct finding *found; (found = finding_of(findings, code)); findings->changes++)
		vec_splice_bytes(&findings->list, sizeof(*found), (u32)(found - findings->list.at),
				 1, 0);
}

void findings_copy(struct findings *to, const struct findings *from)
{
	to->list.len = 0;
	to->worst = from->worst;
	to->changes++;
	vec_each(&from->list, each)
		finding_merge(to, each);
	vec_each(&to->list, each)
		each->shown = true;
}

void findings_free(struct findings *findings)
{
	vec_free(&findings->list);
	findings->worst = SEVERITY_NOTE;
}

void finding_write(const struct finding *finding, struct out *out)
{
	char text[sizeof(*finding) + 16];

	TEXT_FORMAT(text, "%s: %s: %s", severity_name(finding->severity), finding->code,
		    finding->message);
	out_wrapped(out, text, 0, 2);
	if (*finding->advice) {
		out_text(out, "  -> ");
		out_wrapped(out, finding->advice, 5, 5);
	}
}

void findings_write_json(const struct findings *findings, struct json *json)
{
	json_text(json, "verdict", findings_verdict(findings));
	json_open(json, "findings", '[');
	vec_each(&findings->list, each) {
		json_open(json, NULL, '{');
		json_text(json, "code", each->code);
		json_text(json, "severity", severity_name(each->severity));
		json_text(json, "message", each->message);
		json_text(json, "advice", each->advice);
		json_close(json, '}');
	}
	json_close(json, ']');
}
