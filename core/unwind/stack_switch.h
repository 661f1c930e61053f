#pragma once

#include "core/unwind/site.h"

/* Corrects a site that starts a stack, or has moved to another. Needs UNWIND_FIBRES. */
void look_for_stack_switch(struct site_finder *finder, isa_word address, bool is_caller,
			   struct site *site);
