/*
 * app NAME [MS [fork]]: takes its name as a child of Android's zygote does, and spins, for ever or
 * for that much CPU time. With "fork", a child then does the same.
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

	memmove(argv[0], argv[1], length + 1);
	prctl(PR_SET_NAME, argv[0] + (length > 15 ? length - 15 : 0));
	spin(ms);
	if (argc > 3 && !fork())
		spin(ms);
	wait(NULL);
	return 0;
}
