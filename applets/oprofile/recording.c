//build: APPLET_OPERF APPLET_OPCONTROL
#include "applets/oprofile/recording.h"

#include "applets/applet.h"
#include "core/base/text.h"

static int set_count(struct op_event *event, const struct machine *machine, u64 count,
		     struct err *err)
{
	char spec[128];

	event->count = count;
	op_event_format(event, spec, sizeof(spec));
	return op_event_parse(event, machine, spec, OP_SAMPLED, err);
}

int op_events_settle(struct op_events *events, const struct machine *machine, bool is_default,
		     bool stacks, struct err *err)
{
	if (is_default && stacks)
		return set_count(events->at, machine, events->at->count * OP_CALLGRAPH_FACTOR, err);
	for (struct op_event *event = events->at; event < events->at + events->len; event++) {
		if (event->count >= event->min_count)
			continue;
		applet_say("warning: Count %llu for event %s is below the minimum %u, which is "
			   "used instead",
			   event->count, event->name, event->min_count);
		if (set_count(event, machine, event->min_count, err))
			return -1;
	}
	op_events_warn_low(events, stacks);
	return 0;
}

word_list op_event_words(const struct op_events *events, const char *words[OP_MAX_EVENTS])
{
	for (u32 i = 0; i < events->len; i++)
		words[i] = events->at[i].text;
	return (word_list){ words, events->len, events->len };
}

static bool add_paths(char *text, size_t size, const char *option, const char *paths)
{
	return !paths || !*paths ||
	       (text_append(text, size, " %s=", option) && text_append_word(text, size, paths));
}

int op_note_view(struct profile_run *run, const struct op_view *view, struct err *err)
{
	char text[sizeof(run->settings)], list[32];

	TEXT_FORMAT(list, "%s%s%s%s", view->separation & OP_BY_LIB ? ",lib" : "",
		    view->separation & OP_BY_KERNEL ? ",kernel" : "",
		    view->separation & OP_BY_THREAD ? ",thread" : "",
		    view->separation & OP_BY_CPU ? ",cpu" : "");
	TEXT_FORMAT(text, "--separate=%s%s%s", *list ? list + 1 : "none",
		    view->no_vmlinux ? " --no-vmlinux" : "", view->timer ? " --timer" : "");
	if (view->depth)
		TEXT_APPEND(text, " --callgraph=%llu", view->depth);
	if (!add_paths(text, sizeof(text), "--image", view->images) ||
	    !add_paths(text, sizeof(text), "--vmlinux", view->vmlinux))
		return err_usage(err, "the paths of --image and --vmlinux are too long; give under "
				      "400 bytes in all");
	TEXT_APPEND(text, " %s", run->settings);
	TEXT_COPY(run->settings, text);
	return 0;
}
