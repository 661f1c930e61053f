/* What libdw takes from glibc and from libebl. Reading source lines needs neither. */
#include <stdlib.h>

void ebl_closebackend(void *backend)
{
}

/* Reached only from the default handler for lack of memory, which dwarf_new_oom_handler replaces. */
void error(int status, int number, const char *format, ...)
{
	abort();
}
