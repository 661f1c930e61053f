//kconfig: config FEATURE_ANDROID_ADVICE
//kconfig:	bool "Explain refusals in Android's terms"
//kconfig:	default SET_ANDROID
//kconfig:	help
//kconfig:	  Names security.perf_harden, SELinux or an app that is not debuggable
//kconfig:	  as the cause of a refused perf event, with the way round it.
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/refusal.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

/* Each Android user has a range of ids, and installed apps take part of it. */
enum { IDS_PER_USER = 100000, FIRST_APP_ID = 10000, LAST_APP_ID = 19999 };

bool android_is_app(u32 user)
{
	return user != NONE && user % IDS_PER_USER >= FIRST_APP_ID &&
	       user % IDS_PER_USER <= LAST_APP_ID;
}

bool android_is_package(const char *name)
{
	return *name &&
	       !name[strspn(name,
			    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._")];
}

/* An app's process is named PACKAGE or PACKAGE:PART. It goes into advice that people paste. */
static const char *package_of(int pid, char *name, size_t size)
{
	file_read_text(name, size, "/proc/%d/cmdline", pid);
	name[strcspn(name, ":")] = 0;
	return android_is_package(name) ? name : "PACKAGE";
}

bool android_explain(int pid, i64 paranoid, struct err *err)
{
	u32 owner = pid > 0 ? process_owner(pid) : NONE;
	char name[96], domain[64];
	i64 enforcing = 1; /* the shell may not be allowed to read this */

	if (sys_access("/system/build.prop", F_OK) < 0 && sys_access("/system/bin/sh", F_OK) < 0)
		return false;
	file_read_number(&enforcing, "/sys/fs/selinux/enforce");
	if (paranoid > 2 && sys_user()) {
		err_set(err, "Android's security.perf_harden holds perf_event_paranoid at %lld; %s",
			paranoid,
			pid < 0 ? "watching whole CPUs also needs root: adb root"
				: "in adb shell, run: setprop security.perf_harden 0");
	} else if (sys_user() && android_is_app(owner) && owner != sys_user()) {
		const char *package = package_of(pid, name, sizeof(name));

		err_set(err,
			"process %d belongs to the app %s; use --app %s, which goes through run-as",
			pid, package, package);
	} else if (owner != NONE && owner == sys_user() && android_is_app(owner)) {
		err_set(err,
			"the app %s is not debuggable; build it with "
			"android:debuggable=\"true\", or use adb root",
			package_of(pid, name, sizeof(name)));
	} else if (enforcing && paranoid < 0 && (owner == NONE || owner == sys_user()) &&
		   file_read_text(domain, sizeof(domain), "/proc/self/attr/current") > 0) {
		err_set(err, "SELinux forbids %s to %s; %s", domain,
			pid < 0 ? "watch whole CPUs" : "open this perf event",
			pid < 0 ? "name a command or -p PID, or use adb root"
				: "run from adb shell (for an app: run-as PACKAGE), or use adb "
				  "root");
	} else {
		return false;
	}
	return true;
}
