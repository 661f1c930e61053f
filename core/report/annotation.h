#pragma once

/* The samples of functions by instruction and source line, and the source text to show them in. */

#include "core/base/file.h"
#include "core/image/disassembly.h"
#include "core/report/report.h"

#define FUNCTION_FIELDS (BY_SYMBOL | FIELD_START)
#define ANNOTATION_FIELDS (FUNCTION_FIELDS | FIELD_ADDRESS | FIELD_LINE)

/* Whether two places with all those fields lie in one function of one build. */
bool same_function(const struct place_key *a, const struct place_key *b);
/* Orders places by function. */
int compare_functions(const struct place_key *a, const struct place_key *b);

/* Fills in all of the request that the place's function gives; false if its binary is not here. */
bool function_code(const struct report *report, const struct place_key *place,
		   struct disassembly_request *request);

/* Sets `force_thumb` for a request whose path and addresses are filled in. */
void function_find_state(struct disassembly_request *request);

/* Opens a source file under one of `dirs`, trying ever less of its path. */
bool source_open_under(struct lines *lines, const char *path, const word_list *dirs);
/* The same, or else where it was at build time. It may then be newer than its binary. */
bool source_open(struct lines *lines, const char *path, const word_list *dirs, const char *binary,
		 bool *is_newer);
/* A line of source or assembly, with its tabs and without its control codes. */
void out_code(struct out *out, const char *text);
