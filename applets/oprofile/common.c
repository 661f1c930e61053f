//kconfig: config FEATURE_OPROFILE_NAMES
//kconfig:	bool
//kconfig:	select FEATURE_CPU_TABLES
#include "applets/oprofile/common.h"

#include "core/sys/file.h"
#include "core/sys/memory.h"

/* A passing error must not make another session's profile the one that is read. */
static bool may_exist(const char *path)
{
	int rc = sys_access(path, F_OK);

	return rc != -ENOENT && rc != -ENOTDIR && rc != -EACCES;
}

const char *op_default_session_dir(void)
{
	if (may_exist(OPERF_SESSION_DIR))
		return OPERF_SESSION_DIR;
	/* Its settings file marks a session that was begun in Android's dialect. */
	if (may_exist(ANDROID_SESSION_DIR "/daemonrc") ||
	    (!may_exist(OPCONTROL_SESSION_DIR) && may_exist(ANDROID_SESSION_DIR)))
		return ANDROID_SESSION_DIR;
	return OPCONTROL_SESSION_DIR;
}

/* Scripts choose their behaviour by the first dotted number. */
int op_write_version(const char *command)
{
	out_printf(&standard_output, "%s: oprofile 1.4.0 compiled on opbox " OPBOX_VERSION "\n",
		   command);
	return EXIT_DONE;
}

void op_show_findings(struct findings *findings)
{
	vec_each(&findings->list, each) {
		if (!each->shown)
			applet_say("warning: %s: %s%s%s", each->code, each->message,
				   *each->advice ? " " : "", each->advice);
		each->shown = true;
	}
}

int op_fail(const char *command, const struct err *err)
{
	applet_say("%s: %s", command, err->text);
	return EXIT_FAILED;
}

int op_main(const struct applet *self, char **argv)
{
	void *request = sys_alloc(self->request_bytes);
	struct err err = { 0 };
	int status;

	if (!request) {
		err_memory(&err);
		return op_fail(self->name, &err);
	}
	status = options_parse(self->options, self->style, argv, request, &err);
	if (status == OPTIONS_HELP) {
		applet_write_help(self, &standard_output);
		status = EXIT_DONE;
	} else if (!status) {
		status = self->run(request, argv + 1, &err);
	}
	options_free(self->options, request);
	sys_free(request);
	return status < 0 ? op_fail(self->name, &err) : status;
}
