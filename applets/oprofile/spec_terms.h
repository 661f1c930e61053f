#pragma once

/* Between the parser of specifications and the reader of sessions. */

#include "applets/oprofile/spec.h"

enum op_tag {
	TAG_NONE,
	TAG_IMAGE,
	TAG_LIB_IMAGE,
	TAG_IMAGE_EXCLUDE,
	TAG_EVENT,
	TAG_COUNT,
	TAG_UNIT_MASK,
	TAG_TGID,
	TAG_TID,
	TAG_CPU,
	TAG_SESSION,
	TAG_SESSION_EXCLUDE,
	TAG_ARCHIVE,
};

/* The value of a term of this tag on spec->side, or NULL. Valid until a string is added. */
const char *op_term_value(const struct op_spec *spec, const struct op_term *term, enum op_tag tag);
bool op_spec_selects(const void *spec, const struct report_sample *sample);
