//build: APPLET_OPCONTROL
#include <limits.h>

#include "applets/oprofile/opcontrol.h"
#include "core/base/parse.h"
#include "core/base/text.h"

u32 opcontrol_counters(const struct opcontrol *opcontrol)
{
	const char *type = op_cpu_type(opcontrol_core(opcontrol));

	if (text_after(type, "arm/armv7") || text_after(type, "arm/armv8"))
		return 5;
	return text_after(type, "arm/") ? 3 : 2;
}

static int set_events(struct opcontrol *opcontrol, struct err *err)
{
	struct op_events *events = &opcontrol->events;
	struct daemonrc *rc = &opcontrol->rc;
	const char *cycles = "CPU_CYCLES";
	word_list quick = { &cycles, 1, 1 };
	const word_list *specs = opcontrol->request.specs.len ? &opcontrol->request.specs : &quick;

	if (op_events_parse(events, &opcontrol->machine, specs,
			    opcontrol->android ? OP_ANDROID : OP_SAMPLED, err))
		return -1;
	if (opcontrol->android && events->len > opcontrol_counters(opcontrol))
		return err_usage(err, "too many events; give at most %u",
				 opcontrol_counters(opcontrol));

	for (u32 i = 0; i < events->len; i++)
		op_event_format(&events->at[i], rc->events[i], SPEC_BYTES);
	rc->event_count = events->len;
	rc->timer = false;
	return 0;
}

static int set_separation(struct daemonrc *rc, const char *list, struct err *err)
{
	char word[32];

	rc->by_lib = rc->by_kernel = rc->by_thread = rc->by_cpu = false;
	while (text_next_item(&list, word, sizeof(word))) {
		bool all = names_equal(word, "all"), thread = all || names_equal(word, "thread");
		bool kernel = all || names_equal(word, "kernel");
		bool lib = kernel || names_equal(word, "lib") || names_equal(word, "library");
		bool cpu = all || names_equal(word, "cpu");

		if (!lib && !thread && !cpu && !names_equal(word, "none"))
			return err_usage(
				err,
				"--separate cannot be '%s'; use none, lib, kernel, thread, "
				"cpu or all",
				word);
		rc->by_lib |= lib;
		rc->by_kernel |= kernel;
		rc->by_thread |= thread;
		rc->by_cpu |= cpu;
	}
	return 0;
}

static int add_text(char *to, size_t size, const char *text, struct err *err)
{
	if (!text[strcspn(text, "\r\n")] && text_append(to, size, "%s", text))
		return 0;
	return err_usage(err, "'%s' makes a setting too long; use one line of under %zu bytes",
			 text, size);
}

/* Later calls may come from other directories. */
static int add_path(char *to, size_t size, const char *path, struct err *err)
{
	char here[PATH_MAX];
	int rc = *path == '/' ? 0 : sys_realpath(".", here);

	if (rc)
		return err_sys(err, rc, "find the current directory");
	if (*path != '/' &&
	    ((here[1] && add_text(to, size, here, err)) || add_text(to, size, "/", err)))
		return -1;
	return add_text(to, size, path, err);
}

/* A name that is no file here may be a pattern, and stays as it is. */
static int set_images(struct daemonrc *rc, const char *list, struct err *err)
{
	char name[PATH_MAX], real[PATH_MAX];

	*rc->images = 0;
	while (text_next_item(&list, name, sizeof(name))) {
		if (names_equal(name, "all")) {
			*rc->images = 0;
			break;
		}
		if (add_text(rc->images, sizeof(rc->images), *rc->images ? "," : "", err) ||
		    add_text(rc->images, sizeof(rc->images), sys_realpath(name, real) ? name : real,
			     err))
			return -1;
	}
	return 0;
}

static int set_number(u64 *number, const char *option, const char *text, struct err *err)
{
	if (!text || parse_u64(text, number))
		return 0;
	return err_usage(err, "--%s cannot be '%s'; give a whole number", option, text);
}

static int set_kernel(struct daemonrc *rc, const struct opcontrol_request *request, struct err *err)
{
	if (request->vmlinux && request->no_vmlinux)
		return err_usage(err, "--vmlinux and --no-vmlinux contradict; give one");
	if (request->no_vmlinux)
		TEXT_COPY(rc->vmlinux, "none");
	if (request->vmlinux) {
		int unreadable = sys_access(request->vmlinux, R_OK);

		if (unreadable)
			return err_sys(err, unreadable, "read the vmlinux file %s",
				       request->vmlinux);
		*rc->vmlinux = 0;
		if (add_path(rc->vmlinux, sizeof(rc->vmlinux), request->vmlinux, err))
			return -1;
	}
	if (!request->kernel_range)
		return 0;
	*rc->kernel_range = 0;
	return add_text(rc->kernel_range, sizeof(rc->kernel_range), request->kernel_range, err);
}

int opcontrol_apply(struct opcontrol *opcontrol, struct err *err)
{
	const struct opcontrol_request *request = &opcontrol->request;
	struct daemonrc *rc = &opcontrol->rc;
	const struct daemonrc before = *rc;

	if (request->session_dir) {
		*rc->session_dir = 0;
		if (!*request->session_dir)
			return err_usage(err, "--session-dir is empty; give a directory");
		if (add_path(rc->session_dir, sizeof(rc->session_dir), request->session_dir, err))
			return -1;
	}
	if (request->timer && (request->specs.len || request->quick))
		return err_usage(err, "--timer takes the place of events; give one or the other");
	if (request->timer) {
		rc->timer = true;
		rc->event_count = 0;
	}
	if (set_number(&rc->depth, "callgraph", request->depth, err) ||
	    set_number(&rc->buffer_size, "buffer-size", request->buffer_size, err) ||
	    set_number(&rc->watershed, "buffer-watershed", request->watershed, err) ||
	    set_number(&rc->cpu_buffer_size, "cpu-buffer-size", request->cpu_buffer_size, err) ||
	    set_kernel(rc, request, err) ||
	    (request->separate && set_separation(rc, request->separate, err)) ||
	    (request->images && set_images(rc, request->images, err)) ||
	    ((request->specs.len || request->quick) && set_events(opcontrol, err)))
		return -1;
	return memcmp(rc, &before, sizeof(before)) != 0;
}
