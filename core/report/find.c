//build: FEATURE_CALL_GRAPH APPLET_ANNOTATE
#include "core/base/text.h"
#include "core/report/rows.h"

/* The start of a long name may be all template arguments, so they go unless they tell it apart. */
static void refuse_ambiguous(const char *typed, const char *one, const char *other, struct err *err)
{
	char plain[2][MAX_NAME_BYTES];
	const char *first = text_without_templates(plain[0], MAX_NAME_BYTES, one);
	const char *second = text_without_templates(plain[1], MAX_NAME_BYTES, other);
	bool alike = !strcmp(first, second);

	err_set(err,
		"'%s' is a part of several functions, such as %.120s and %.120s; give more of it",
		typed, alike ? one : first, alike ? other : second);
}

/* A narrow terminal shows vector<>::size, and people type what they see. */
static bool has_part(const char *label, const char *part)
{
	char plain[MAX_NAME_BYTES];

	return strcasestr(label, part) ||
	       strcasestr(text_without_templates(plain, sizeof(plain), label), part);
}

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
		if (!*typed || !has_part(label, typed))
			continue;
		if (*room && strcmp(room, label) != 0) {
			refuse_ambiguous(typed, room, label, err);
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
