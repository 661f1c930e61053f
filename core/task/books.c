//build: SOURCE_POLL WAITS
#include "core/base/parse.h"
#include "core/sys/clock.h"
#include "core/sys/process.h"
#include "core/task/proc.h"

bool proc_read_books(i32 pid, i32 tid, struct books *books)
{
	char text[80];
	const char *at = text;

	file_read_text(text, sizeof(text), "/proc/%d/task/%d/schedstat", pid, tid);
	return scan_u64(&at, 10, &books->ran_ns) && scan_u64(&at, 10, &books->delayed_ns) &&
	       scan_u64(&at, 10, &books->arrivals);
}

/* Our own use of the CPU tells. */
bool proc_books_are_fine(void)
{
	i32 self = sys_pid();
	struct books own;

	sys_sleep(1); /* the kernel brings them up to date at a switch */
	return proc_read_books(self, self, &own) &&
	       own.ran_ns > 10000 + sys_clock(CLOCK_THREAD_CPUTIME_ID) / 1000;
}
