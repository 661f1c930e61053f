/* The commands' end of control.h. */

#include "core/base/random.h"
#include "core/base/text.h"
#include "core/session/claim.h"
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
		return err_set(
			err,
			"the collector is in another pid namespace; run this command in that one");
	rc = sys_kill(pid, signal);
	return rc && rc != -ESRCH ? err_sys(err, rc, "signal the collector") : 0;
}

/* Returns 1 for all of the bytes, 0 for fewer, or -errno. */
static int read_part(int fd, void *to, size_t bytes, size_t offset)
{
	long got = sys_pread(fd, to, bytes, offset);

	return got < 0 ? (int)got : (size_t)got == bytes;
}

/* Returns 1 when the collector's reply to `serial` is there, and then in `state`; 0; or -errno. */
static int take_reply(int fd, u32 serial, struct session_state *state)
{
	struct mailbox box;
	int rc = read_part(fd, &box, sizeof(box.stamp), 0); /* first, as it is written last */
	u32 count;

	if (rc <= 0)
		return rc;
	state->superseded = box.stamp.pid != state->pid;
	if (state->superseded || box.stamp.protocol != MAILBOX_PROTOCOL ||
	    box.stamp.answered != serial)
		return 0;
	rc = read_part(fd, &box, sizeof(box), 0);
	if (rc <= 0)
		return rc;
	count = MIN(box.reply.finding_count, 2 * MAX_FINDINGS);
	if (!vec_reserve(&state->findings.list, count))
		return -ENOMEM;
	rc = read_part(fd, state->findings.list.at, count * sizeof(struct finding), sizeof(box));
	if (rc <= 0)
		return rc;
	state->findings.list.len = count;
	vec_each(&state->findings.list, each)
		each->shown = false;
	state->reply = box.reply;
	state->answered = state->has_profile = true;
	return 1;
}

static int unreachable(int code, struct err *err)
{
	return err_sys(err, code, "reach the collector");
}

static int outcome(const struct session_state *state, struct err *err)
{
	return *state->reply.error ? err_set(err, "%s", state->reply.error) : 0;
}

/* The lock on the file gives each asker its turn. A collector that is starting has no stamp yet. */
static int post(int fd, int pid, const struct control_request *request, struct err *err)
{
	struct mailbox_stamp stamp;
	int rc = lock_take(fd, 0);

	if (!rc)
		rc = read_part(fd, &stamp, sizeof(stamp), 0);
	if (rc < 0 && rc != -EAGAIN && rc != -EACCES)
		return unreachable(rc, err);
	if (rc <= 0 || (stamp.pid != pid && pid != UNSEEN_PID))
		return 0;
	if (stamp.protocol != MAILBOX_PROTOCOL)
		return err_set(err, "another version of opbox started the collector; use that one, "
				    "or end it with 'opbox stop'");
	rc = mailbox_write(fd, offsetof(struct mailbox, request), request, sizeof(*request));
	return rc ? unreachable(rc, err) : 1;
}

/* Whoever holds another program's lock must get no signal from us. */
static int open_mailbox(const struct session *session, struct err *err)
{
	if (session_claim(session, err))
		return -1;
	return session_file(session, MAILBOX_NAME, O_RDWR | O_CREAT, err);
}

int session_ask(const struct session *session, enum control_command command, const char *text,
		struct session_state *state, struct err *err)
{
	struct wait wait = { sys_now(),
			     command == CONTROL_STATUS ? STATUS_PATIENCE : WRITE_PATIENCE };
	struct control_request request = { .command = command, .time_ns = wait.since };
	struct random random;
	u64 signalled = 0;
	int fd = -1, asked = 0, rc = 0;

	random_seed(&random);
	request.serial = (u32)random_between(&random, 1, LAST_WORD - 1);
	TEXT_COPY(request.text, text);
	while (rc >= 0) {
		rc = asked ? take_reply(fd, request.serial, state) : 0;
		if (rc < 0)
			unreachable(rc, err);
		if (rc)
			break;
		rc = session_collector(session, err);
		state->pid = MAX(rc, 0);
		if (rc <= 0)
			break;

		if (fd < 0)
			rc = fd = open_mailbox(session, err);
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
	state->holding = state->pid && session_is_holding(session);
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

	if (rc && state->pid && !state->answered && session_claim(session, err))
		return -1;
	if (state->answered || (rc && !state->pid))
		return rc;
	rc = session_file(session, profile, O_RDONLY, err);
	sys_close(rc);
	if (rc < 0)
		return err->code == -ENOENT ? 0 : -1;
	rc = store_read_summary(&summary, session->dir, profile, err);
	if (!rc && !state->pid) { /* its error tells why the collector ended */
		state->pid = summary.run.collector_pid;
		take_last_word(session, state);
		state->pid = 0;
	}
	if (!rc && !state->answered) { /* a last word is true also if the file could not be ended */
		mailbox_describe(&state->reply, &summary);
		findings_free(&state->findings);
		state->findings = summary.findings;
		summary.findings = (struct findings){ 0 };
		state->has_profile = true;
	}
	profile_free(&summary);
	return rc;
}

/* Has a holding collector try once more. It ends if that works. */
static int ask_to_write(const struct session *session, struct session_state *state, struct err *err)
{
	i32 pid = state->pid;
	int rc = session_ask(session, CONTROL_DUMP, "", state, err);

	state->pid = pid;
	return rc;
}

int session_stop(const struct session *session, bool discard, struct session_state *state,
		 struct err *err)
{
	struct wait wait = { sys_now(), WRITE_PATIENCE };
	int pid = session_collector(session, err);

	if (pid <= 0)
		return pid;
	state->pid = pid;
	if (session_claim(session, err) || signal_collector(pid, SIGTERM, err) ||
	    signal_collector(pid, SIGCONT, err))
		return -1;
	while ((pid = session_collector(session, err)) == state->pid) {
		if (session_is_holding(session) &&
		    (discard ? signal_collector(pid, DISCARD_SIGNAL, err)
			     : ask_to_write(session, state, err)))
			return -1;
		if (!wait_more(&wait))
			return mute(pid, err);
	}
	if (pid < 0)
		return -1;
	take_last_word(session, state);
	return outcome(state, err);
}
