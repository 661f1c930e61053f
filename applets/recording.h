#pragma once

/* The options that several applets share. */

#include "applets/options.h"
#include "core/source/recording.h"

extern const struct option target_options[];    /* for struct target_request */
extern const struct option recording_options[]; /* for struct recording, its target included */

#define FOLLOW_WAITS "opbox: no process has that name yet; waiting for one"
