/* The commands' end of control.h. */

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/session/mailbox.h"
#include "core/store/guard.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"

#define STATUS_PATIENCE (3 * SECOND)
#define WRITE_PATIENCE (60 * SECOND) /* flash can be that slow */
#define SIGNAL_GAP (500 * MILLISECOND)

struct wait {
	u64 since, patience;
};

/* Sleeps longer as the wait grows. False once it is over. */
static bool wait_more(const struct wait *wait)
{
	u64 waited = sys_now() - wait->since;

	sys_sleep(CLAMP(waited / 8, MILLISECOND, 50 * MILLISECOND));
	return waited < wait->patience;
}

static int mute(int pid, struct err *err)
{
	return err_set(err, "the collector does not answer; see why with 'ps %d'", pid);
}

static int signal_collector(int pid, int signal, struct err *err)
{
	int rc;

	if (pid == UNSEEN_PID)
		return err_set(err, "the collector is in another pid namespace; run this there");
	rc = sys_kill(pid, signal);
	return rc && rc != -ESRCH ? err_sys(err, rc, "signal the collector") : 0;
}

/* Whether the file holds the collector's reply to `serial`, which then is in `state`. */
static bool take_reply(int fd, u32 serial, struct session_state *state)
{
	struct mailbox box;
	size_t bytes;

	/* The stamp is read on its own first, as it is written last. */
	if (sys_pread(fd, &box, sizeof(box.stamp), 0) != sizeof(box.stamp) ||
	    box.stamp.protocol != MAILBOX_PROTOCOL || box.stamp.pid != state->pid ||
	    box.stamp.answered != serial || sys_pread(fd, &box, sizeof(box), 0) != sizeof(box) ||
	    box.reply.finding_count > 2 * MAX_FINDINGS)
		return false;
	bytes = box.reply.finding_count * sizeof(struct finding);
	if (!vec_reserve(&state->findings.list, box.reply.finding_count) ||
	    sys_pread(fd, state->findings.list.at, bytes, sizeof(box)) != (long)bytes)
		return false;
	state->findings.list.len = box.reply.finding_count;
	vec_each(&state->findings.list, each)
		each->shown = false;
	state->reply = box.reply;
	state->answered = state->has_profile = true;
	return true;
}

static int outcome(const struct session_state *state, struct err *err)
{
	return *state->reply.error ? err_set(err, "%s", state->reply.error) : 0;
}

/* The lock on the file gives each asker its turn. A collector that is starting has no stamp yet. */
static int post(int fd, int pid, const struct control_request *request, struct err *err)
{
	struct mailbox_stamp stamp;
	int rc;

	if (lock_take(fd, 0) || sys_pread(fd, &stamp, sizeof(stamp), 0) != sizeof(stamp) ||
	    (stamp.pid != pid && pid != UNSEEN_PID))
		return 0;
	if (stamp.protocol != MAILBOX_PROTOCOL)
		return err_set(err, "the collector is another opbox's; use that one");
	rc = mailbox_write(fd, offsetof(struct mailbox, request), request, sizeof(*request));
	return rc ? err_sys(err, rc, "write to the collector") : 1;
}

int session_ask(const struct session *session, enum control_command command, const char *text,
		struct session_state *state, struct err *err)
{
	struct wait wait = { sys_now(),
			     command == CONTROL_STATUS ? STATUS_PATIENCE : WRITE_PATIENCE };
	struct control_request request = { .command = command };
	struct random random;
	u64 signalled = 0;
	int fd = -1, asked = 0, rc = 0;

	random_seed(&random);
	request.serial = (u32)random_between(&random, 1, LAST_WORD - 1);
	TEXT_COPY(request.text, text);
	while (rc >= 0 && !(asked && take_reply(fd, request.serial, state))) {
		rc = session_collector(session, err);
		state->pid = MAX(rc, 0);
		if (rc <= 0)
			break;

		if (fd < 0)
			rc = fd = session_file(session, MAILBOX_NAME, O_RDWR | O_CREAT, err);
		if (fd >= 0 && asked != state->pid) {
			rc = post(fd, state->pid, &request, err);
			asked = rc > 0 ? state->pid : 0;
		}
		if (asked && sys_now() - signalled > SIGNAL_GAP) {
			signalled = sys_now();
			rc = signal_collector(asked, CONTROL_SIGNAL, err);
		}
		if (rc >= 0 && !wait_more(&wait))
			rc = mute(state->pid, err);
	}
	sys_close(fd);
	return rc < 0 ? -1 : outcome(state, err);
}

static void take_last_word(const struct session *session, struct session_state *state)
{
	struct err ignored;
	int fd = session_file(session, MAILBOX_NAME, O_RDONLY, &ignored);

	if (fd >= 0)
		take_reply(fd, LAST_WORD, state);
	sys_close(fd);
}

int session_status(const struct session *session, const char *profile, struct session_state *state,
		   struct err *err)
{
	struct profile summary = { 0 };
	int rc = session_ask(session, CONTROL_STATUS, "", state, err);

	if (state->answered || (rc && !state->pid))
		return rc;
	rc = session_file(session, profile, O_RDONLY, err);
	sys_close(rc);
	if (rc < 0)
		return err->code == -ENOENT ? 0 : -1;
	rc = store_read_summary(&summary, session->dir, profile, err);
	if (ENABLED(FEATURE_SESSION_HINTS) && !rc &&
	    !state->pid) { /* its error tells why the collector ended */
		state->pid = summary.run.collector_pid;
		take_last_word(session, state);
		state->pid = 0;
	}
	if (!rc) {
		mailbox_describe(&state->reply, &summary);
		findings_free(&state->findings);
		state->findings = summary.findings;
		summary.findings = (struct findings){ 0 };
		state->has_profile = true;
	}
	profile_free(&summary);
	return rc;
}

int session_stop(const struct session *session, struct session_state *state, struct err *err)
{
	struct wait wait = { sys_now(), WRITE_PATIENCE };
	int pid = session_collector(session, err);

	if (pid <= 0)
		return pid;
	state->pid = pid;
	if (signal_collector(pid, SIGTERM, err) || signal_collector(pid, SIGCONT, err))
		return -1;
	while ((pid = session_collector(session, err)) == state->pid)
		if (!wait_more(&wait))
			return mute(pid, err);
	if (pid < 0)
		return -1;
	take_last_word(session, state);
	return outcome(state, err);
}
