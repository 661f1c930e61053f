#pragma once

/* --follow: a target of names, whose processes come and go. */

#include "core/task/target.h"

static inline bool follow_is_on(const struct target *target)
{
	return ENABLED(FEATURE_FOLLOW) && target->following.is_on;
}

int follow_name(struct target *target, const char *name, struct err *err);
/* Where no process has a name yet, a stand-in lets the settings be tried at once. */
int follow_begin(struct target *target, struct err *err);
const struct target_root *follow_root(const struct target *target, i32 pid); /* or NULL */
/* Drops the roots that have ended, and adds processes that now bear a name as new ones. */
void follow_look(struct target *target);
/* Whether a root is new. One that `tasks` knows has inherited the events, and is not. */
bool follow_has_news(struct target *target, const struct tasks *tasks);
/* Lists the threads afresh: those of the roots, and of the children in `tasks` that still run. */
void follow_regroup(struct target *target, struct tasks *tasks);
