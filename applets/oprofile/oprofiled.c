//build: APPLET_OPCONTROL
/* opcontrol's daemon, which is opbox's background collector with a few more commands. */

#include "applets/oprofile/opcontrol.h"
#include "core/base/text.h"
#include "core/session/daemon.h"
#include "core/session/text_file.h"
#include "core/store/guard.h"
#include "core/sys/name.h"

#define DAEMON_NAME "oprofiled" /* as long as "opcontrol" */
#define LOG_NAME "samples/oprofiled.log"

struct launch {
	struct opcontrol *opcontrol;
	bool pause_at_first;
};

int oprofiled_open(struct opcontrol *opcontrol, bool create, struct err *err)
{
	const char *path = opcontrol->rc.session_dir;

	if (!*path)
		path = opcontrol->android ? OPROFILE_ANDROID_DIR : OPROFILE_DIR;
	session_close(&opcontrol->session);
	if (!session_open(&opcontrol->session, path, create, err))
		return 0;
	return create || err->code != -ENOENT ? -1 : 0;
}

static void forget_state(struct session_state *state)
{
	findings_free(&state->findings);
	*state = (struct session_state){ 0 };
}

int oprofiled_ask(struct opcontrol *opcontrol, enum control_command command, const char *text,
		  struct err *err)
{
	struct session_state *state = &opcontrol->state;

	if (command == CONTROL_NONE) {
		state->pid = opcontrol->session.dir < 0
				     ? 0
				     : session_collector(&opcontrol->session, err);
		return MIN(state->pid, 0);
	}
	forget_state(state);
	if (opcontrol->session.dir < 0)
		return 0;
	return session_ask(&opcontrol->session, command, text, state, err);
}

int oprofiled_end(struct opcontrol *opcontrol, struct err *err)
{
	forget_state(&opcontrol->state);
	if (opcontrol->session.dir < 0)
		return 0;
	if (!session_stop(&opcontrol->session, false, &opcontrol->state, err))
		return 0;
	if (!opcontrol->state.holding)
		return -1;
	return err_set(err,
		       "%.200s. The daemon holds its samples until then; 'opbox stop --discard "
		       "--session-dir %s' gives them up",
		       err->text, opcontrol->session.path);
}

static int prepare(struct daemon *daemon, struct err *err)
{
	const struct launch *launch = daemon->plan->user;
	const struct opcontrol *opcontrol = launch->opcontrol;
	const struct daemonrc *rc = &opcontrol->rc;
	bool no_vmlinux = *rc->vmlinux ? !strcmp(rc->vmlinux, "none") : opcontrol->android;
	struct op_view view = {
		.separation = (rc->by_lib ? OP_BY_LIB : 0U) | (rc->by_kernel ? OP_BY_KERNEL : 0U) |
			      (rc->by_thread ? OP_BY_THREAD : 0U) | (rc->by_cpu ? OP_BY_CPU : 0U),
		.depth = rc->depth,
		.no_vmlinux = no_vmlinux,
		.timer = rc->timer,
		.images = rc->images,
		.vmlinux = no_vmlinux ? NULL : rc->vmlinux,
	};

	if (op_note_view(&daemon->collector.segment.profile.run, &view, err))
		return -1;
	/* Scripts look for it by name. */
	sys_set_name(DAEMON_NAME);
	if (text_ends_with(opcontrol->own_name, "opcontrol"))
		memcpy(strchr(opcontrol->own_name, 0) - strlen(DAEMON_NAME), DAEMON_NAME,
		       sizeof(DAEMON_NAME));
	return 0;
}

/* A daemon that is to wait still opens its events once, so that a refusal comes at once. */
static u64 tend(struct daemon *daemon)
{
	struct launch *launch = daemon->plan->user;

	if (launch->pause_at_first)
		collector_pause(&daemon->collector);
	launch->pause_at_first = false;
	return ~0ULL;
}

