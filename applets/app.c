//kconfig: config FEATURE_APP
//kconfig:	bool "--app: profile an Android app in one command"
//kconfig:	default SET_ANDROID
//kconfig:	depends on FEATURE_FOLLOW && TIMELINE
//kconfig:	select FEATURE_ANDROID_ADVICE
#include "applets/app.h"

#include <limits.h>

#include "applets/output.h"
#include "applets/run_as.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/refusal.h"
#include "core/session/session.h"
#include "core/session/text_file.h"
#include "core/sys/process.h"
#include "core/task/match.h"

#define PACKAGE_BYTES 256
#define APP_FILE "app" /* in the session: whose collector it stands for */
#define FETCHED "fetched~"

/* A command line, whose words lie in `texts`. */
struct words {
	struct strings texts;
	id_list ids;
	bool failed;
};

static void add_word(struct words *words, const char *word)
{
	u32 *id = vec_push(&words->ids);

	words->failed |= !id || (*id = strings_intern(&words->texts, word)) == NONE;
}

static void add_option(struct words *words, const struct option_walk *walk, const char *value)
{
	char name[40];

	TEXT_FORMAT(name, "--%s", walk->name);
	add_word(words, name);
	if (value)
		add_word(words, value);
}

static void add_options(struct words *words, const struct app_call *call)
{
	for (struct option_walk walk = { .next = call->options }; option_next(&walk);) {
		const void *field = (const char *)call->request + walk.offset;
		u8 type = walk.row->type;
		char number[32];

		if (walk.row->is_second_name || names_include("output,session-dir", walk.name) ||
		    !option_is_set(&walk, call->request))
			continue;
		if (type == OPTION_LIST) {
			vec_each((const word_list *)field, word)
				add_option(words, &walk, *word);
		} else if (type == OPTION_FLAG || type == OPTION_TEXT) {
			add_option(words, &walk,
				   type == OPTION_TEXT ? *(const char *const *)field : NULL);
		} else {
			TEXT_FORMAT(number, "%llu%s", *(const u64 *)field,
				    type == OPTION_DURATION ? "ns" : "");
			add_option(words, &walk, number);
		}
	}
}

/* `first` ends in NULL, and `call` may be NULL. */
static int run(const char *package, const char *const *first, const struct app_call *call,
	       int output, struct err *err)
{
	struct words words = { 0 };
	word_list list = { 0 };
	int status;

	while (*first)
		add_word(&words, *first++);
	if (call)
		add_options(&words, call);
	words.failed |= !vec_reserve(&list, words.ids.len);
	for (; !words.failed && list.len < words.ids.len; list.len++)
		list.at[list.len] = strings_get(&words.texts, words.ids.at[list.len]);
	status = words.failed ? err_memory(err) : run_as_opbox(package, &list, output, err);
	vec_free(&list);
	vec_free(&words.ids);
	strings_free(&words.texts);
	return status;
}

static void tell_of_wait(const struct target_request *target)
{
	enum match how = BY_PACKAGE;
	id_list pids = { 0 };

	if (!match_processes(target->app, 0, &how, &pids) && !pids.len)
		applet_say("opbox: waiting for %s; launch it", target->app);
	vec_free(&pids);
}

static int prepare(const struct target_request *target, struct err *err)
{
	if (!target->app)
		return APP_IS_LOCAL;
	if (!android_is_package(target->app) || strlen(target->app) >= PACKAGE_BYTES)
		return err_usage(err, "'%s' is no package; give one such as com.example.app",
				 target->app);
	if (!sys_user() || android_is_app(sys_user())) {
		tell_of_wait(target);
		return APP_IS_LOCAL;
	}
	if (target->command && *target->command)
		return err_usage(err,
				 "the command would run as the app; use --duration, or adb root");
	return run_as_install(target->app, err);
}

static int fetch(const char *package, const char *path, struct err *err)
{
	struct profile profile = { 0 };
	int rc = run_as_fetch(package, &profile, err) ||
		 store_save(&profile, path, STDOUT_FILENO, err);

	profile_free(&profile);
	return -rc;
}

