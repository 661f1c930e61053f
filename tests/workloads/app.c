/* app NAME: takes its name as a child of Android's zygote does, and spins. */
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile unsigned sink;

static __attribute__((noinline)) void draw(void)
{
	for (unsigned i = 0; i < 100000; i++)
		sink += i;
}

int main(int argc, char **argv)
{
	size_t length = argc > 1 ? strlen(argv[1]) : 0;

	memmove(argv[0], argv[1], length + 1);
	prctl(PR_SET_NAME, argv[0] + (length > 15 ? length - 15 : 0));
	for (;;) {
		draw();
		usleep(1000);
	}
}
