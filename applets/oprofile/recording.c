//build: APPLET_OPERF APPLET_OPCONTROL
#include "applets/oprofile/recording.h"

#include "applets/applet.h"
#include "core/base/text.h"

int op_event_set_count(struct op_event *event, const struct machine *machine, u64 count,
		       struct err *err)
{
	char spec[128];

	event->count = count;
	op_event_format(event, spec, sizeof(spec));
	return op_event_parse(event, machine, spec, OP_SAMPLED, err);
}

int op_events_raise_low(struct op_events *events, const struct machine *machine, struct err *err)
{
	for (struct op_event *event = events->at; event < events->at + events->len; event++) {
		if (event->count >= event->min_count)
			continue;
		applet_say("warning: Count %llu for event %s is below the minimum %u, which is "
			   "used instead",
			   event->count, event->name, event->min_count);
		if (op_event_set_count(event, machine, event->min_count, err))
			return -1;
	}
	return 0;
}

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
