//kconfig: config APPLET_MARK
//kconfig:	bool "mark: put a mark on the timeline of a running recording"
//kconfig:	depends on TIMELINE
//kconfig:	default SET_DEFAULT
#include "applets/app.h"
#include "applets/applet.h"
#include "applets/settings.h"
#include "core/base/text.h"
#include "core/session/marks.h"

static int mark_session(const char *session_dir, const char *text, struct err *err)
{
	struct session_state state = { 0 };
	struct session session;
	int rc = ENABLED(FEATURE_APP)
			 ? app_steer(session_dir, (const char *[]){ "mark", "--", text, NULL },
				     NULL, err)
			 : APP_IS_LOCAL;

	if (rc != APP_IS_LOCAL)
		return rc;
	rc = session_open(&session, session_dir, false, err);
	if (!rc)
		rc = session_ask(&session, CONTROL_MARK, text, &state, err);
	else if (err->code == -ENOENT)
		rc = 0;
	if (!rc && !state.answered)
		rc = err_set(err, "no collector is running; 'opbox start' starts one");
	findings_free(&state.findings);
	session_close(&session);
	return rc;
}

static int run_mark(void *parsed, char **operands, struct err *err)
{
	const char *session_dir = *(const char **)parsed;
	char text[MAX_MARK_BYTES + 1] = "";

	for (char **word = operands; *word; word++)
		if (!TEXT_APPEND(text, "%s%s", word == operands ? "" : " ", *word))
			return err_usage(err, "the text is too long; give at most %d bytes",
					 MAX_MARK_BYTES);
	if (!*text_skip_space(text))
		return err_usage(err, "a mark needs a text; try: opbox mark 'cache is warm'");
	return !session_dir && marks_send(text) ? EXIT_DONE : mark_session(session_dir, text, err);
}

APPLET(mark, .name = "mark", .summary = "Put a mark on the running recording's timeline.",
       .usage = "[OPTIONS] TEXT...", .example = "opbox mark 'door opened'",
       .options = session_options, .style = OPTIONS_WITH_OPERANDS,
       .request_bytes = sizeof(const char *), .run = run_mark);
