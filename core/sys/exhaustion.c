#include "core/sys/exhaustion.h"

/* The linker's --wrap gives these names. NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);

static bool ran_out;
static void (*way_out)(void);

static void *checked(void *block, size_t bytes)
{
	if (!block && bytes) {
		ran_out = true;
		if (way_out)
			way_out();
	}
	return block;
}

__attribute__((used)) void *__wrap_malloc(size_t bytes)
{
	return checked(__real_malloc(bytes), bytes);
}

__attribute__((used)) void *__wrap_calloc(size_t count, size_t bytes)
{
	return checked(__real_calloc(count, bytes), count * bytes);
}

__attribute__((used)) void *__wrap_realloc(void *block, size_t bytes)
{
	return checked(__real_realloc(block, bytes), bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

bool sys_memory_ran_out(void)
{
	return ran_out;
}

void sys_on_exhaustion(void (*escape)(void))
{
	way_out = escape;
}
