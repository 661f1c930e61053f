#pragma once

/* The background collector. */

#include "core/session/control.h"

struct daemon;

struct daemon_plan {
	const struct recording *recording;
	struct store_place place;
	/* The hooks may be NULL, and run in the collector's process. */
	void *user;
	/* With the lock held and the collector open, before it starts. May change daemon->place. */
	int (*prepare)(struct daemon *daemon, struct err *err);
	/* After the start, and then about once a second. Returns when it is next due, or ~0. */
	u64 (*tend)(struct daemon *daemon);
	/* Carries out a command other than status and dump. */
	int (*obey)(struct daemon *daemon, const struct control_request *request, struct err *err);
};

struct daemon {
	const struct daemon_plan *plan;
	struct session *session;
	struct store_place place;
	u64 removed_ns; /* when the profile was first seen to be gone, or 0 */
	struct collector collector;
};

/* Returns once the collector samples, or has failed. It holds nothing of its caller's. */
int daemon_launch(struct session *session, const struct daemon_plan *plan, struct err *err);
/* Goes on in a new profile. The one so far is finished and named `keep_as`, or dropped for NULL. */
int daemon_renew(struct daemon *daemon, const char *keep_as, struct err *err);
