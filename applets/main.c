/* The multicall front: finds the applet by the program's name or by the first argument. */

#include "applets/install.h"
#include "core/base/feature.h"
#include "core/base/text.h"
#include "core/sys/file.h"
#include "core/sys/name.h"
#include "core/sys/signal.h"

static void write_overview(struct out *out)
{
	out_text(out, "Usage: opbox APPLET [OPTIONS]    (or a symlink named APPLET)\n"
		      "       opbox --list | --version | --install [--prefix TEXT] DIR\n\n"
		      "Shows where this device's CPU time goes.\n\n");
	for (const struct applet *each = NULL; (each = applet_after(each));)
		out_printf(out, "  %-9s %s\n", each->name, each->summary);
	out_text(out, "\n'opbox APPLET --help' lists its options. To begin:\n"
		      "  opbox record -- COMMAND\n  opbox report\n");
}

static int refuse_applet(const char *name)
{
	const char *symbol = feature_symbol(KIND_APPLET, name);

	if (symbol) {
		applet_say("opbox: this build has no %s; build it with CONFIG_%s=y", name, symbol);
		return EXIT_FAILED;
	}
	registry_each(applets, each)
		if (ENABLED(FEATURE_SUGGESTIONS) &&
		    names_distance(name, (*each)->name) <= strlen(name) / 3) {
			applet_say("opbox: unknown applet '%s'; did you mean %s?", name,
				   (*each)->name);
			return EXIT_USAGE;
		}
	applet_say("opbox: unknown %s '%s'; 'opbox --help' lists them",
		   *name == '-' ? "option" : "applet", name);
	return EXIT_USAGE;
}

static int run_front(const struct applet *self, char **argv)
{
	const char *word = argv[1];

	(void)self;
	if (!word) {
		write_overview(&standard_error);
		return EXIT_USAGE;
	}
	if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
		const struct applet *about = argv[2] ? applet_named(argv[2]) : NULL;

		if (about)
			applet_write_help(about, &standard_output);
		else
			write_overview(&standard_output);
	} else if (!strcmp(word, "--version") || !strcmp(word, "-V")) {
		out_text(&standard_output, "opbox " OPBOX_VERSION "\n");
	} else if (!strcmp(word, "--list")) {
		for (const struct applet *each = NULL; (each = applet_after(each));)
			out_printf(&standard_output, "%s\n", each->name);
	} else {
		return refuse_applet(word);
	}
	return EXIT_DONE;
}

/* Init scripts may start us without descriptors 0 to 2; a profile must not become one of them. */
static void fill_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (sys_fcntl(fd, F_GETFD, 0) == -EBADF)
			sys_open(AT_FDCWD, "/", O_RDONLY, 0);
}

int main(int argc, char **argv)
{
	static const struct applet front = { .name = "", .main = run_front };
	const char *program = argc ? path_base(argv[0]) : "";
	const struct applet *applet = applet_for_program(program);

	if (!argc)
		return EXIT_USAGE;
	fill_standard_descriptors();
	standard_output.fd = STDOUT_FILENO;
	standard_error.fd = STDERR_FILENO;
	sys_signal_ignore(SIGPIPE);
	sys_signal_ignore(SIGXFSZ);
	if (!applet && feature_symbol(KIND_APPLET, program))
		return refuse_applet(program);
	/* OProfile's scripts look for its names, which all begin so. */
	if (applet && *applet->name != 'o')
		sys_set_name("opbox");
	if (!applet && argv[1]) {
		applet = strcmp(argv[1], "--install") ? applet_named(argv[1]) : &install_applet;
		argv += applet != NULL;
	}
	return applet_run(applet ? applet : &front, argv);
}
