#pragma once

/* The screen and keys of an interactive top, with nothing that a VT100 lacks. */

#include <termios.h>

#include "core/base/util.h"

struct terminal {
	struct termios modes; /* as they were found */
	bool has_keys;
};

bool terminal_is_usable(void);
void terminal_enter(struct terminal *terminal);
void terminal_leave(struct terminal *terminal);
u32 terminal_clear(void);                     /* returns how many lines the screen has */
char terminal_key(struct terminal *terminal); /* 0 if none was pressed */
