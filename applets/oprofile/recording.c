//build: APPLET_OPERF APPLET_OPCONTROL
#include "applets/oprofile/recording.h"

#include "core/base/text.h"

word_list op_event_words(const struct op_events *events, const char *words[OP_MAX_EVENTS])
{
	for (u32 i = 0; i < events->len; i++)
		words[i] = events->at[i].text;
	return (word_list){ words, events->len, events->len };
}

void op_note_settings(struct profile_run *run, unsigned separation, const char *more)
{
	char text[sizeof(run->settings)], list[32];

	TEXT_FORMAT(list, "%s%s%s%s", separation & OP_BY_LIB ? ",lib" : "",
		    separation & OP_BY_KERNEL ? ",kernel" : "",
		    separation & OP_BY_THREAD ? ",thread" : "",
		    separation & OP_BY_CPU ? ",cpu" : "");
	TEXT_FORMAT(text, "--separate=%s%s %s", *list ? list + 1 : "none", more, run->settings);
	TEXT_COPY(run->settings, text);
}

int op_check_vmlinux(const char *path, struct err *err)
{
	int rc = sys_access(path, R_OK);

	return rc ? err_sys(err, rc, "read the vmlinux file %s", path) : 0;
}
