//kconfig: config APPLET_START
//kconfig:	bool "start: start the background collector"
//kconfig:	default y
#include "applets/app.h"
#include "applets/applet.h"
#include "applets/settings.h"
#include "core/sys/memory.h"

struct start_request {
	struct settings settings;
	const char *session_dir;
	bool append;
};

static const struct option start_options[] = {
	OPTIONS_OF(settings_options, struct start_request, settings),
	OPTION(FLAG, 0, "append", struct start_request, append, "", "add to the last profile"),
	OPTIONS_OF(session_options, struct start_request, session_dir),
	OPTIONS_END,
};

static void announce(const struct session *session)
{
	struct session_state state = { 0 };
	struct err ignored; /* it has started all the same */

	session_status(session, SESSION_PROFILE, &state, &ignored);
	applet_show_findings(&state.findings);
	if (ENABLED(FEATURE_FOLLOW) && state.reply.waiting)
		applet_say(FOLLOW_WAITS);
	if (state.answered && state.pid)
		applet_say("opbox: sampling %s (pid %d); next: opbox status, report or stop",
			   state.reply.events, state.pid);
	findings_free(&state.findings);
}

static int start(struct start_request *request, struct session *session, struct err *err)
{
	const struct settings *settings = &request->settings;
	struct series series = { .rotate_ns = settings->rotate_ns, .keep = settings->keep };
	struct daemon_plan plan = { .recording = &settings->recording,
				    .place = session_place(session) };

	if (ENABLED(FEATURE_APP)) {
		int status = app_start(&(struct app_call){ &request->settings.recording.target,
							   start_options, request,
							   request->session_dir },
				       err);

		if (status != APP_IS_LOCAL)
			return status;
	}
	plan.place.append = request->append;
	if (ENABLED(FEATURE_ROTATE) && series.rotate_ns)
		series_attach(&series, &plan);
	if (daemon_launch(session, &plan, err))
		return -1;
	announce(session);
	return EXIT_DONE;
}

static int run_start(void *parsed, char **operands, struct err *err)
{
	struct start_request *request = parsed;
	struct session session;
	char *saved = NULL;
	int status = session_open(&session, request->session_dir, true, err) ||
				     settings_load(&request->settings, &session, &saved, err) ||
				     settings_check(&request->settings, err)
			     ? -1
			     : start(request, &session, err);

	(void)operands;
	sys_free(saved);
	session_close(&session);
	return status;
}

APPLET(start, .name = "start", .summary = "Start sampling in the background.", .usage = "[OPTIONS]",
       .example = "opbox start -g\nopbox start -p mediaserver", .options = start_options,
       .request_bytes = sizeof(struct start_request), .run = run_start);
