#pragma once

/* Names a batch of addresses in one pass over a provider's file, whatever its size. */

#include "core/image/generated/pieces.h"

/* When code ran: by the clock and, for files with no times, by how long the file was. */
struct code_span {
	u64 from_ns, to_ns;
	u64 from_offset, to_offset;
};

struct code_question {
	u64 address;
	struct code_span span;
	struct choices choices;
	u32 id; /* the caller's */
};

typedef VEC(struct code_question) code_questions;

/* Sorts the questions, and fills in their choices from what the reader has left to read. */
void code_scan(code_provider *next, struct code_reader *reader, code_questions *questions);
/* After that. False when nothing was listed at the address. */
bool code_scan_name(code_provider *next, struct code_reader *reader,
		    const struct code_question *question, char name[MAX_NAME_BYTES]);
