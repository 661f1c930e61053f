#pragma once

/*
 * Twins are functions of one binary that even the linker knows by one name, such as the static
 * functions of two source files. They are numbered by address, an order that a rebuild seldom changes.
 */

#include "core/report/report.h"

/* Numbers the functions among the profile's frames; false for lack of memory. */
bool twins_add(struct report *report, const struct profile *profile,
	       const struct frame_name *names);
u32 twin_number(const struct report *report, const struct profile *profile,
		const struct frame_name *names, u32 frame);
bool has_twins(const struct report *report, u32 binary, u32 mangled);
