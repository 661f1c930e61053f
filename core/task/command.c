#include "core/task/command.h"

#include "core/base/file.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

/* What a command leaves behind is measured while it works, but without --duration not for ever. */
#define OFFSPRING_LIMIT_NS (10 * SECOND)
#define OFFSPRING_IDLE_NS SECOND
#define SURVEY_NS (200 * MILLISECOND)
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

static _Noreturn void run_when_released(const struct target_request *request, const int release[2],
					int failure_fd)
{
	char go;
	int rc;

	sys_signal_restore();
	sys_close(release[1]);
	rc = (int)sys_read(release[0], &go, 1);
	if (!rc) /* opbox has died */
		sys_exit(STATUS_CANNOT_RUN);
	if (rc > 0 && request->command_output_to_stderr)
		rc = sys_dup2(STDERR_FILENO, STDOUT_FILENO);
	if (rc > 0)
		rc = sys_exec(request->command);
	sys_write(failure_fd, &rc, sizeof(rc));
	sys_exit(rc == -ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void close_pipes(struct target *target)
{
	sys_close(target->release_pipe[0]);
	sys_close(target->release_pipe[1]);
	sys_close(target->failure_fd);
	target->command_held = false;
}

int command_hold(struct target *target, const struct target_request *request, struct err *err)
{
	int failure[2] = { -1, -1 };
	int rc = sys_signal_catch(SIGCHLD); /* were it ignored, the exit status would be lost */

	target->command_name = request->command[0];
	target->release_pipe[0] = target->release_pipe[1] = -1;
	if (rc >= 0 && (rc = sys_pipe(target->release_pipe, 0)) >= 0 &&
	    (rc = sys_pipe(failure, 0)) >= 0 && !(rc = sys_fork()))
		run_when_released(request, target->release_pipe, failure[1]);
	sys_close(failure[1]);
	target->failure_fd = failure[0];
	if (rc < 0) {
		close_pipes(target);
		return err_sys(err, rc, "start %s", target->command_name);
	}
	target->command_pid = rc;
	target->command_held = true;
	target->command_is_background = sys_signal_is_ignored(SIGINT);
	offspring_expect(&target->offspring, rc);
	return 0;
}

static const char *remedy(int code)
{
	if (code == -ENOENT)
		return "check its name, PATH and its interpreter";
	if (code == -ENOEXEC)
		return "it must be built for this CPU, or start with #!";
	return "check its mode";
}

int command_release(struct target *target, struct err *err)
{
	/* This process holds the reading end too, so a command that was killed gives no SIGPIPE. */
	int rc = file_write_all(target->release_pipe[1], "", 1), failure = 0;

	if (rc < 0)
		return err_sys(err, rc, "start %s", target->command_name);
	file_read_all(target->failure_fd, &failure, sizeof(failure));
	close_pipes(target);
	if (!failure)
		return 0;
	target->command_failed = true;
	command_reap(target, true);
	return err_set(err, "cannot run %.300s: %s; %s", target->command_name, strerror(-failure),
		       remedy(failure));
}

static void note_exit(struct target *target, int wait_status)
{
	target->command_ended = true;
	target->exit_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
	target->exit_status =
		target->exit_signal ? 128 + target->exit_signal : WEXITSTATUS(wait_status);
}

bool command_reap(struct target *target, bool block)
{
	while (!target->command_ended) {
		int status = 0;

		if (!sys_wait(target->command_pid, &status, block ? 0 : WNOHANG, NULL))
			break;
		if (!WIFSTOPPED(status))
			note_exit(target, status);
	}
	offspring_reap(&target->offspring);
	return target->command_ended;
}

bool command_work_is_over(struct target *target)
{
	struct offspring *offspring = &target->offspring;
	u64 now = sys_now(), rest_ns;

	if (!command_reap(target, false))
		return false;
	if (!offspring->active_ns) {
		offspring->active_ns = now;
		if (target->ends_ns == NEVER)
			target->ends_ns = now + OFFSPRING_LIMIT_NS;
	}
	offspring_survey(offspring, now);
	rest_ns = 10 * (sys_now() - now);
	target->look_ns = now + MAX(SURVEY_NS, rest_ns);
	if (now - offspring->active_ns >= OFFSPRING_IDLE_NS)
		target->idle_tail_ns = now - offspring->active_ns;
	return !*offspring->names || target->idle_tail_ns;
}

int command_wait(struct target *target, u64 until_ns)
{
	struct pollfd signals = { .fd = target->signal_fd, .events = POLLIN };
	int signal = 0;

	for (u64 now; !command_reap(target, false) && !(signal = sys_stop_take()) &&
		      (now = sys_now()) < until_ns;) {
		if (sys_poll(&signals, 1, (int)(MIN(until_ns - now, SECOND) / MILLISECOND) + 1) < 0)
			sys_sleep(10 * MILLISECOND);
		sys_signal_drain();
	}
	return signal;
}

int command_due_signal(const struct target *target)
{
	i32 pid = target->command_pid;
	struct proc_stat stat;

	if (!pid || target->command_ended)
		return 0;
	if (target->stop_was_typed && !proc_read_stat(pid, pid, &stat) &&
	    (i32)stat.field[STAT_GROUP] == target->offspring.group)
		return 0;
	/* A script's background job ignores SIGINT without having chosen to. */
	if (!target->stop_signal ||
	    (target->stop_signal == SIGINT && target->command_is_background &&
	     proc_status_number(pid, "SigIgn:", 16) >> (SIGINT - 1) & 1))
		return SIGTERM;
	return target->stop_signal;
}

void command_kill(struct target *target)
{
	if (target->command_held)
		close_pipes(target);
	sys_kill(target->command_pid, SIGKILL);
	command_reap(target, true);
}
