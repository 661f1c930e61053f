//kconfig: config FEATURE_COUNT_HOTPLUG
//kconfig:	bool "count: follow CPUs that go offline and come back"
//kconfig:	depends on APPLET_COUNT || APPLET_OCOUNT
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  A CPU's counters stop for good when it goes offline. Without this,
//kconfig:	  count -a only warns of that.
#include "core/count/parts.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"

#define SURVEY_NS (50 * MILLISECOND)
#define CLOCK_SLACK_NS (20 * MILLISECOND) /* perf_event's clock may move in whole ticks */
#define HARMLESS_SHARE 50                 /* of the run, that may go uncounted with a note */

static u32 slot_of_counter(const struct counting *counting, const struct counter *counter)
{
	return counter->tally % counting->slots.len;
}

/* Its time has fallen behind, and not just because it was read late: it still does not move. */
static bool has_died(const struct counting *counting, const struct counter *counter, u64 passed)
{
	const struct tally *tally = &counting->tallies.at[counter->tally];
	struct probe_count again;

	return tally->now.enabled_ns + CLOCK_SLACK_NS < tally->surveyed_ns + passed &&
	       sys_read(counter->fd, &again, sizeof(again)) == sizeof(again) &&
	       tally->earlier.enabled_ns + again.enabled_ns == tally->now.enabled_ns;
}

static void close_slot(struct counting *counting, u32 slot)
{
	for (u32 i = counting->counters.len; i--;) {
		struct counter *counter = &counting->counters.at[i];
		struct tally *tally = &counting->tallies.at[counter->tally];

		if (slot_of_counter(counting, counter) != slot)
			continue;
		tally->earlier = tally->now;
		sys_close(counter->fd);
		*counter = counting->counters.at[--counting->counters.len];
	}
}

/* A CPU that is online for the first time gets a slot. NONE without memory. */
static u32 slot_of_cpu(struct counting *counting, u32 cpu)
{
	for (u32 slot = 0; slot < counting->slots.len; slot++)
		if (counting->slots.at[slot] == cpu)
			return slot;
	return counting_add_slot(counting, cpu);
}

static bool watch_cpu(struct counting *counting, u32 cpu)
{
	u32 slot = slot_of_cpu(counting, cpu);

	if (slot == NONE)
		return false;
	close_slot(counting, slot);
	return !counting_start_slot(counting, slot);
}

void counting_follow_cpus(struct counting *counting)
{
	__typeof__(counting->hotplug) *hotplug = &counting->hotplug;
	u64 passed = counting->elapsed_ns - hotplug->surveyed_ns;
	struct cpuset online, died = { 0 }, watched = { 0 };

	if (passed < SURVEY_NS && !counting->ended)
		return;
	hotplug->surveyed_ns = counting->elapsed_ns;
	vec_each(&counting->counters, counter)
		if (has_died(counting, counter, passed))
			cpuset_add(&died, counting->slots.at[slot_of_counter(counting, counter)]);
	vec_each(&counting->tallies, tally)
		tally->surveyed_ns = tally->now.enabled_ns;
	cpuset_online(&online);
	cpuset_each(&counting->target.cpus, cpu) {
		bool was_watched = cpuset_has(&hotplug->watched, cpu);
		bool is_online = cpuset_has(&online, cpu);
		bool is_intact = was_watched && is_online && !cpuset_has(&died, cpu);

		if (is_intact || (is_online && watch_cpu(counting, cpu)))
			cpuset_add(&watched, cpu);
		hotplug->is_likely |= !is_intact;
		if (!is_intact && (was_watched || is_online))
			cpuset_add(&hotplug->changed, cpu);
		if (!is_intact && is_online)
			hotplug->unwatched_ns += passed;
	}
	hotplug->watched = watched;
	finding_set_hotplug(&counting->findings, &hotplug->changed, hotplug->unwatched_ns,
			    counting->elapsed_ns / HARMLESS_SHARE,
			    "To miss nothing, keep the CPUs online.");
}
