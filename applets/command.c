#include "applets/command.h"

#include "applets/applet.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"
#include "core/task/command.h"

/* timeout and a shell that hangs up send their one request twice. */
#define ECHO_NS (100 * MILLISECOND)
/* For an end that nobody attends, such as that of --duration. */
#define GRACE_NS (10 * SECOND)

static void say(const struct target *target, const char *before, const char *after)
{
	applet_say("opbox: %s %s (pid %d)%s", before, target->command_name, target->command_pid,
		   after);
}

/* Returns false if it was asked again, or the time is up. */
static bool await_clean_up(struct target *target, bool aloud)
{
	u64 now = sys_now(), limit = target->stop_signal ? NEVER : now + GRACE_NS;
	int signal;

	while (command_wait(target, now + ECHO_NS))
		if (target->stop_was_typed && sys_stop_was_typed())
			return false;
	if (aloud && !target->command_ended)
		say(target, "waiting for", " to end; Ctrl-C kills it");
	do
		signal = command_wait(target, limit);
	while (signal == SIGHUP);
	return target->command_ended;
}

static void end_command(struct target *target, bool aloud)
{
	int signal = command_due_signal(target);

	if (signal)
		sys_kill(target->command_pid, signal);
	if (signal && aloud)
		say(target,
		    signal == SIGINT   ? "sent SIGINT to"
		    : signal == SIGHUP ? "sent SIGHUP to"
				       : "sent SIGTERM to",
		    "");
	if (await_clean_up(target, aloud) || command_reap(target, false))
		return;
	command_kill(target);
	say(target, "killed", " with SIGKILL");
}

static void let_run(struct target *target)
{
	if (command_reap(target, false) || target_must_stop(target))
		return;
	say(target, "the measuring has ended early, but", " runs on");
	target->stop_signal = command_wait(target, target->ends_ns);
	target->stop_was_typed = sys_stop_was_typed();
}

int part_with_command(const char *applet, struct target *target, unsigned parting,
		      const struct err *failure)
{
	bool aloud = !(parting & PART_QUIETLY), outlived;

	if (!target->command_pid || target->command_held)
		return failure ? -1 : EXIT_DONE;
	if (failure)
		applet_say("%s: %s", applet, failure->text);
	out_flush(&standard_output);
	out_flush(&standard_error);
	if (!(parting & PART_NOW))
		let_run(target);
	outlived = !command_reap(target, false);
	if (outlived)
		end_command(target, aloud);
	offspring_survey(&target->offspring, sys_now());
	if (aloud && *target->offspring.names)
		applet_say("opbox: left running: %s", target->offspring.names);
	if (failure && !target->command_failed)
		return EXIT_FAILED;
	/* A command that opbox ended of its own accord has not failed. */
	return outlived && !target->stop_signal ? EXIT_DONE : target->exit_status;
}
