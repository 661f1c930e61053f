//build: APPLET_OPCONTROL
#include "applets/oprofile/daemonrc.h"

#include <strings.h>

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/session/text_file.h"
#include "core/sys/memory.h"
#include "core/sys/process.h"

#define EVENT_KEY "CHOSEN_EVENTS_"
#define NUMBER(name, field)                                                                        \
	{                                                                                          \
		name, offsetof(struct daemonrc, field), 0                                          \
	}
#define TEXT(name, field)                                                                          \
	{                                                                                          \
		name, offsetof(struct daemonrc, field), sizeof(((struct daemonrc *)0)->field)      \
	}

static const struct key {
	char name[16];
	u16 at, text_bytes; /* 0 for a number */
} keys[] = {
	TEXT("SESSION_DIR", session_dir),
	NUMBER("NR_CHOSEN", event_count),
	NUMBER("SEPARATE_LIB", by_lib),
	NUMBER("SEPARATE_KERNEL", by_kernel),
	NUMBER("SEPARATE_THREAD", by_thread),
	NUMBER("SEPARATE_CPU", by_cpu),
	TEXT("VMLINUX", vmlinux),
	TEXT("IMAGE_FILTER", images),
	NUMBER("BUF_SIZE", buffer_size),
	NUMBER("BUF_WATERSHED", watershed),
	NUMBER("CPU_BUF_SIZE", cpu_buffer_size),
	NUMBER("CALLGRAPH", depth),
	TEXT("KERNEL_RANGE", kernel_range),
	NUMBER("TIMER", timer),
};

static int open_home(struct session *home, bool android, bool create, struct err *err)
{
	const char *base = sys_user() ? sys_env("HOME") : "/root";
	char path[sizeof(home->path)];

	TEXT_FORMAT(path, "%s/.oprofile", base ? base : "");
	return session_open(home, android ? OPROFILE_ANDROID_DIR : path, create, err);
}

/* Keys that opbox has no use for, such as XENIMAGE, are passed over. */
static bool take_pair(struct daemonrc *rc, const struct pair_walk *pair)
{
	size_t stem = strlen(EVENT_KEY);
	u64 index;

	if (!strncasecmp(pair->name, EVENT_KEY, stem))
		return parse_u64(pair->name + stem, &index) && index < OP_MAX_EVENTS &&
		       TEXT_COPY(rc->events[index], pair->value);
	for (const struct key *key = keys; key < keys + ARRAY_LEN(keys); key++) {
		void *field = (char *)rc + key->at;

		if (!names_equal(key->name, pair->name))
			continue;
		if (key->text_bytes)
			return text_copy(field, key->text_bytes, pair->value);
		return (!*pair->value || parse_u64(pair->value, field)) &&
		       rc->event_count <= OP_MAX_EVENTS;
	}
	return true;
}

int daemonrc_parse(struct daemonrc *rc, char *text, struct err *err)
{
	struct pair_walk pair = { .rest = text };

	while (pair_next(&pair))
		if (!take_pair(rc, &pair))
			return err_set(err, "line %u: %s cannot be '%s'", pair.line, pair.name,
				       pair.value);
	return 0;
}

int daemonrc_load(struct daemonrc *rc, bool android, struct err *err)
{
	struct session home;
	char *text;
	int status;

	if (open_home(&home, android, false, err))
		return err->code == -ENOENT ? 0 : -1;
	text = text_file_read(&home, DAEMONRC, err);
	status = text ? daemonrc_parse(rc, text, err) : -1;
	if (text && status)
		err_set(err, "%s/" DAEMONRC ", %s; mend or remove it", home.path, err->text);
	sys_free(text);
	session_close(&home);
	return status;
}

int daemonrc_save(const struct daemonrc *rc, bool android, struct err *err)
{
	char text[2 * sizeof(*rc)] = "";
	struct session home;
	int status;

	for (u32 i = 0; i < rc->event_count; i++)
		TEXT_APPEND(text, EVENT_KEY "%u=%s\n", i, rc->events[i]);
	for (const struct key *key = keys; key < keys + ARRAY_LEN(keys); key++) {
		const void *field = (const char *)rc + key->at;
		const char *quote;

		if (!key->text_bytes) {
			TEXT_APPEND(text, "%s=%llu\n", key->name, *(const u64 *)field);
			continue;
		}
		quote = pair_quote(field);
		if (!quote)
			return err_set(err, "%s cannot hold all of ' \" #; give another name",
				       key->name);
		TEXT_APPEND(text, "%s=%s%s%s\n", key->name, quote, (const char *)field, quote);
	}
	status = open_home(&home, android, true, err) ? -1
						      : text_file_write(&home, DAEMONRC, text, err);
	session_close(&home);
	return status;
}

int daemonrc_events(const struct daemonrc *rc, struct op_events *events, struct err *err)
{
	const char *specs[OP_MAX_EVENTS];
	word_list list = { specs, (u32)rc->event_count, OP_MAX_EVENTS };
	struct machine machine = { 0 };

	for (u32 i = 0; i < list.len; i++)
		specs[i] = rc->events[i];
	machine_find_cores(&machine);
	return op_events_parse(events, &machine, &list, OP_SAMPLED, err);
}
