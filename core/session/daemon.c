#include "core/session/daemon.h"

#include "core/base/file.h"
#include "core/store/guard.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

/* Long enough for `rm -r` to finish, which a new file in the directory would make fail. */
#define REMOVAL_NS (300 * MILLISECOND)
#define CAN_RENEW (ENABLED(FEATURE_ROTATE) || ENABLED(APPLET_OPCONTROL)) /* and has hooks */
#define RETRY_MS 1000

/* Once the lock file is gone nobody can reach this collector, and another may start. */
static bool is_orphaned(const struct daemon *daemon)
{
	struct stat st;

	return (!sys_fstat(daemon->session->lock, &st) && !st.st_nlink) ||
	       (!CAN_RENEW && store_was_removed(daemon->collector.segment.store));
}

int daemon_renew(struct daemon *daemon, const char *keep_as, struct err *err)
{
	struct store_place place = daemon->place;

	place.keep_as = keep_as;
	place.append = false;
	daemon->removed_ns = 0;
	if (session_prepare(daemon->session, place.name, err))
		return -1;
	return collector_rotate(&daemon->collector, &place, keep_as != NULL, err);
}

/* To remove the profile is to ask for a fresh one. */
static void replace_removed(struct daemon *daemon, bool at_once)
{
	struct err ignored; /* it is tried again, and a dump would tell */

	if (!store_was_removed(daemon->collector.segment.store))
		return;
	if (!daemon->removed_ns)
		daemon->removed_ns = sys_now();
	if (at_once || sys_now() >= daemon->removed_ns + REMOVAL_NS)
		daemon_renew(daemon, NULL, &ignored);
}

static void serve(struct daemon *daemon)
{
	struct control_request request;
	enum control_command command = control_take(daemon->session, &request);
	struct err err;

	replace_removed(daemon, command != CONTROL_NONE);
	if (command >= CONTROL_PAUSE && daemon->plan->obey)
		control_answer(daemon->session, &request, &daemon->collector,
			       daemon->plan->obey(daemon, &request, &err) ? &err : NULL);
	else if (command)
		control_obey(daemon->session, &request, &daemon->collector);
}

static u64 tend(struct daemon *daemon)
{
	return CAN_RENEW && daemon->plan->tend ? daemon->plan->tend(daemon) : ~0ULL;
}

/*
 * The disk is full, so the samples stay in memory until it has room, until they have been saved
 * elsewhere and a stop comes, or until they are given up.
 */
static int hold_until_written(struct daemon *daemon, struct err *err)
{
	struct collector *collector = &daemon->collector;
	struct pollfd signals = { .fd = sys_signal_catch(DISCARD_SIGNAL), .events = POLLIN };
	struct control_request request;
	bool saved_elsewhere = false, stops;
	u64 tried_ns = sys_now();
	struct err ignored;
	int rc = -1;

	while (rc && collector_lacks_room(collector)) {
		enum control_command command;

		lock_take(daemon->session->lock, HOLDING_LOCK_BYTE);
		if (sys_poll(&signals, 1, RETRY_MS) < 0)
			sys_sleep(RETRY_MS * MILLISECOND);
		sys_signal_drain();
		/* A stop sends its signal and then its request, so they are taken in reverse. */
		command = control_take(daemon->session, &request);
		stops = sys_stop_take();
		if ((stops && saved_elsewhere) || sys_signal_take(DISCARD_SIGNAL) ||
		    is_orphaned(daemon)) {
			segment_close(&collector->segment, SEGMENT_ABANDON, NULL, &ignored);
			return 0;
		}
		if (command && control_obey(daemon->session, &request, collector))
			saved_elsewhere |= command == CONTROL_SAVE;
		/* A failed try removes its draft, and the news of that ends the next wait at once. */
		if (command || stops || sys_now() - tried_ns >= RETRY_MS * MILLISECOND / 2) {
			rc = collector_finish(collector, err);
			tried_ns = sys_now();
		}
	}
	return rc;
}

static int finish(struct daemon *daemon, struct err *err)
{
	return collector_finish(&daemon->collector, err) ? hold_until_written(daemon, err) : 0;
}

static void run(struct daemon *daemon, u64 due_ns)
{
	struct collector *collector = &daemon->collector;
	struct err err, later;
	int rc = 0;

	while (!collector->ended && !rc) {
		rc = collector_run(collector, due_ns, &err);
		if (is_orphaned(daemon)) {
			collector_pause(collector);
			sys_sleep(REMOVAL_NS);
			if (store_was_removed(collector->segment.store))
				return;
			collector->segment.profile.run.ended_by = END_SIGNAL;
			break;
		}
		if (CAN_RENEW)
			serve(daemon);
		else
			session_serve(daemon->session, collector);
		due_ns = tend(daemon);
	}
	rc |= finish(daemon, rc ? &later : &err);
	control_answer(daemon->session, NULL, collector, rc ? &err : NULL);
}

static int begin(struct daemon *daemon, struct session *session, const struct daemon_plan *plan,
		 struct err *err)
{
	daemon->plan = plan;
	daemon->session = session;
	daemon->place = plan->place;

	if (session_lock(session, err) ||
	    (CAN_RENEW && session_prepare(session, plan->place.name, err)) ||
	    collector_open(&daemon->collector, plan->recording, err) ||
	    (CAN_RENEW && plan->prepare && plan->prepare(daemon, err)))
		return -1;
	/* Not sooner: Ctrl-C must still end a wait for a process. */
	sys_setsid();
	sys_signal_ignore(SIGHUP);
	sys_chdir("/");
	/* With dnotify a removal frees the PMU at once, and without it within a second. */
	if (CAN_RENEW && sys_signal_catch(SIGIO) >= 0)
		sys_fcntl(session->dir, F_NOTIFY, DN_DELETE | DN_MULTISHOT);
	return collector_start(&daemon->collector, &daemon->place, err);
}

static _Noreturn void live(struct session *session, const struct daemon_plan *plan, int report)
{
	struct daemon *daemon = sys_alloc(sizeof(*daemon));
	struct err err;
	int rc;

	file_drop_descriptors(session->dir, report);
	rc = daemon ? begin(daemon, session, plan, &err) : err_memory(&err);
	if (!rc) {
		u64 due_ns = tend(daemon);

		file_write_all(report, "", 1);
		sys_close(report);
		run(daemon, due_ns);
	}
	if (daemon)
		collector_close(&daemon->collector);
	sys_free(daemon);
	session_close(session);
	if (rc)
		file_write_all(report, &err, sizeof(err));
	sys_exit(rc ? 1 : 0);
}

int daemon_launch(struct session *session, const struct daemon_plan *plan, struct err *err)
{
	int report[2], pid = sys_pipe(report, 0), status;
	long got;

	if (pid < 0)
		return err_sys(err, pid, "make a pipe");
	pid = sys_fork();
	if (!pid)
		live(session, plan, report[1]);
	sys_close(report[1]);
	got = pid < 0 ? pid : file_read_all(report[0], err, sizeof(*err));
	sys_close(report[0]);
	if (got == 1)
		return 0;
	if (pid > 0 && got <= 0)
		sys_kill(pid, SIGKILL); /* if it lives, we could not hear it */
	if (pid > 0)
		sys_wait(pid, &status, 0, NULL);
	if (got < 0)
		return err_sys(err, (int)got, "start the collector");
	return got ? -1 : err_set(err, "the collector was ended as it started; try again");
}
