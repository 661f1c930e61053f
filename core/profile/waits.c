//kconfig: config WAITS
//kconfig:	bool "--off-cpu: record and report where threads wait, and for whom"
//kconfig:	depends on TIMELINE && UNWIND_CODE
//kconfig:	select TRACEFS
//kconfig:	default SET_DEFAULT
#include "core/profile/profile.h"

u32 profile_wait_context(struct profile *profile, u32 thread, u32 event,
			 const struct wait_key *wait)
{
	struct context_key key = { thread, NONE, event, table_intern(&profile->waits, wait) + 1 };

	if (thread == NONE || event == NONE || !key.wait)
		return NONE;
	return table_intern(&profile->contexts, &key);
}

const struct wait_key *profile_wait_of(const struct profile *profile, u32 context)
{
	static const struct wait_key vague = { STATE_SLEEPING, WAKER_UNKNOWN, NONE, NONE, NONE };
	const struct context_key *where = &profile->contexts.at[context].key;

	if (event_kind(profile->events.at[where->event].flags) != EVENT_WAITING_TIME)
		return NULL;
	return where->wait ? &profile->waits.at[where->wait - 1].key : &vague;
}

u32 profile_wait_event(const struct profile *profile)
{
	vec_each(&profile->events, event)
		if (event_kind(event->flags) == EVENT_WAITING_TIME)
			return (u32)(event - profile->events.at);
	return NONE;
}

u32 profile_clock_event(const struct profile *profile)
{
	vec_each(&profile->events, event)
		if (event_kind(event->flags) == EVENT_CPU_TIME && !(event->flags & EVENT_IS_TIMING))
			return (u32)(event - profile->events.at);
	return NONE;
}

void wait_tame(struct wait_key *wait)
{
	if (wait->state == STATE_RUNNING || wait->state >= THREAD_STATES)
		wait->state = STATE_SLEEPING;
	if (wait->waker_kind >= WAKER_KINDS ||
	    (wait->waker_kind == WAKER_THREAD && wait->waker == NONE))
		wait->waker_kind = WAKER_UNKNOWN;
}

const char *thread_state_name(enum thread_state state)
{
	static const char names[THREAD_STATES][9] = { "running", "runnable", "sleeping", "io" };

	return names[state];
}
