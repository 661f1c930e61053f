/*
 * app NAME [MS [WHEN]]: takes its name as a child of Android's zygote does, and spins, for ever or
 * for that much CPU time. A child does the same, and is forked "before" or "after".
 */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile unsigned sink;

static __attribute__((noinline)) void draw(void)
{
	for (unsigned i = 0; i < 100000; i++)
		sink += i;
}

static void spin(long ms)
{
	while (!ms || clock() < ms * (CLOCKS_PER_SEC / 1000)) {
		draw();
		usleep(1000);
	}
}

int main(int argc, char **argv)
{
	size_t length = argc > 1 ? strlen(argv[1]) : 0;
	long ms = argc > 2 ? atol(argv[2]) : 0;
	const char *when = argc > 3 ? argv[3] : "";

	memmove(argv[0], argv[1], length + 1);
	prctl(PR_SET_NAME, argv[0] + (length > 15 ? length - 15 : 0));
	if (!strcmp(when, "before"))
		fork();
	spin(ms);
	if (!strcmp(when, "after") && !fork())
		spin(ms);
	wait(NULL);
	return 0;
}
