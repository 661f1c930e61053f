#pragma once

/* opcontrol's settings, kept under OProfile's own keys so that an existing file carries over. */

#include "applets/oprofile/recording.h"

#define DAEMONRC "daemonrc"
#define SPEC_BYTES 128

struct daemonrc {
	char session_dir[sizeof(((struct session *)0)->path)];
	char vmlinux[256]; /* "none", or "" until it is chosen */
	char images[256];  /* a comma list, or "" for all */
	char kernel_range[64];
	char events[OP_MAX_EVENTS][SPEC_BYTES];
	u64 event_count;
	u64 by_lib, by_kernel, by_thread, by_cpu;
	u64 depth, timer;
	u64 buffer_size, watershed, cpu_buffer_size;
};

/* The file is in Android's session directory, or else in ~/.oprofile. Without it, all is 0. */
int daemonrc_load(struct daemonrc *rc, bool android, struct err *err);
int daemonrc_parse(struct daemonrc *rc, char *text, struct err *err);
int daemonrc_save(const struct daemonrc *rc, bool android, struct err *err);
/* With no events chosen, gives the default one. */
int daemonrc_events(const struct daemonrc *rc, struct op_events *events, struct err *err);
