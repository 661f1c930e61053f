#pragma once

/*
 * How commands talk to the running collector, without sockets: a request is written to a file, a
 * signal tells of it, and the reply comes in the same file. The file has its size from the start,
 * so that this works on a full disk, and nothing is written to it unasked.
 */

#include <signal.h>

#include "core/collect/collector.h"
#include "core/session/session.h"

#define CONTROL_SIGNAL SIGUSR1
#define COLLECTOR_LOCK_BYTE 0
/* These two need no write, which a full disk might refuse. */
#define HOLDING_LOCK_BYTE 1 /* the collector has stopped, and holds what it cannot write */
#define DISCARD_SIGNAL SIGUSR2

enum control_command {
	CONTROL_NONE,
	CONTROL_STATUS,
	CONTROL_DUMP,
	CONTROL_SAVE, /* `text` is the absolute path of a copy */
	CONTROL_MARK,
	CONTROL_PAUSE, /* these three only for the collector of opcontrol */
	CONTROL_RESUME,
	CONTROL_RESET, /* `text` names the samples that are saved first, or is "" */
};

struct control_request {
	u32 serial;
	u32 command;
	u64 time_ns; /* when it was made */
	char text[512];
};

/* A collector's state. The layout is the same for every word size. */
struct control_reply {
	u64 samples;
	u64 unwritten; /* of those, while writes fail */
	u16 sampling;
	u16 waiting; /* for a process of the name that it follows */
	u32 finding_count;
	struct profile_run run;
	char events[160];
	char error[sizeof(((struct err *)0)->text)]; /* "" when the command succeeded */
};

/* For the collector. */

int control_listen(struct session *session, struct err *err);
/* Gives the command that waits for an answer, if any. */
enum control_command control_take(struct session *session, struct control_request *request);
/* A NULL request leaves the last word, for whoever stops the collector. `failure` may be NULL. */
void control_answer(struct session *session, const struct control_request *request,
		    const struct collector *collector, const struct err *failure);
/* Carries out a command, unless it is one of opcontrol's, and answers. False if it failed. */
bool control_obey(struct session *session, const struct control_request *request,
		  struct collector *collector);
/* All of that for a foreground collector: call it after each collector_run. */
void session_serve(struct session *session, struct collector *collector);
/*
 * Ends a foreground collector, whose run gave `rc`, and closes the session, which may be NO_SESSION.
 * A profile that its disk cannot take is saved elsewhere, and the error names the place.
 */
int session_finish(struct session *session, struct collector *collector, int rc, struct err *err);

/* For the commands. */

struct session_state {
	i32 pid;         /* 0 when no collector runs */
	bool answered;   /* else the rest comes from the profile file */
	bool superseded; /* a new collector took the place of the one that was asked */
	bool holding;    /* it has stopped, but cannot write the profile */
	bool has_profile;
	struct findings findings; /* the caller frees them */
	struct control_reply reply;
};

/* Succeeds, with pid 0, when there is no collector. Fails when the command did. */
int session_ask(const struct session *session, enum control_command command, const char *text,
		struct session_state *state, struct err *err);
/* Never fails for a collector that is gone or mute: `profile` names the file that then tells. */
int session_status(const struct session *session, const char *profile, struct session_state *state,
		   struct err *err);
/*
 * Returns once the collector has ended, with the pid that it had and its last word. One that cannot
 * write its profile stays, and this fails, unless it is told to `discard` what is unwritten.
 */
int session_stop(const struct session *session, bool discard, struct session_state *state,
		 struct err *err);

/* Notes are shown when a collector starts, and not again at each dump. */
static inline void session_hide_notes(struct findings *findings)
{
	vec_each(&findings->list, finding)
		finding->shown |= finding->severity == SEVERITY_NOTE;
}
