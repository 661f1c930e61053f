#pragma once

/* The instructions of a function, from whichever objdump on this machine knows their ISA. */

#include "core/base/file.h"
#include "core/base/vec.h"

struct disassembly_request {
	const char *path; /* of the binary */
	u64 start, end;
	const char *objdump;        /* the program to use, or NULL to find one */
	const word_list *arguments; /* more of them, or NULL */
	bool with_source;
	bool force_thumb; /* as the file does not say so */
};

struct disassembly_line {
	u64 address;
	u32 text;        /* the whole line, for disassembly_text */
	u32 instruction; /* the part after the address; 0 on a line that is no instruction */
};

struct disassembly {
	VEC(struct disassembly_line) lines;
	byte_buffer text;
	u32 instructions;
};

/* Fills an empty one. False when no objdump gave any instruction. */
bool disassemble(struct disassembly *disassembly, const struct disassembly_request *request);
const char *disassembly_text(const struct disassembly *disassembly, u32 text);
void disassembly_free(struct disassembly *disassembly);
