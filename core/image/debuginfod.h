#pragma once

#include "core/base/util.h"

/*
 * Asks the servers in DEBUGINFOD_URLS, if that is set, for the "debuginfo" or the "executable" with
 * a build id. `path` holds PATH_MAX bytes and gets the place of the copy, whose id the caller must
 * check. Needs FEATURE_DEBUGINFOD.
 */
bool debuginfod_find(const char *kind, const char *build_id, char *path);
