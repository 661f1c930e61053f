//build: FEATURE_CALL_GRAPH APPLET_ANNOTATE
#include "core/base/text.h"
#include "core/report/rows.h"

const char *rows_find_function(const struct report *report, const row_table *rows,
			       const char *typed, char room[MAX_NAME_BYTES], struct err *err)
{
	u32 near = NONE;

	*room = 0;
	vec_each(rows, row)
		if (report_is_called(report, row->key.place, typed))
			return typed;
	vec_each(rows, row) {
		const char *label = report_label(report, row->key.place);

		if (near == NONE && names_distance(label, typed) <= 2)
			near = row->key.place;
		if (!*typed || !strcasestr(label, typed))
			continue;
		if (*room && strcmp(room, label) != 0) {
			err_set(err,
				"'%s' is a part of several functions, such as %.120s and %.120s; "
				"give more of it",
				typed, room, label);
			return NULL;
		}
		text_copy(room, MAX_NAME_BYTES, label);
	}
	if (*room)
		return room;
	if (near == NONE)
		err_set(err,
			"no function '%s' has samples; 'opbox report --children' lists those that "
			"do",
			typed);
	else
		err_set(err, "no function '%s' has samples; did you mean '%s'?", typed,
			report_label(report, near));
	return NULL;
}
