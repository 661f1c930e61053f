#include "core/collect/request.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/store/store.h"
#include "core/sys/process.h"

#define LEAST_MEMORY (256 << 10)
#define LEAST_SIZE (16 << 10)
#define LEAST_TIMELINE 1024
#define LEAST_STACK 512
#define MOST_STACK (64 << 10)
#define HIGHEST_PRIORITY 99

static int read_unwind(const struct recording *request, enum unwind_mode *unwind, struct err *err)
{
	const char *name = request->unwind;

	if (!name)
		*unwind = request->stacks || request->off_cpu ? UNWIND_AUTO : UNWIND_NONE;
	else if (names_equal(name, "auto"))
		*unwind = UNWIND_AUTO;
	else if (names_equal(name, "fp"))
		*unwind = UNWIND_FP;
	else if (names_equal(name, "table") || names_equal(name, "dwarf"))
		*unwind = UNWIND_TABLE;
	else
		return err_usage(err, "--unwind cannot be '%s'; use auto, fp or table", name);
	return 0;
}

int request_read(const struct recording *request, struct plan *plan, enum unwind_mode *unwind,
		 struct err *err)
{
	*plan = (struct plan){ .fixed_period = request->fixed_period, .strict = request->strict };
	plan->chooses_rate = CAN_CHOOSE_RATE && !request->rate_hz && !request->period &&
			     !request->interval && !request->fixed_period;
	if (request->off_cpu && !ENABLED(WAITS))
		return err_lacks(err, "--off-cpu", "WAITS");
	if (!!request->rate_hz + !!request->period + !!request->interval > 1)
		return err_usage(err, "-F, -c and --interval each set the rate; give only one");
	if (request->rate_hz > MAX_RATE_HZ)
		return err_usage(err, "-F %llu is too high; give at most %d", request->rate_hz,
				 MAX_RATE_HZ);
	if (request->priority > HIGHEST_PRIORITY)
		return err_usage(err, "-r %llu is no priority; give 1 to 99", request->priority);
	if (request->max_memory && request->max_memory < LEAST_MEMORY)
		return err_usage(err, "--max-memory is too small; give at least 256K");
	if (request->max_size && request->max_size < LEAST_SIZE)
		return err_usage(err, "--max-size is too small; give at least 16K");
	if (request->stack_bytes &&
	    (request->stack_bytes < LEAST_STACK || request->stack_bytes > MOST_STACK))
		return err_usage(err, "--stack-size is out of range; give 512 to 64K");
	/* The kernel wants a multiple of 8 that leaves room for the rest of a 64 KiB record. */
	plan->stack_bytes = (u32)MIN(request->stack_bytes, MOST_STACK - 2048) & ~7U;
	if (request->interval && !ENABLED(FEATURE_INTERVAL))
		return err_lacks(err, "--interval", "FEATURE_INTERVAL");
	if (ENABLED(FEATURE_INTERVAL) && request->interval &&
	    request_read_interval(request->interval, plan, err))
		return -1;
	return read_unwind(request, unwind, err);
}

int request_read_timeline(const char *text, u64 *bytes, struct err *err)
{
	*bytes = ENABLED(TIMELINE) ? DEFAULT_TIMELINE_BYTES : 0;
	if (!ENABLED(TIMELINE))
		return text && strcmp(text, "0") != 0 ? err_lacks(err, "--timeline", "TIMELINE")
						      : 0;
	if (text && (!parse_size(text, bytes) || (*bytes && *bytes < LEAST_TIMELINE)))
		return err_usage(
			err, "--timeline cannot be '%s'; give a size from 1K up, such as 4M, or 0",
			text);
	return 0;
}

static void add_setting(struct profile_run *run, const char *flag, const char *value)
{
	if (value)
		TEXT_APPEND(run->settings, "%s%s%s%s", *run->settings ? " " : "", flag,
			    *flag && *value ? " " : "", value);
}

static void add_list(struct profile_run *run, const char *flag, const word_list *list)
{
	vec_each(list, word)
		add_setting(run, flag, *word);
}

static void add_number(struct profile_run *run, const char *flag, u64 number)
{
	char text[24];

	TEXT_FORMAT(text, "%llu", number);
	add_setting(run, flag, number ? text : NULL);
}

static void describe_settings(const struct recording *request, struct profile_run *run)
{
	const struct target_request *target = &request->target;

	add_setting(run, "-a", target->system ? "" : NULL);
	add_list(run, "-p", &target->processes);
	if (ENABLED(FEATURE_FOLLOW))
		add_setting(run, "--follow", target->follow_names ? "" : NULL);
	add_list(run, "-t", &target->threads);
	add_setting(run, "-C", target->cpus);
	add_list(run, "-e", &request->events);
	add_number(run, "-F", request->rate_hz);
	add_number(run, "-c", request->period);
	add_setting(run, "--fixed-period", request->fixed_period ? "" : NULL);
	if (ENABLED(FEATURE_INTERVAL))
		add_setting(run, "--interval", request->interval);
	add_setting(run, "-g", request->stacks ? "" : NULL);
	if (ENABLED(WAITS))
		add_setting(run, "--off-cpu", request->off_cpu ? "" : NULL);
	add_setting(run, "--unwind", request->unwind);
	add_number(run, "--stack-size", request->stack_bytes);
	add_setting(run, "--source", request->source);
	add_setting(run, "--strict", request->strict ? "" : NULL);
	for (char **word = target->command; word && *word; word++)
		add_setting(run, word == target->command ? "--" : "", *word);
}

void request_describe(const struct recording *request, const struct machine *machine,
		      struct profile_run *run)
{
	struct utsname system = { 0 };

	sys_uname(&system);
	/* Under a 32-bit personality, as in some Android shells, uname denies the 64-bit kernel. */
	TEXT_COPY(run->isa, ENABLED(TARGET_AARCH64)  ? "aarch64"
			    : ENABLED(TARGET_X86_64) ? "x86_64"
						     : system.machine);
	TEXT_COPY(run->kernel, system.release);
	TEXT_COPY(run->host, system.nodename);
	TEXT_COPY(run->cpu, machine->cpu);
	run->cpu_mhz = machine->mhz;
	file_read_text(run->boot_id, sizeof(run->boot_id), "/proc/sys/kernel/random/boot_id");
	describe_settings(request, run);
}
