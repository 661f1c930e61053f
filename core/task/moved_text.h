#pragma once

/* A program may put a copy of its code in anonymous memory at the same address, for huge pages. */

#include "core/task/tasks.h"

/* Whether anonymous memory that starts within a file's mapping holds that file's code. */
bool moved_text_matches(const struct mapping *file, const struct mapping_record *anonymous,
			bool is_program);
/* If anonymous memory lies where the kernel put the program, makes it a mapping of `program`. */
void moved_text_restore(struct mapping_record *anonymous, const char *program);
