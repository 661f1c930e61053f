#include "applets/steering.h"

#include <limits.h>

#include "applets/app.h"
#include "core/base/file.h"
#include "core/base/text.h"

static bool is_session_profile(const struct session *session, const char *path)
{
	struct stat own, other;

	return !sys_stat(session->dir, SESSION_PROFILE, &own, 0) &&
	       !sys_stat(AT_FDCWD, path, &other, 0) && file_is_same(&own, &other);
}

/* The collector has a working directory and descriptors of its own. */
static int save_as(const struct session *session, const char *output, struct session_state *state,
		   struct err *err)
{
	char here[PATH_MAX] = "", path[sizeof(((struct control_request *)0)->text)];
	int rc = *output == '/' ? 0 : sys_realpath(".", here);
	struct stat st;

	if (!strcmp(output, "-") || text_after(output, "/dev/std") ||
	    text_after(output, "/dev/fd/") ||
	    (!sys_stat(AT_FDCWD, output, &st, 0) && !S_ISREG(st.st_mode)))
		return err_usage(err, "%s is not a file; give -o the name of one", output);
	if (!rc && !TEXT_FORMAT(path, "%s%s%s", here, *here ? "/" : "", output))
		rc = -ENAMETOOLONG;
	if (rc)
		return err_sys(err, rc, "write %s", output);
	return session_ask(session, is_session_profile(session, path) ? CONTROL_DUMP : CONTROL_SAVE,
			   path, state, err);
}

static int steer(const struct session *session, const struct steering *steering, bool stop,
		 struct session_state *state, struct err *err)
{
	if (stop               ? session_stop(session, steering->discard, state, err)
	    : steering->output ? save_as(session, steering->output, state, err)
			       : session_ask(session, CONTROL_DUMP, "", state, err))
		return -1;
	if (!state->pid || state->answered || state->superseded)
		return 0;
	return err_set(
		err,
		"the collector ended without answering; 'opbox report' shows what it had saved");
}

static void show_summary(const struct session_state *state, const char *output)
{
	char word[PATH_MAX] = "";

	if (output)
		text_append_word(word, sizeof(word), output);
	applet_say("opbox: %llu sample%s%s, %llu lost, verdict %s; next: opbox %sreport%s%s",
		   state->reply.samples, plural(state->reply.samples),
		   span_of_figures(&state->reply.run), state->reply.run.lost,
		   findings_verdict(&state->findings),
		   output && state->holding ? "stop, and opbox " : "", output ? " -i " : "", word);
}

int steer_collector(const struct steering *steering, bool stop, struct err *err)
{
	struct session_state state = { 0 };
	struct session session;
	const char *words[] = { stop ? "stop" : "dump", steering->discard ? "--discard" : NULL,
				NULL };
	int rc = ENABLED(FEATURE_APP)
			 ? app_steer(steering->session_dir, words, steering->output, err)
			 : APP_IS_LOCAL;

	if (rc != APP_IS_LOCAL)
		return rc;
	rc = session_open(&session, steering->session_dir, false, err);
	if (!rc)
		rc = steer(&session, steering, stop, &state, err);
	else if (err->code == -ENOENT)
		rc = 0;
	session_hide_notes(&state.findings);
	applet_show_findings(&state.findings);
	if (rc && (state.holding || state.reply.unwritten) && state.pid)
		applet_say("opbox: the collector holds %llu unwritten samples; %s",
			   state.reply.unwritten, HOLDING_ADVICE);
	if (!rc && !state.pid)
		rc = err_set(err, "no collector is running; 'opbox start' starts one");
	if (!rc && state.answered)
		show_summary(&state, steering->output);
	findings_free(&state.findings);
	session_close(&session);
	return rc;
}
