#pragma once

#include "core/format/format.h"

/* The timeline's part of the page's data. Call it only if ENABLED(TIMELINE). */
int page_write_times(const struct view *view, struct json *json, struct err *err);
