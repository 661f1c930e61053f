#pragma once

/* The parts of opcontrol. It speaks two dialects: upstream OProfile's and Android's. */

#include "applets/applet.h"
#include "applets/oprofile/daemonrc.h"
#include "core/session/control.h"

struct opcontrol_request {
	bool init, deinit, setup, quick, timer, start_daemon, start, dump, stop, shutdown, reset;
	bool status, list_events, help, version, no_vmlinux, verbose;
	word_list specs;
	const char *save, *separate, *depth, *images, *session_dir, *vmlinux, *kernel_range;
	const char *buffer_size, *watershed, *cpu_buffer_size, *log_level;
	const char *xen, *domains, *s390_buffer;
};

struct opcontrol {
	struct opcontrol_request request;
	bool android;
	char *own_name; /* in argv, for the daemon to write its name over */
	struct machine machine;
	struct daemonrc rc;
	struct op_events events;
	struct session session; /* its `dir` is -1 while there is no directory */
	struct session_state state;
};

static inline const struct cpu_backend *opcontrol_core(const struct opcontrol *opcontrol)
{
	return opcontrol->machine.pmus[0].backend;
}

/* opcontrol_settings.c */
/* Puts the request's settings into `rc`. Returns whether there were any, or -1. */
int opcontrol_apply(struct opcontrol *opcontrol, struct err *err);
u32 opcontrol_counters(const struct opcontrol *opcontrol); /* as Android's dialect has them */

/* oprofiled.c */
int oprofiled_open(struct opcontrol *opcontrol, bool create, struct err *err);
/* Sets `state`, whose pid is 0 when no daemon runs. CONTROL_NONE only looks for that. */
int oprofiled_ask(struct opcontrol *opcontrol, enum control_command command, const char *text,
		  struct err *err);
int oprofiled_launch(struct opcontrol *opcontrol, bool sampling, struct err *err);
int oprofiled_end(struct opcontrol *opcontrol, struct err *err);
/* Empties the current samples, after saving them under `name` unless that is NULL. */
int oprofiled_reset(struct opcontrol *opcontrol, const char *name, struct err *err);

/* opcontrol_status.c */
int opcontrol_status(struct opcontrol *opcontrol, struct err *err);
