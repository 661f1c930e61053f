//kconfig: config APPLET_RECORD
//kconfig:	bool "record: sample in the foreground"
//kconfig:	default y
//kconfig: config FEATURE_PROGRESS
//kconfig:	bool "record: a line of running totals on a terminal"
//kconfig:	depends on APPLET_RECORD
//kconfig:	default SET_DEFAULT
#include <limits.h>

#include "applets/app.h"
#include "applets/applet.h"
#include "applets/command.h"
#include "applets/output.h"
#include "applets/recording.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/collect/collector.h"
#include "core/session/control.h"
#include "core/session/marks.h"
#include "core/sys/clock.h"
#include "core/sys/memory.h"

#define PROGRESS_AFTER_NS (2 * SECOND)

struct record_request {
	struct recording recording;
	const char *output, *session_dir;
};

struct recorder {
	int marks_fd;
	bool on_terminal, progress_shown;
	struct session session;
	struct collector collector;
};

static void clear_progress(struct recorder *recorder)
{
	if (ENABLED(FEATURE_PROGRESS) && recorder->progress_shown)
		out_text(&standard_error, "\r\033[K");
	recorder->progress_shown = false;
}

static void show_news(struct recorder *recorder)
{
	struct profile *profile = &recorder->collector.segment.profile;

	clear_progress(recorder);
	applet_show_findings(&profile->findings);
	if (!ENABLED(FEATURE_PROGRESS) || !recorder->on_terminal || recorder->collector.ended ||
	    profile->run.duration_ns < PROGRESS_AFTER_NS)
		return;
	/* The cursor goes back, so that the command's own output writes over this line. */
	out_printf(&standard_error, "opbox: %llu s, %llu sample%s, %llu lost, %s\r",
		   profile->run.duration_ns / SECOND, profile->samples, plural(profile->samples),
		   profile->run.lost, findings_verdict(&profile->findings));
	out_flush(&standard_error);
	recorder->progress_shown = true;
}

static void show_summary(const struct segment *segment, const struct record_request *request)
{
	const struct profile *profile = &segment->profile;
	const char *option = "", *place = "";
	char seconds[DECIMAL_BYTES], word[PATH_MAX] = "";

	if (*segment->rescued_as) {
		applet_say("opbox: its place is gone, so the profile is saved as %s",
			   segment->rescued_as);
		option = " -i ";
		place = segment->rescued_as;
	} else if (request->output) {
		option = " -i ";
		place = request->recording.target.command_output_to_stderr ? "FILE"
									   : request->output;
	} else if (request->session_dir) {
		option = " --session-dir ";
		place = request->session_dir;
	}
	text_append_word(word, sizeof(word), place);
	text_decimal(seconds, (double)profile->run.duration_ns / SECOND, 1);
	applet_say("opbox: %llu sample%s in %s s, %llu lost, verdict %s; next: opbox report%s%s",
		   profile->samples, plural(profile->samples), seconds, profile->run.lost,
		   findings_verdict(&profile->findings), option, word);
}

static int choose_place(struct recorder *recorder, const struct record_request *request,
			struct store_place *place, struct err *err)
{
	if (request->output) {
		*place = (struct store_place){ .dir = AT_FDCWD,
					       .name = request->output,
					       .stream_fd = STDOUT_FILENO };
		return 0;
	}
	if (session_open(&recorder->session, request->session_dir, true, err))
		return -1;
	*place = session_place(&recorder->session);
	return session_lock(&recorder->session, err);
}

static int collect(struct recorder *recorder, const struct record_request *request, struct err *err)
{
	struct collector *collector = &recorder->collector;
	const struct target *target = &collector->target;
	int rc = 0;

	show_news(recorder);
	if (collector_is_waiting(collector))
		applet_say(FOLLOW_WAITS);
	if (!target->command_pid && !request->recording.target.duration_ns)
		applet_say("opbox: recording; Ctrl-C ends it");
	while (!collector->ended && !rc) {
		rc = collector_run(collector, ~0ULL, err);
		session_serve(&recorder->session, collector);
		if (ENABLED(APPLET_MARK))
			marks_take(recorder->marks_fd, collector);
		show_news(recorder);
	}
	rc = session_finish(&recorder->session, collector, rc, err);
	show_news(recorder);
	return rc;
}

