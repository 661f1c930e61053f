/* opbox --install: a symlink for each applet. */

#include "applets/install.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/process.h"

struct install_request {
	const char *prefix;
};

/* Whether PATH has another program of this name, whose path is then in `found`. */
static bool hides_command(const char *name, const struct stat *self, char found[PATH_MAX])
{
	for (const char *dirs = sys_env("PATH"); dirs && *dirs;) {
		size_t length = strcspn(dirs, ":");
		struct stat other;

		text_format(found, PATH_MAX, "%.*s/%s", (int)length, dirs, name);
		if (length && !sys_stat(AT_FDCWD, found, &other, 0) && S_ISREG(other.st_mode) &&
		    (other.st_mode & 0111) && !file_is_same(&other, self))
			return true;
		dirs += length + (dirs[length] == ':');
	}
	return false;
}

static int install_one(const char *binary, const struct stat *self, const char *dir,
		       const char *name, struct err *err)
{
	char link[PATH_MAX], other[PATH_MAX];
	struct stat there;
	int rc;

	if (!TEXT_FORMAT(link, "%s/%s", dir, name))
		return err_sys(err, -ENAMETOOLONG, "make a link in %s", dir);
	if (!sys_stat(AT_FDCWD, link, &there, 0) && file_is_same(&there, self))
		return 0;
	if (hides_command(name, self, other)) {
		applet_say("skipped %s: it would hide %s; use --prefix", name, other);
		return 0;
	}
	rc = sys_symlink(binary, link);
	if (rc == -EEXIST)
		applet_say("skipped %s: %s is there already", name, link);
	else if (rc == -EPERM)
		return err_set(err, "%s cannot hold symlinks; run the applets as 'opbox APPLET'",
			       dir);
	else if (rc < 0)
		return err_sys(err, rc, "make %s", link);
	return 0;
}

static int run_install(void *parsed, char **operands, struct err *err)
{
	const struct install_request *request = parsed;
	const char *prefix = request->prefix ? request->prefix : "";
	char binary[PATH_MAX], name[NAME_MAX + 1];
	struct stat self;
	int rc;

	if (!operands[0] || operands[1] || !*operands[0])
		return err_usage(
			err,
			"name one directory for the links; try: opbox --install /usr/local/bin");
	if (strchr(prefix, '/') || strlen(prefix) > NAME_MAX / 2)
		return err_usage(err, "'%s' cannot start a file's name; try --prefix op-", prefix);
	rc = sys_readlink("/proc/self/exe", binary, sizeof(binary));
	if (rc < 0 || (rc = sys_stat(AT_FDCWD, binary, &self, 0)) < 0)
		return err_set(err, "cannot find this binary: %s; mount /proc", strerror(-rc));
	sys_mkdir(AT_FDCWD, operands[0], 0755); /* the first link reports any trouble */
	for (const struct applet *each = NULL; (each = applet_after(each));) {
		TEXT_FORMAT(name, "%s%s", prefix, each->name);
		if (applet_for_program(name) != each)
			applet_say("skipped %s: it would not run %s; use another prefix", name,
				   each->name);
		else if (install_one(binary, &self, operands[0], name, err))
			return -1;
	}
	return EXIT_DONE;
}

static const struct option install_options[] = {
	OPTION(TEXT, 0, "prefix", struct install_request, prefix, "TEXT",
	       "start each name with it"),
	OPTIONS_END,
};

const struct applet install_applet = {
	.name = "--install",
	.summary = "Make a symlink for each applet. No file is replaced.",
	.usage = "[--prefix TEXT] DIR",
	.example = "opbox --install --prefix op- /data/local/tmp",
	.options = install_options,
	.style = OPTIONS_WITH_OPERANDS,
	.request_bytes = sizeof(struct install_request),
	.run = run_install,
};
