/* Why the kernel refused a perf event, and what to change. */

#include "core/event/refusal.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/event.h"
#include "core/sys/process.h"

u32 process_owner(int pid)
{
	char status[1024];
	const char *at;
	u64 user;

	file_read_text(status, sizeof(status), "/proc/%d/status", pid);
	at = strcasestr(status, "\nUid:");
	if (!at)
		return NONE;
	at += strlen("\nUid:");
	return scan_u64(&at, 10, &user) ? (u32)user : NONE;
}

static void explain_denial(const struct machine *machine, int pid, struct err *err)
{
	const char *what = "perf events";
	i64 paranoid = -1;
	int needed = 2;

	file_read_number(&paranoid, "/proc/sys/kernel/perf_event_paranoid");
	if (ENABLED(FEATURE_ANDROID_ADVICE) && android_explain(pid, paranoid, err))
		return;
	if (pid < 0) {
		what = "watching whole CPUs";
		needed = 0;
	} else if (!machine->perf.refusal && pid > 0 && process_owner(pid) != sys_user() &&
		   sys_user()) {
		err_set(err, "process %d belongs to another user; run as root", pid);
		return;
	} else if (!machine->perf.refusal && !machine->perf.kernel_mode && !pid) {
		what = "watching the kernel";
		needed = 1;
	}
	if (paranoid > needed)
		err_set(err,
			"kernel.perf_event_paranoid is %lld, which forbids %s; as root, run: "
			"sysctl -w kernel.perf_event_paranoid=%d",
			paranoid, what, needed);
	else if (!machine->perf.refusal && pid > 0)
		err_set(err, "no ptrace access to process %d; run as root", pid);
	else
		err_set(err, "seccomp or a security module forbids %s; allow perf_event_open",
			what);
}

int machine_explain(const struct machine *machine, int code, int pid, struct err *err)
{
	if (code == -EACCES || code == -EPERM)
		explain_denial(machine, pid, err);
	else if (code == -ENOSYS)
		err_set(err, "this kernel has no perf_event; it takes CONFIG_PERF_EVENTS, on ARM "
			     "since Linux 2.6.34");
	else if (code == -ESRCH)
		err_set(err, "process %d has ended; choose one that runs", pid);
	else
		err_sys(err, code, "open a perf event");
	err->code = code;
	return -1;
}