static int fetch_to_file(const char *package, const char *path, struct err *err)
{
	char word[PATH_MAX] = "";

	if (output_spare_program(path, err) || fetch(package, path, err))
		return -1;
	text_append_word(word, sizeof(word), path);
	if (strcmp(path, "-") != 0)
		applet_say("opbox: that is, opbox report -i %s", word);
	return 0;
}

static int fetch_to_session(const char *package, const struct session *session, bool is_new,
			    struct err *err)
{
	char path[PATH_MAX];
	int rc;

	TEXT_FORMAT(path, "%s/" FETCHED, session->path);
	if (fetch(package, path, err))
		return -1;
	if (is_new)
		sys_rename(session->dir, SESSION_PROFILE, session->dir, SESSION_PREVIOUS);
	rc = sys_rename(session->dir, FETCHED, session->dir, SESSION_PROFILE);
	return rc ? err_sys(err, rc, "rename %s", path) : 0;
}

static bool read_app(const struct session *session, char package[PACKAGE_BYTES])
{
	return file_read_text(package, PACKAGE_BYTES, "%s/" APP_FILE, session->path) > 0 &&
	       android_is_package(package);
}

static int check_no_app(const struct session *session, struct err *err)
{
	char package[PACKAGE_BYTES];

	return read_app(session, package)
		       ? err_set(err,
				 "the session is recording the app %s; end that with 'opbox stop'",
				 package)
		       : 0;
}

static int claim(struct session *session, const struct app_call *call, struct err *err)
{
	int pid;

	if (session_open(session, call->session_dir, true, err) || check_no_app(session, err) ||
	    (pid = session_collector(session, err)) < 0)
		return -1;
	if (pid)
		return err_set(err, "a collector is running (pid %d); end it with 'opbox stop'",
			       pid);
	return text_file_write(session, APP_FILE, call->target->app, err);
}

static int collect(const struct app_call *call, bool in_background, struct err *err)
{
	const char *package = call->target->app;
	struct session session = NO_SESSION;
	int status;

	call->target->follow_names |= package != NULL;
	status = prepare(call->target, err);
	if (status)
		return status;
	if ((call->output && output_spare_program(call->output, err)) ||
	    claim(&session, call, err)) {
		session_close(&session);
		return -1;
	}
	status = run(package, (const char *[]){ in_background ? "start" : "record", NULL }, call,
		     -1, err);
	if (status || !in_background)
		sys_unlink(session.dir, APP_FILE, 0);
	if (!status)
		status = call->output ? fetch_to_file(package, call->output, err)
				      : fetch_to_session(package, &session, true, err);
	session_close(&session);
	return status;
}

int app_record(const struct app_call *call, struct err *err)
{
	return collect(call, false, err);
}

int app_start(const struct app_call *call, struct err *err)
{
	return collect(call, true, err);
}

int app_count(const struct app_call *call, struct err *err)
{
	bool to_file = call->output && strcmp(call->output, "-") != 0;
	int status = prepare(call->target, err);
	struct output file = { 0 };

	if (status || (to_file && output_open(&file, call->output, err)))
		return status ? status : -1;
	status = run(call->target->app,
		     (const char *[]){ "count", call->output ? "-o" : NULL, "-", NULL }, call,
		     to_file ? file.out.fd : -1, err);
	return to_file && output_close(&file, call->output, status ? -1 : 0, err) && !status
		       ? -1
		       : status;
}

int app_steer(const char *session_dir, const char *const *words, const char *output,
	      struct err *err)
{
	bool stops = !strcmp(*words, "stop");
	char package[PACKAGE_BYTES];
	int status = APP_IS_LOCAL;
	struct session session;

	if (!session_open(&session, session_dir, false, err) && read_app(&session, package))
		status = run(package, words, NULL, -1, err);
	/* Also after a failure: the collector may have ended by itself. */
	if (status >= 0 && (stops || !strcmp(*words, "dump"))) {
		if (output ? fetch_to_file(package, output, err)
			   : fetch_to_session(package, &session, false, err))
			status = -1;
		if (stops)
			sys_unlink(session.dir, APP_FILE, 0);
	}
	session_close(&session);
	return status;
}
