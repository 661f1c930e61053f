//build: FEATURE_DEMANGLE
#include "core/image/demangle_d.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "core/base/text.h"
#include "core/sys/memory.h"

#define MAX_ALLOCATED_BYTES (1U << 20)

/* The demangler has no argument for its allocator. */
static struct {
	char *mangled;
	size_t allocated;
	jmp_buf out_of_memory;
} job;

/*
 * These two stand in for libiberty's, which exit. References let a short name expand without
 * practical end; spoiling the name then makes the demangler give up, and free what it holds.
 */
void *xrealloc(void *block, size_t bytes)
{
	job.allocated += bytes;
	if (job.allocated > MAX_ALLOCATED_BYTES)
		memset(job.mangled, '?', strlen(job.mangled));
	block = sys_realloc(block, bytes);
	if (!block)
		longjmp(job.out_of_memory, 1);
	return block;
}

void *xmalloc(size_t bytes)
{
	return xrealloc(NULL, bytes);
}

/* A function ends in its parameters, and perhaps words such as "const". */
static void drop_parameters(char *name)
{
	char *at = strrchr(name, ')');
	u32 depth = 0;

	if (!at || (at[1] && at[1] != ' '))
		return;
	for (; at > name; at--) {
		depth += (u32)(*at == ')') - (u32)(*at == '(');
		if (depth)
			continue;
		if (at[-1] != '!') /* those of a template */
			*at = 0;
		return;
	}
}

bool demangle_d(char *mangled, bool with_parameters, char *to, size_t size)
{
	bool is_known;
	char *plain;

	job.mangled = mangled;
	job.allocated = 0;
	if (setjmp(job.out_of_memory))
		return false;
	plain = dlang_demangle(mangled, DMGL_DLANG);
	is_known = plain && job.allocated <= MAX_ALLOCATED_BYTES;
	if (is_known && !with_parameters)
		drop_parameters(plain);
	if (is_known)
		text_copy(to, size, plain);
	sys_free(plain);
	return is_known;
}
