#pragma once

/* Text views of the call graph. Call these only if ENABLED(FEATURE_CALL_GRAPH). */

#include "core/format/format.h"

format_writer calls_write_tree;
format_writer calls_write_neighbours; /* the callers and callees of view->function */
