//kconfig: config APPLET_OPCONTROL
//kconfig:	bool "opcontrol: control a system-wide daemon, in OProfile's and Android's ways"
//kconfig:	default SET_ANDROID
//kconfig:	select FEATURE_OPROFILE_NAMES
#include "applets/oprofile/opcontrol.h"

#include "applets/oprofile/common.h"
#include "applets/oprofile/listing.h"
#include "core/base/text.h"
#include "core/source/oprofile/driver.h"
#include "core/sys/memory.h"
#include "core/sys/oprofile.h"
#include "core/sys/process.h"
#include "core/task/child.h"

#define ANDROID_MARK OPROFILE_ANDROID_DIR "/" DAEMONRC

#define ROW(kind, letter, name, field, value, help)                                                \
	OPTION(kind, letter, name, struct opcontrol_request, field, value, help)

static const struct option shared_options[] = {
	ROW(FLAG, 0, "init", init, "", "load and mount the OProfile driver, if there is one"),
	ROW(FLAG, 0, "setup", setup, "", "alone: begin afresh, in Android's dialect"),
	ROW(FLAG, 0, "quick", quick, "", "Android's setup, with cycles"),
	ROW(FLAG, 0, "timer", timer, "", "Android's setup, with the timer"),
	ROW(LIST, 'e', "event", specs, "SPEC", "NAME:COUNT[:MASK[:KERNEL[:USER]]]"),
	ROW(TEXT, 'p', "separate", separate, "LIST", "none, lib, kernel, thread, cpu or all"),
	ROW(TEXT, 'c', "callgraph", depth, "DEPTH", "callers to show; 0 for no call graph"),
	ROW(TEXT, 'i', "image", images, "LIST", "only these binaries, or all"),
	ROW(TEXT, 0, "session-dir", session_dir, "DIR", "where samples go"),
	ROW(FLAG, 0, "no-vmlinux", no_vmlinux, "", "leave kernel functions unnamed"),
	ROW(FLAG, 0, "start-daemon", start_daemon, "", "start the daemon, paused"),
	ROW(FLAG, 's', "start", start, "", "sample"),
	ROW(FLAG, 'd', "dump", dump, "", "write the samples so far"),
	ROW(FLAG, 'h', "shutdown", shutdown, "", "dump and end the daemon"),
	ROW(FLAG, 0, "deinit", deinit, "", "the same, and unload that driver"),
	ROW(FLAG, 0, "reset", reset, "", "drop the current samples"),
	ROW(TEXT, 0, "save", save, "NAME", "move the current samples to session NAME"),
	ROW(FLAG, '?', "help", help, "", ""),
	ROW(FLAG, 'V', "verbose", verbose, "", ""),
	ROW(TEXT, 'r', "kernel-range", kernel_range, "START,END", ""),
	ROW(TEXT, 0, "buffer-size", buffer_size, "N", ""),
	ROW(TEXT, 0, "buffer-watershed", watershed, "N", ""),
	ROW(TEXT, 0, "cpu-buffer-size", cpu_buffer_size, "N", ""),
	ROW(TEXT, 0, "xen", xen, "FILE", ""),
	ROW(TEXT, 0, "active-domains", domains, "LIST", ""),
	ROW(TEXT, 0, "s390hwsampbufsize", s390_buffer, "N", ""),
	OPTIONS_END,
};

/* The dialects give three letters to different options. */
#define DIALECT(name, stop_, status_, version_, vmlinux_, list_, log_)                             \
	static const struct option name[] = {                                                      \
		{ .type = OPTION_GROUP, .group = shared_options },                                 \
		ROW(FLAG, stop_, "stop", stop, "", "dump and pause"),                              \
		ROW(FLAG, status_, "status", status, "", "show the daemon and the settings"),      \
		ROW(TEXT, vmlinux_, "vmlinux", vmlinux, "FILE", "name kernel functions"),          \
		ROW(FLAG, list_, "list-events", list_events, "", "list this CPU's events"),        \
		ROW(FLAG, version_, "version", version, "", "print the version"),                  \
		ROW(TEXT, log_, "verbose-log", log_level, "LEVEL", ""),                            \
		OPTIONS_END,                                                                       \
	}

