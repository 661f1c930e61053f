//kconfig: config FEATURE_TRACEPOINTS
//kconfig:	bool "Tracepoints, kprobes and uprobes as events"
//kconfig:	default SET_DEFAULT
//kconfig:	select TRACEFS
#include "core/event/traced.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/event/tracefs.h"

/* Takes the name of the entry that is nearest to the one typed. Returns its distance. */
static u32 find_nearest(const char *root, const char *group, char *name, size_t size)
{
	char typed[EVENT_TEXT_BYTES];
	const char *entry;
	struct dir dir;
	u32 least = NONE;

	TEXT_COPY(typed, name);
	dir_open(&dir, "%s/events/%s", root, group);
	while ((entry = dir_next(&dir))) {
		u32 distance = names_equal(entry, typed) ? 0 : MAX(names_distance(typed, entry), 1);

		if (strcasestr(entry, typed))
			distance = MIN(distance, 2);
		if (distance < least) {
			least = distance;
			text_copy(name, size, entry);
		}
	}
	dir_close(&dir);
	return least;
}

static int find_tracepoint(struct event *event, const char *root, const char *typed_group,
			   const char *typed_name, struct err *err)
{
	char group[EVENT_TEXT_BYTES], name[EVENT_TEXT_BYTES];
	u32 distance;
	int id;

	TEXT_COPY(group, typed_group);
	TEXT_COPY(name, typed_name);
	distance = find_nearest(root, "", group, sizeof(group));
	if (distance <= 2)
		distance += (u8)find_nearest(root, group, name, sizeof(name));
	if (distance && distance <= 3)
		return err_usage(err, "there is no tracepoint %s:%s; did you mean %s:%s?",
				 typed_group, typed_name, group, name);
	id = distance ? -ENOENT : tracepoint_find(root, group, name, NULL, 0);
	if (id == -ENOENT || id == -ENOTDIR)
		return err_usage(err, "there is no tracepoint %s:%s; 'opbox events' lists them",
				 typed_group, typed_name);
	TEXT_FORMAT(event->name, "%s:%s", group, name);
	return id < 0 ? err_sys(err, id, "read the tracepoint %s", event->name) : id;
}

/* A C++ name has colons of its own, in pairs. */
static char *next_part(char **rest)
{
	char *part = *rest, *colon = part;

	while (colon && (colon = strchr(colon, ':')) && colon[1] == ':')
		colon += 2;
	*rest = colon ? colon + 1 : NULL;
	if (colon)
		*colon = 0;
	return part ? text_trim(part) : NULL;
}

int traced_parse(struct event *event, const char *group, char **rest, struct err *err)
{
	bool is_user = names_equal(group, "uprobe");
	const char *path = is_user ? next_part(rest) : NULL, *name = next_part(rest), *root;
	int id;

	*event = (struct event){ .type = PERF_TYPE_TRACEPOINT, .origin = EVENT_TRACED };
	if (!name || !*name)
		return err_usage(err,
				 "that event lacks a part; write GROUP:NAME, kprobe:FUNCTION or "
				 "uprobe:FILE:FUNCTION");
	root = tracefs_root(err);
	if (!root)
		return err_set(err, "cannot use the tracepoint or probe %s:%s: %.300s", group, name,
			       err->text);
	if (is_user) {
		if (!TEXT_FORMAT(event->name, "uprobe:%s:%s", path, name))
			TEXT_FORMAT(event->name, "uprobe:%s:%s", path_base(path), name);
		id = probe_user_function(root, path, name, err);
	} else if (names_equal(group, "kprobe")) {
		TEXT_FORMAT(event->name, "kprobe:%s", name);
		id = probe_kernel_function(root, name, err);
	} else {
		id = find_tracepoint(event, root, group, name, err);
	}
	event->config = (u64)id;
	return MIN(id, 0);
}

int traced_list(const char *only, bool in_full, void (*visit)(void *user, const char *name),
		void *user, struct err *err)
{
	const char *root = tracefs_root(err);
	char last[EVENT_TEXT_BYTES] = "", group[EVENT_TEXT_BYTES];
	struct lines all;
	u32 count = 0;

	if (!root)
		return -1;
	lines_open(&all, "%s/available_events", root);
	for (const char *name; (name = lines_next(&all)); TEXT_COPY(last, group)) {
		TEXT_FORMAT(group, "%.*s", (int)strcspn(name, ":"), name);
		if (only && !names_equal(only, group) && !names_equal(only, name))
			continue;
		count++;
		if (in_full || strcmp(group, last) != 0)
			visit(user, in_full ? name : group);
	}
	lines_close(&all);
	if (all.error)
		return err_sys(err, all.error, "list the tracepoints in %s", root);
	return only && !count
		       ? err_usage(err,
				   "there are no tracepoints '%s'; 'opbox events' lists the groups",
				   only)
		       : 0;
}
