#pragma once

/* How the recorded command ended. */

#include "core/base/json.h"
#include "core/profile/profile.h"

#define ENDING_BYTES 48

/* "exited with status 1", to follow "the command". */
const char *ending_format(char text[ENDING_BYTES], const struct profile_run *run);
void ending_write_json(const struct profile_run *run, const char *key, struct json *json);
/* With a status other than 0, or by a signal. */
bool ending_is_failure(const struct profile_run *run);
/* Whether the two commands may have done different jobs. */
bool endings_differ(const struct profile_run *old, const struct profile_run *new);