DIALECT(upstream_options, 't', 0, 'v', 0, 'l', 0);
DIALECT(android_options, 0, 't', 0, 'v', 0, 'l');

static bool on_android(void)
{
	return !sys_access("/system/build.prop", F_OK) || sys_env("ANDROID_ROOT");
}

static bool abbreviates(const char *word, const char *option, size_t least)
{
	return strlen(word) >= least && text_after(option, word);
}

/* Elsewhere than on Android, its dialect lasts from its own kind of setup to --init or --deinit. */
static bool speaks_android(char **argv)
{
	for (char **word = argv + 1; *word; word++)
		if (abbreviates(*word, "--quick", 3) || abbreviates(*word, "--timer", 3))
			return true;
	return on_android() || (argv[1] && !argv[2] && abbreviates(argv[1], "--setup", 5)) ||
	       !sys_access(ANDROID_MARK, F_OK);
}

/* The value of --verbose may be left out, which the parser does not know of. It has no effect. */
static void drop_verbose_values(char **argv)
{
	static char verbose[] = "--verbose";

	for (char **word = argv + 1; *word; word++)
		if (text_after(*word, "--verbose=") || text_after(*word, "-V") ||
		    (**word != '-' && !strcmp(word[-1], verbose)))
			*word = verbose;
}

static void opcontrol_free(struct opcontrol *opcontrol)
{
	options_free(shared_options, &opcontrol->request);
	findings_free(&opcontrol->state.findings);
	session_close(&opcontrol->session);
	sys_free(opcontrol);
}

static void say(const struct opcontrol *opcontrol, const char *upstream, const char *android)
{
	out_text(&standard_output, opcontrol->android ? android : upstream);
}

static int launch(struct opcontrol *opcontrol, bool sampling, struct err *err)
{
	struct out *out = &standard_output;
	char spec[SPEC_BYTES];

	if (oprofiled_launch(opcontrol, sampling, err))
		return -1;
	if (opcontrol->android)
		return 0;
	op_event_format(opcontrol->events.at, spec, sizeof(spec));
	if (!opcontrol->rc.event_count)
		out_printf(out, "Using default event: %s\n", spec);
	out_text(out, "Using 2.6+ OProfile kernel interface.\nUsing log file ");
	out_name(out, opcontrol->session.path);
	out_text(out, "/samples/oprofiled.log\nDaemon started.\n");
	return 0;
}

static int start(struct opcontrol *opcontrol, bool sampling, struct err *err)
{
	if (oprofiled_ask(opcontrol, sampling ? CONTROL_RESUME : CONTROL_STATUS, "", err) ||
	    (!opcontrol->state.pid && launch(opcontrol, sampling, err)))
		return -1;
	if (sampling) {
		say(opcontrol, "Profiler running.\n", "");
		op_show_findings(&opcontrol->state.findings);
	}
	return 0;
}

static void show_trouble(struct findings *findings)
{
	session_hide_notes(findings);
	op_show_findings(findings);
}

static int dump(struct opcontrol *opcontrol, struct err *err)
{
	if (oprofiled_ask(opcontrol, CONTROL_DUMP, "", err))
		return -1;
	show_trouble(&opcontrol->state.findings);
	if (opcontrol->state.pid || opcontrol->android)
		return 0;
	return err_set(err, "Daemon not running; start it with opcontrol --start");
}

static int stop(struct opcontrol *opcontrol, bool for_good, struct err *err)
{
	if (for_good ? oprofiled_end(opcontrol, err)
		     : oprofiled_ask(opcontrol, CONTROL_PAUSE, "", err))
		return -1;
	show_trouble(&opcontrol->state.findings);
	if (opcontrol->state.pid)
		say(opcontrol,
		    for_good ? "Stopping profiling.\nKilling daemon.\n" : "Stopping profiling.\n",
		    "");
	else if (!opcontrol->android && !opcontrol->request.deinit)
		applet_say("Daemon not running");
	return 0;
}

