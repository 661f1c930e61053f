#pragma once

/* How the tabular formats show a comparison. Call these only if ENABLED(FEATURE_DIFF). */

#include "core/format/cells.h"
#include "core/report/diff.h"

void diff_cells(struct cells *cells, const struct view *view, const struct diff_row *row);
void diff_write_json_summary(const struct view *view, struct json *json);
int diff_write_text(const struct view *view, struct out *out, struct err *err);
/* One line on what failed --fail-over. */
void diff_describe_regression(const struct view *view, char *text, size_t size);