static int obey(struct daemon *daemon, const struct control_request *request, struct err *err)
{
	switch (request->command) {
	case CONTROL_PAUSE:
		collector_pause(&daemon->collector);
		return collector_dump(&daemon->collector, NULL, err);
	case CONTROL_RESUME:
		return collector_resume(&daemon->collector, err);
	default:
		return daemon_renew(daemon, *request->text ? request->text : NULL, err);
	}
}

int oprofiled_launch(struct opcontrol *opcontrol, bool sampling, struct err *err)
{
	const char *words[OP_MAX_EVENTS] = { "cpu-clock" };
	struct launch launch = { opcontrol, !sampling };
	struct recording recording = { .target.system = true,
				       .events = { words, 1, 1 },
				       .stacks = opcontrol->rc.depth != 0 };
	struct daemon_plan plan = { .recording = &recording,
				    .place = { .name = OPROFILE_PROFILE, .append = true },
				    .user = &launch,
				    .prepare = prepare,
				    .tend = tend,
				    .obey = obey };

	/* Android's dialect has no minimum counts, and leaves those to the collector's own guard. */
	if (daemonrc_events(&opcontrol->rc, &opcontrol->events, err) ||
	    (!opcontrol->android &&
	     op_events_settle(&opcontrol->events, &opcontrol->machine, !opcontrol->rc.event_count,
			      recording.stacks, err)) ||
	    oprofiled_open(opcontrol, true, err))
		return -1;
	if (!opcontrol->rc.timer)
		recording.events = op_event_words(&opcontrol->events, words);
	plan.place.dir = opcontrol->session.dir;
	if (daemon_launch(&opcontrol->session, &plan, err))
		return -1;
	/* Its name is promised, and scripts copy it. One that is there may be OProfile's own. */
	if (!store_is_due(opcontrol->session.dir, LOG_NAME))
		text_file_write(
			&opcontrol->session, LOG_NAME,
			"This daemon keeps no log; 'opcontrol --status' shows its findings.\n",
			err);
	oprofiled_ask(opcontrol, CONTROL_STATUS, "",
		      err); /* for its findings; it runs either way */
	return 0;
}

static int reset(struct opcontrol *opcontrol, const char *saved, struct err *err)
{
	int dir = opcontrol->session.dir, rc;

	if (oprofiled_ask(opcontrol, CONTROL_RESET, saved, err))
		return -1;
	if (opcontrol->state.pid) {
		if (!opcontrol->android)
			out_text(&standard_output, "Signalling daemon... done\n");
		return 0;
	}
	rc = *saved ? sys_rename(dir, OPROFILE_PROFILE, dir, saved)
		    : sys_unlink(dir, OPROFILE_PROFILE, 0);
	return rc && rc != -ENOENT ? err_sys(err, rc, "move the current samples") : 0;
}

/* Only opbox's own file is touched: OProfile's sample files beside it stay. */
int oprofiled_reset(struct opcontrol *opcontrol, const char *name, struct err *err)
{
	const struct session *session = &opcontrol->session;
	char directory[200], saved[sizeof(((struct control_request *)0)->text)];
	int rc;

	if (name && (!*name || strchr(name, '/') || !TEXT_FORMAT(directory, "samples/%s", name)))
		return err_usage(err, "--save takes a short name without slashes; choose another");
	if (session->dir < 0)
		return 0;
	if (guard_links(session->dir, OPROFILE_PROFILE, err))
		return -1;
	if (!name)
		return reset(opcontrol, "", err);
	if (store_is_due(session->dir, directory))
		return err_set(err, "session %s/%s already exists; choose another name",
			       session->path, directory);
	if (!store_is_due(session->dir, OPROFILE_PROFILE))
		return 0;
	rc = sys_mkdir(session->dir, directory, PRIVATE_DIR);
	if (rc)
		return err_sys(err, rc, "make %s/%s", session->path, directory);
	TEXT_FORMAT(saved, "%s/" OPROFILE_FILE, directory);
	rc = reset(opcontrol, saved, err);
	if (rc)
		sys_unlink(session->dir, directory, AT_REMOVEDIR);
	return rc;
}