/* In Android's dialect a setting acts at once, so the daemon is replaced. */
static int relaunch(struct opcontrol *opcontrol, bool for_events, struct err *err)
{
	bool sampling;

	if (oprofiled_ask(opcontrol, CONTROL_STATUS, "", err))
		return -1;
	if (!opcontrol->state.pid && !for_events)
		return 0;
	sampling = opcontrol->state.reply.sampling;
	if (oprofiled_end(opcontrol, err) || launch(opcontrol, sampling, err))
		return -1;
	if (for_events)
		out_text(&standard_output, "Starting oprofiled...\nReady\n");
	return 0;
}

/* Where no daemon would be left behind, goes over to the directory that the settings now name. */
static int follow_session_dir(struct opcontrol *opcontrol, struct err *err)
{
	char old[sizeof(opcontrol->session.path)];
	int pid;

	if (oprofiled_ask(opcontrol, CONTROL_NONE, "", err))
		return -1;
	pid = opcontrol->state.pid;
	TEXT_COPY(old, opcontrol->session.path);
	if (oprofiled_open(opcontrol, false, err) ||
	    oprofiled_ask(opcontrol, CONTROL_NONE, "", err))
		return -1;
	if (!pid || pid == opcontrol->state.pid)
		return 0;
	return err_set(err, "a daemon is running in %s; end it first with opcontrol --shutdown",
		       old);
}

/* It would hold the PMU, and no command of Android's dialect would reach it. */
static int end_upstream_daemon(struct err *err)
{
	struct opcontrol *upstream = sys_alloc(sizeof(*upstream));
	struct err out_of_reach;
	int rc = 0;

	if (!upstream)
		return err_memory(err);
	upstream->session = NO_SESSION;
	if (!daemonrc_load(&upstream->rc, false, &out_of_reach) &&
	    !oprofiled_open(upstream, false, &out_of_reach))
		rc = oprofiled_end(upstream, err);
	opcontrol_free(upstream);
	return rc;
}

static int configure(struct opcontrol *opcontrol, struct err *err)
{
	const struct opcontrol_request *request = &opcontrol->request;
	bool for_events = request->specs.len || request->quick || request->timer;
	bool afresh = opcontrol->android && (request->setup || request->quick || request->timer);
	int changed;

	if (afresh)
		opcontrol->rc = (struct daemonrc){ 0 };
	changed = opcontrol_apply(opcontrol, err);
	if (changed < 0 ||
	    (afresh && (oprofiled_end(opcontrol, err) || end_upstream_daemon(err))) ||
	    follow_session_dir(opcontrol, err) ||
	    ((changed || afresh) && daemonrc_save(&opcontrol->rc, opcontrol->android, err)))
		return -1;
	if (afresh && oprofiled_reset(opcontrol, NULL, err))
		return -1;
	if (opcontrol->android)
		return changed || for_events ? relaunch(opcontrol, for_events, err) : 0;
	if (changed && opcontrol->state.pid && !request->shutdown && !request->deinit)
		applet_say("warning: the new settings wait for the next daemon; end this one with "
			   "opcontrol --shutdown");
	return 0;
}

static int take_up(struct opcontrol *opcontrol, struct err *err)
{
	memset(&opcontrol->rc, 0, sizeof(opcontrol->rc));
	if (daemonrc_load(&opcontrol->rc, opcontrol->android, err))
		return -1;
	/* The usual directory may be out of this user's reach, and of no concern. */
	return oprofiled_open(opcontrol, false, err) && !opcontrol->request.session_dir ? -1 : 0;
}

static int leave_android(struct opcontrol *opcontrol, struct err *err)
{
	int rc;

	if (take_up(opcontrol, err) || oprofiled_end(opcontrol, err))
		return -1;
	rc = sys_unlink(AT_FDCWD, ANDROID_MARK, 0);
	opcontrol->android = false;
	return rc && rc != -ENOENT ? err_sys(err, rc, "remove " ANDROID_MARK) : 0;
}

