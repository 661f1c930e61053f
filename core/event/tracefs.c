//kconfig: config TRACEFS
//kconfig:	bool
#include "core/event/tracefs.h"

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/file.h"

#define USUAL_ROOT "/sys/kernel/tracing"

const char *tracefs_root(struct err *err)
{
	static char root[128];
	struct lines mounts;
	int rc = -ENOENT;
	char *line;

	lines_open(&mounts, "/proc/mounts");
	while (rc && (line = lines_next(&mounts))) {
		char events[sizeof(root) + 8];
		const char *place;

		strsep(&line, " ");
		place = strsep(&line, " ");
		/* Before Linux 4.1 it was a part of debugfs, where it still shows. */
		if (!line || (!text_after(line, "tracefs ") && !text_after(line, "debugfs ")))
			continue;
		TEXT_FORMAT(root, "%s%s", place, *line == 'd' ? "/tracing" : "");
		TEXT_FORMAT(events, "%s/events", root);
		if (!sys_access(events, R_OK))
			rc = 0;
		else if (sys_access(events, R_OK) == -EACCES)
			rc = -EACCES;
	}
	lines_close(&mounts);
	if (!rc)
		return root;
	if (rc == -EACCES)
		err_set(err, "this user may not read tracefs, which holds the tracepoints; run as "
			     "root");
	else
		err_set(err, "tracefs is not mounted, or the kernel lacks CONFIG_EVENT_TRACING; as "
			     "root, run: mount -t tracefs nodev " USUAL_ROOT);
	return NULL;
}

static u32 number_after(const char *text, const char *label)
{
	const char *at = strstr(text, label);
	u64 number = 0;

	if (at) {
		at += strlen(label);
		scan_u64(&at, 10, &number);
	}
	return (u32)number;
}

/* The line is as "field:char prev_comm[16]; offset:8; size:16; signed:0;". */
static void read_field(char *line, struct trace_field *fields, u32 count)
{
	char *declaration = strsep(&line, ";"), *name;

	if (!line)
		return;
	if (text_ends_with(declaration, "]") && (name = strrchr(declaration, '[')))
		*name = 0;
	name = strrchr(declaration, ' ');
	for (u32 i = 0; name && i < count; i++)
		if (!strcmp(name + 1, fields[i].name)) {
			fields[i].offset = number_after(line, "offset:");
			fields[i].bytes = number_after(line, "size:");
		}
}

int tracepoint_find(const char *root, const char *group, const char *name,
		    struct trace_field *fields, u32 count)
{
	struct lines format;
	int id = 0, rc = lines_open(&format, "%s/events/%s/%s/format", root, group, name);
	char *line;

	while ((line = lines_next(&format)))
		if (text_after(line, "ID:"))
			id = (int)(number_after(line, ":") & INT32_MAX);
		else if (text_after(text_skip_space(line), "field:"))
			read_field(line, fields, count);
	lines_close(&format);
	return id ? id : rc < 0 ? rc : -ENOENT;
}