/*
 * adb exec-out joins standard error to standard output, where any text would damage the profile. So
 * only a failure to start is told there; the findings are in the profile.
 */
static void keep_text_out_of_stream(void)
{
	struct stat stream, text;
	int null;

	if (sys_fstat(STDOUT_FILENO, &stream) || sys_fstat(STDERR_FILENO, &text) ||
	    !file_is_same(&stream, &text))
		return;
	null = sys_open(AT_FDCWD, "/dev/null", O_WRONLY, 0);
	sys_dup2(null, STDERR_FILENO);
	sys_close(null);
	standard_error.fd = STDOUT_FILENO;
}

static int record(struct recorder *recorder, const struct record_request *request, struct err *err)
{
	struct collector *collector = &recorder->collector;
	struct store_place place;

	if (request->recording.target.command_output_to_stderr)
		keep_text_out_of_stream();
	if (collector_open(collector, &request->recording, err))
		return -1;
	if (ENABLED(APPLET_MARK) && collector->target.command_pid && collector->timeline_bytes)
		recorder->marks_fd = marks_listen();
	if (choose_place(recorder, request, &place, err) || collector_start(collector, &place, err))
		return -1;
	standard_error.fd = STDERR_FILENO;
	recorder->on_terminal = ENABLED(FEATURE_PROGRESS) && sys_is_terminal(STDERR_FILENO);
	return collect(recorder, request, err);
}

static int record_and_part(struct recorder *recorder, const struct record_request *request,
			   struct err *err)
{
	struct collector *collector = &recorder->collector;
	struct target *target = &collector->target;
	int rc = record(recorder, request, err), status;

	session_close(&recorder->session);
	sys_close(recorder->marks_fd);
	/* As in any pipeline, the end of the reader is the end of the job. */
	status = part_with_command("opbox record", target,
				   segment_lost_its_reader(&collector->segment) ? PART_NOW
										: PART_LATER,
				   rc ? err : NULL);
	if (status > 0 && target->exit_signal && !target->stop_signal)
		applet_say("opbox: %s was ended by signal %d", target->command_name,
			   target->exit_signal);
	if (!rc)
		show_summary(&collector->segment, request);
	return status;
}

static int run_record(void *parsed, char **operands, struct err *err)
{
	struct record_request *request = parsed;
	struct target_request *target = &request->recording.target;
	struct recorder *recorder;
	int status;

	target->command = *operands ? operands : NULL;
	target->command_output_to_stderr = request->output && !strcmp(request->output, "-");
	if (ENABLED(FEATURE_APP) &&
	    (status = app_record(&(struct app_call){ target, recording_options, &request->recording,
						     request->session_dir, request->output },
				 err)) != APP_IS_LOCAL)
		return status;
	if (request->output && output_spare_program(request->output, err))
		return -1;
	recorder = sys_alloc(sizeof(*recorder));
	if (!recorder)
		return err_memory(err);
	recorder->session = NO_SESSION;
	recorder->marks_fd = -1;
	status = record_and_part(recorder, request, err);
	collector_close(&recorder->collector);
	sys_free(recorder);
	return status;
}

static const struct option record_options[] = {
	OPTIONS_OF(recording_options, struct record_request, recording),
	OPTION(TEXT, 'o', "output", struct record_request, output, "FILE",
	       "in place of the session's profile; - streams it"),
	OPTION(TEXT, 0, "session-dir", struct record_request, session_dir, "DIR",
	       "where the session is kept"),
	OPTIONS_END,
};

APPLET(record, .name = "record", .summary = "Sample a command, processes or the whole system.",
       .usage = "[OPTIONS] [-- COMMAND...]",
       .example = "opbox record -g -- gzip -9 big.log\nopbox record -p mediaserver --duration 10",
       .options = record_options, .style = OPTIONS_THEN_COMMAND,
       .request_bytes = sizeof(struct record_request), .run = run_record);
