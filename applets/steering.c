#include "applets/steering.h"

static int steer(const struct session *session, bool stop, struct session_state *state,
		 struct err *err)
{
	if (stop ? session_stop(session, state, err)
		 : session_ask(session, CONTROL_DUMP, "", state, err))
		return -1;
	if (!state->pid || state->answered || state->superseded)
		return 0;
	return err_set(
		err,
		"the collector ended without answering; 'opbox report' shows what it had saved");
}

int steer_collector(const char *session_dir, bool stop, struct err *err)
{
	struct session_state state = { 0 };
	struct session session;
	int rc = session_open(&session, session_dir, false, err);

	if (!rc)
		rc = steer(&session, stop, &state, err);
	else if (err->code == -ENOENT)
		rc = 0;
	session_hide_notes(&state.findings);
	applet_show_findings(&state.findings);
	if (!rc && !state.pid)
		rc = err_set(err, "no collector is running; 'opbox start' starts one");
	if (!rc && state.answered)
		applet_say("opbox: %llu samples, %llu lost, verdict %s; next: opbox report",
			   state.reply.samples, state.reply.run.lost,
			   findings_verdict(&state.findings));
	findings_free(&state.findings);
	session_close(&session);
	return rc;
}
