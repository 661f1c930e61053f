//build: FEATURE_APP
/* The scripts are fixed. What the user typed reaches them only as arguments. */

#include "applets/run_as.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/session/session.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"
#include "core/task/child.h"

#define COPY ".opbox/opbox"
#define SESSION ".opbox/session"
#define NOT_FOUND 127

/* The file of a running collector cannot be written, but it can be replaced. */
#define INSTALL                                                                                    \
	"mkdir -p .opbox && cat >" COPY ".new && chmod 700 " COPY ".new && mv " COPY ".new " COPY
#define RUN "OPBOX_SESSION_DIR=\"$PWD/" SESSION "\" exec " COPY " \"$@\""
/* A collector that still runs gives a finished copy. */
#define FETCH                                                                                      \
	"if " COPY " dump --session-dir " SESSION " -o .opbox/copy 2>/dev/null; then "             \
	"cat .opbox/copy; rm .opbox/copy; else cat " SESSION "/" SESSION_PROFILE "; fi"
#define STOP "kill \"$1\""

static int start(const char *package, const char *script, const word_list *words, const int fds[3])
{
	const char *head[] = { "run-as", package, "sh", "-c", script, "opbox" };
	word_list argv = { 0 };
	u32 count = words ? words->len : 0;
	int pid = -ENOMEM;

	if (vec_splice(&argv, 0, 0, ARRAY_LEN(head) + count + 1)) {
		memcpy(argv.at, head, sizeof(head));
		for (u32 i = 0; i < count; i++)
			argv.at[ARRAY_LEN(head) + i] = words->at[i];
		pid = child_start(argv.at, fds[0], fds[1], fds[2]);
	}
	vec_free(&argv);
	return pid;
}

static int copy_bytes(int from, int to)
{
	char block[16384];
	long got;
	int rc = 0;

	while (!rc && (got = sys_read(from, block, sizeof(block))))
		rc = got < 0 ? (int)got : file_write_all(to, block, (size_t)got);
	return rc;
}

static int explain(const char *package, int status, char *said, struct err *err)
{
	if (status == NOT_FOUND && !*said)
		return err_set(err, "--app needs root, or Android's run-as; run it from adb shell");
	if (strstr(said, "not debuggable"))
		return err_set(err,
			       "the app %s is not debuggable; build it with "
			       "android:debuggable=\"true\", or use adb root",
			       package);
	return err_set(err, "cannot run as the app %s: %s; check its name with: pm list packages",
		       package, text_trim(said));
}

/* An app may be forbidden the shell's files, so bytes go through pipes. */
int run_as_install(const char *package, struct err *err)
{
	int self = sys_open(AT_FDCWD, "/proc/self/exe", O_RDONLY, 0), rc = self;
	int input[2] = { -1, -1 }, errors[2] = { -1, -1 }, pid = -1, status;
	char said[200] = "";

	if (rc >= 0 && (rc = sys_pipe(input, 0)) >= 0 && (rc = sys_pipe(errors, 0)) >= 0)
		rc = pid = start(package, INSTALL, NULL, (int[]){ input[0], errors[1], errors[1] });
	sys_close(input[0]);
	sys_close(errors[1]);
	if (rc >= 0)
		rc = copy_bytes(self, input[1]);
	sys_close(input[1]);
	file_read_all(errors[0], said, sizeof(said) - 1);
	sys_close(errors[0]);
	sys_close(self);
	status = child_wait(pid);
	if (status > 0)
		return explain(package, status, said, err);
	return rc < 0 ? err_sys(err, rc, "copy opbox to the app %s", package) : 0;
}

/* This user may not signal the app's. */
static void pass_on_stop(const char *package, int pid)
{
	char number[16];
	const char *word = number;

	TEXT_FORMAT(number, "%d", pid);
	child_wait(start(package, STOP, &(word_list){ &word, 1, 1 }, (int[]){ -1, -1, -1 }));
}

int run_as_opbox(const char *package, const word_list *words, int output, struct err *err)
{
	struct pollfd signals = { .fd = sys_stop_catch(), .events = POLLIN };
	int rc = sys_signal_catch(SIGCHLD), status = 0;
	int pid = rc < 0 ? rc : start(package, RUN, words, (int[]){ -1, output, -1 });

	if (pid < 0)
		return err_sys(err, pid, "start run-as");
	while (!sys_wait(pid, &status, WNOHANG, NULL)) {
		sys_poll(&signals, 1, 1000);
		sys_signal_drain();
		if (sys_stop_take() && !sys_stop_was_typed())
			pass_on_stop(package, pid);
	}
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_as_fetch(const char *package, struct profile *profile, struct err *err)
{
	int stream[2] = { -1, -1 }, rc = sys_pipe(stream, 0);
	int pid = rc < 0 ? rc : start(package, FETCH, NULL, (int[]){ -1, stream[1], -1 });

	sys_close(stream[1]);
	rc = pid < 0 ? pid : sys_dup2(stream[0], STDIN_FILENO);
	sys_close(stream[0]);
	rc = rc < 0 ? err_sys(err, rc, "start run-as") : store_read_timed(profile, "-", err);
	if (rc && pid > 0)
		return err_set(err,
			       "cannot bring back the profile, which the app keeps in " SESSION
			       ": %.200s",
			       err->text);
	child_wait(pid);
	return rc;
}
