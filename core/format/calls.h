#pragma once

/* Text views of the call graph. Call these only if ENABLED(FEATURE_CALL_GRAPH). */

#include "core/format/format.h"

format_writer calls_write_tree;
format_writer calls_write_neighbours; /* the callers and callees of view->function */
/* Fails if no sample has view->function. Ask before an output file is opened, and so emptied. */
int calls_find_function(const struct view *view, struct err *err);
