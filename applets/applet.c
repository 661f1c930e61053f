#include "applets/applet.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/headroom.h"
#include "core/base/text.h"
#include "core/sys/memory.h"

struct out standard_output, standard_error;

void applet_say(const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	out_name(&standard_error, text);
	out_char(&standard_error, '\n');
	out_flush(&standard_error);
}

void applet_show_findings(struct findings *findings)
{
	vec_each(&findings->list, each) {
		if (!each->shown)
			finding_write(each, &standard_error);
		each->shown = true;
	}
	out_flush(&standard_error);
}

int applet_wants_json(const char *format, bool *json, struct err *err)
{
	*json = format && names_equal(format, "json");
	if (format && !*json && !names_equal(format, "text"))
		return err_usage(err, "unknown format '%s'; use text or json", format);
	return 0;
}

void applet_write_help(const struct applet *applet, struct out *out)
{
	out_printf(out, "Usage: opbox %s %s\n\n%s\n\n", applet->name, applet->usage,
		   applet->summary);
	if (ENABLED(FEATURE_OPTION_HELP))
		options_write_help(applet->options, out);
	else
		options_write_names(applet->options, out);
	out_text(out, "\nExample:\n");
	for (const char *line = applet->example; *line;) {
		size_t length = strcspn(line, "\n");

		out_printf(out, "  %.*s\n", (int)length, line);
		line += length + (line[length] == '\n');
	}
}

static int parse_and_run(const struct applet *applet, char **argv, struct err *err)
{
	void *request = sys_alloc(applet->request_bytes);
	int status;

	if (!request)
		return err_memory(err);
	status = options_parse(applet->options, applet->style, argv, request, err);
	if (status == OPTIONS_HELP) {
		applet_write_help(applet, &standard_output);
		status = EXIT_DONE;
	} else if (!status) {
		status = applet->run(request, argv + 1, err);
	}
	if (ENABLED(FEATURE_CLEAN_UP)) {
		options_free(applet->options, request);
		sys_free(request);
	}
	return status;
}

int applet_run(const struct applet *applet, char **argv)
{
	struct err err = { 0 };
	int status = applet->main ? applet->main(applet, argv) : parse_and_run(applet, argv, &err);
	int unwritten = out_flush(&standard_output);

	/* A reader that has seen enough, such as head, is no failure. */
	if (status >= 0 && unwritten && unwritten != -EPIPE)
		status = err_sys(&err, unwritten, "write the output");
	if (!status && headroom_ran_out())
		status = err_memory(&err);
	if (status < 0) {
		applet_say("opbox %s: %s", applet->name, err.text);
		status = err.usage ? EXIT_USAGE : EXIT_FAILED;
	}
	out_flush(&standard_error);
	return status;
}

const struct applet *applet_after(const struct applet *after)
{
	const struct applet *next = NULL;

	registry_each(applets, each)
		if ((!after || strcmp((*each)->name, after->name) > 0) &&
		    (!next || strcmp((*each)->name, next->name) < 0))
			next = *each;
	return next;
}

const struct applet *applet_named(const char *name)
{
	registry_each(applets, each)
		if (names_equal(name, (*each)->name))
			return *each;
	return NULL;
}

const struct applet *applet_for_program(const char *program)
{
	const char *own = text_after(program, "opbox");

	/* opbox-record is a link, and opbox.desktop is a renamed binary. */
	if (own)
		return applet_named(own + strspn(own, "-_."));
	for (; *program; program++)
		if (applet_named(program))
			break;
	return applet_named(program);
}