/* opbox needs none of this, but scripts look in /dev/oprofile. */
static void bring_up_driver(void)
{
	static const char *const modprobe[] = { "modprobe", "-q", "oprofile", NULL };
	struct err unused;

	if (sys_user())
		return;
	if (driver_check(&unused))
		child_run(modprobe, -1, -1, -1);
	if (!driver_check(&unused))
		driver_mount();
}

static void take_down_driver(void)
{
	driver_unmount();
	sys_remove_module("oprofile");
}

static int act(struct opcontrol *opcontrol, struct err *err)
{
	const struct opcontrol_request *request = &opcontrol->request;
	bool ends = request->shutdown || request->deinit, ends_first;

	if (opcontrol->android && (request->init || request->deinit) && !request->quick &&
	    !request->timer && !on_android() && leave_android(opcontrol, err))
		return -1;
	if (ENABLED(SOURCE_OPROFILE) && request->init)
		bring_up_driver();
	ends_first = opcontrol->android || request->start || request->start_daemon;
	if (take_up(opcontrol, err) || (ends && ends_first && stop(opcontrol, true, err)) ||
	    configure(opcontrol, err) ||
	    (request->save && oprofiled_reset(opcontrol, request->save, err)) ||
	    (request->reset && oprofiled_reset(opcontrol, NULL, err)) ||
	    ((request->start || request->start_daemon) && start(opcontrol, request->start, err)) ||
	    (request->dump && dump(opcontrol, err)) ||
	    (request->stop && stop(opcontrol, false, err)) ||
	    (ends && !ends_first && stop(opcontrol, true, err)))
		return -1;
	if (ENABLED(SOURCE_OPROFILE) && request->deinit && !request->init && !ends_first)
		take_down_driver();
	return request->status ? opcontrol_status(opcontrol, err) : 0;
}

static int parse_and_act(struct opcontrol *opcontrol, const struct applet *self, char **argv,
			 struct err *err)
{
	struct opcontrol_request *request = &opcontrol->request;
	struct applet dialect = *self;
	bool bare = !argv[1], only_one = !bare && !argv[2];

	if (opcontrol->android)
		dialect.options = android_options;
	drop_verbose_values(argv);
	if (options_parse(dialect.options, OPTIONS_BY_PREFIX, argv, request, err))
		return -1;
	if (bare || request->help) {
		applet_write_help(&dialect,
				  opcontrol->android ? &standard_output : &standard_error);
		return 0;
	}
	if (request->version)
		return op_write_version(self->name);
	if (request->xen || request->domains || request->s390_buffer)
		return err_set(err,
			       "--%s is for Xen or s390, which opbox does not support; drop it",
			       request->xen       ? "xen"
			       : request->domains ? "active-domains"
						  : "s390hwsampbufsize");
	machine_find_cores(&opcontrol->machine);
	if (request->list_events)
		(opcontrol->android ? op_list_android : op_list_text)(opcontrol_core(opcontrol),
								      &standard_output);
	return request->list_events && only_one ? 0 : act(opcontrol, err);
}

static int opcontrol_main(const struct applet *self, char **argv)
{
	struct opcontrol *opcontrol = sys_alloc(sizeof(*opcontrol));
	struct err err = { 0 };
	int rc;

	if (!opcontrol) {
		err_memory(&err);
		return op_fail(self->name, &err);
	}
	opcontrol->session = NO_SESSION;
	opcontrol->own_name = argv[0];
	opcontrol->android = speaks_android(argv);
	rc = parse_and_act(opcontrol, self, argv, &err);
	opcontrol_free(opcontrol);
	return rc ? op_fail(self->name, &err) : EXIT_DONE;
}

APPLET(opcontrol, .name = "opcontrol", .summary = "Sample the whole system, in OProfile's way.",
       .usage = "OPTIONS",
       .example = "opcontrol --start --event=CPU_CYCLES:100000\nopcontrol --dump && opreport -l",
       .options = upstream_options, .main = opcontrol_main);
