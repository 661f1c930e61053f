//kconfig: config APPLET_SETUP
//kconfig:	bool "setup: check and save settings for start"
//kconfig:	default y
#include "applets/applet.h"
#include "applets/settings.h"
#include "core/base/text.h"
#include "core/session/claim.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

struct setup_request {
	struct settings settings;
	const char *session_dir;
	bool reset;
};

/* Where the target is left to `start`, or is yet to be launched, this process stands in for it. */
static int try_on_device(const struct recording *recording, bool open_source, struct err *err)
{
	struct collector *collector = sys_alloc(sizeof(*collector));
	struct recording trial = *recording;
	struct target_request *target = &trial.target;
	char pid[16];
	const char *self = pid;
	int rc;

	if (!collector)
		return err_memory(err);
	TEXT_FORMAT(pid, "%d", sys_pid());
	if (target->processes.len ? target->wait
				  : !target->system && !target->cpus && !target->threads.len &&
					    !target->wait && sys_user())
		target->processes = (word_list){ &self, 1, 1 };
	rc = collector_open(collector, &trial, err);
	if (!rc && open_source)
		rc = collector_resume(collector, err);
	if (!rc)
		applet_show_findings(&collector->segment.profile.findings);
	collector_close(collector);
	sys_free(collector);
	return rc;
}

/* The standing session is opbox's own, so there a file of nonsense is only set aside. */
static int make_way(const struct session *session, bool may_move, struct err *err)
{
	if (!settings_file_is_foreign(session) ||
	    (may_move &&
	     !sys_rename(session->dir, SETTINGS_FILE, session->dir, SETTINGS_FILE ".before-opbox")))
		return 0;
	return session_disown(session, SETTINGS_FILE, err);
}

static int set_up(const struct setup_request *request, const struct session *session,
		  struct err *err)
{
	const struct settings *settings = &request->settings;
	int running = session_collector(session, err);
	char text[512];

	/* A running collector may hold the only counter, or the driver. */
	if (running < 0 || (!running && session_claim(session, err)) ||
	    settings_check(settings, err) || try_on_device(&settings->recording, !running, err) ||
	    make_way(session, !request->session_dir, err) || settings_save(settings, session, err))
		return -1;
	settings_format(settings, false, text, sizeof(text));
	applet_say("opbox: saved for the next start:%s", *text ? text : " the defaults");
	return EXIT_DONE;
}

static int run_setup(void *parsed, char **operands, struct err *err)
{
	struct setup_request *request = parsed;
	struct session session;
	char *saved = NULL;
	int rc = session_open(&session, request->session_dir, true, err);

	(void)operands;
	if (!rc && !request->reset)
		rc = settings_load(&request->settings, &session, &saved, err);
	if (!rc)
		rc = set_up(request, &session, err);
	sys_free(saved);
	session_close(&session);
	return rc;
}

static const struct option setup_options[] = {
	OPTIONS_OF(settings_options, struct setup_request, settings),
	OPTION(FLAG, 0, "reset", struct setup_request, reset, "",
	       "forget the saved settings first"),
	OPTIONS_OF(session_options, struct setup_request, session_dir),
	OPTIONS_END,
};

APPLET(setup, .name = "setup", .summary = "Check settings, and save them for start.",
       .usage = "[OPTIONS]", .example = "opbox setup -g -F 500", .options = setup_options,
       .request_bytes = sizeof(struct setup_request), .run = run_setup);
