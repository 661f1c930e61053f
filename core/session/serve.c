/* The collector's end of control.h. */

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/session/mailbox.h"
#include "core/sys/process.h"
#include "core/sys/signal.h"

int mailbox_write(int fd, size_t offset, const void *bytes, size_t count)
{
	int rc = sys_seek(fd, offset);

	return rc ? rc : file_write_all(fd, bytes, count);
}

void mailbox_describe(struct control_reply *reply, const struct profile *profile)
{
	reply->run = profile->run;
	reply->samples = profile->samples;
	reply->finding_count = profile->findings.list.len;
	*reply->events = 0;
	vec_each(&profile->events, event)
		if (!(event->flags & EVENT_IS_TIMING))
			TEXT_APPEND(reply->events, "%s%s", *reply->events ? "," : "", event->name);
}

static int write_stamp(int fd, u32 answered)
{
	struct mailbox_stamp stamp = { MAILBOX_PROTOCOL, sys_pid(), answered, 0 };

	return mailbox_write(fd, 0, &stamp, sizeof(stamp));
}

int control_listen(struct session *session, struct err *err)
{
	u8 zeros[sizeof(struct mailbox) + USUAL_FINDINGS * sizeof(struct finding)] = { 0 };
	int rc;

	session->control = session_file(session, MAILBOX_NAME, O_RDWR | O_CREAT, err);
	if (session->control < 0)
		return -1;
	rc = file_write_all(session->control, zeros, sizeof(zeros));
	if (!rc)
		rc = write_stamp(session->control, 0);
	return rc ? err_sys(err, rc, "write to %s", session->path) : 0;
}

enum control_command control_take(struct session *session, struct control_request *request)
{
	struct mailbox box;

	if (session->lock < 0 || !sys_signal_take(CONTROL_SIGNAL) ||
	    sys_pread(session->control, &box, sizeof(box), 0) != sizeof(box) ||
	    box.request.serial == box.stamp.answered)
		return CONTROL_NONE;
	*request = box.request;
	request->text[sizeof(request->text) - 1] = 0;
	return (enum control_command)request->command;
}

void control_answer(struct session *session, const struct control_request *request,
		    const struct collector *collector, const struct err *failure)
{
	const struct findings *findings = &collector->segment.profile.findings;
	struct control_reply reply = { 0 };
	int fd = session->control;

	if (session->lock < 0)
		return;
	mailbox_describe(&reply, &collector->segment.profile);
	reply.sampling = collector->sampling;
	reply.waiting = collector_is_waiting(collector);
	if (collector->segment.write_error)
		reply.unwritten =
			reply.samples - MIN(reply.samples, collector->segment.saved.samples);
	TEXT_COPY(reply.error, failure ? failure->text : "");
	if (!mailbox_write(fd, offsetof(struct mailbox, reply), &reply, sizeof(reply)) &&
	    !file_write_all(fd, findings->list.at, findings->list.len * sizeof(struct finding)))
		write_stamp(fd, request ? request->serial : LAST_WORD);
}

bool control_obey(struct session *session, const struct control_request *request,
		  struct collector *collector)
{
	struct err err;
	int rc = 0;

	if (request->command == CONTROL_DUMP)
		rc = collector_dump(collector, NULL, &err);
	else if (request->command == CONTROL_SAVE)
		rc = collector_dump(collector, request->text, &err);
	else if (request->command == CONTROL_MARK)
		rc = ENABLED(APPLET_MARK)
			     ? collector_mark(collector, request->time_ns, request->text, &err)
			     : err_set(&err, "the collector's build has no marks; build it with "
					     "CONFIG_APPLET_MARK=y");
	else if (ENABLED(APPLET_OPCONTROL) && request->command != CONTROL_STATUS &&
		 collector->finished)
		rc = err_set(&err,
			     "the daemon holds samples that its disk has no room for; make room");
	else if (request->command != CONTROL_STATUS)
		rc = err_set(
			&err,
			"opcontrol did not start this collector; end it first, with 'opbox stop'");
	else if (collector->sampling)
		watchdog_explain(collector->watchdog);
	control_answer(session, request, collector, rc ? &err : NULL);
	return !rc;
}

void session_serve(struct session *session, struct collector *collector)
{
	struct control_request request;

	if (control_take(session, &request))
		control_obey(session, &request, collector);
}

static void rescue(struct segment *segment, struct err *err)
{
	struct err ignored; /* the first failure is the one to tell */

	if (!segment_rescue(segment, &ignored))
		err_set(err, "%.*s; the profile is saved as %s", (int)strcspn(err->text, ";"),
			err->text, segment->rescued_as);
	segment_close(segment, SEGMENT_ABANDON, NULL, &ignored);
}

int session_finish(struct session *session, struct collector *collector, int rc, struct err *err)
{
	if (collector_finish(collector, err)) {
		if (collector_lacks_room(collector))
			rescue(&collector->segment, err);
		rc = -1;
	}
	control_answer(session, NULL, collector, rc ? err : NULL);
	collector_leave_file(collector);
	session_close(session);
	return rc;
}
