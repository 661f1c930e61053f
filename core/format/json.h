#pragma once

#include "core/format/format.h"

/* The fields that say what was sampled, with the verdict and findings. */
void view_write_json_summary(const struct view *view, struct json *json);
