/*
 * Usage: paths COUNTER-FILE
 * Stays busy in 1,024 call paths, each 22 frames deep from main to leaf, until it is killed. It
 * counts its work in the file, where `measure` reads it.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAME __attribute__((noipa)) static unsigned

FRAME leaf(unsigned value)
{
	for (int i = 0; i < 2000; i++)
		value = value * 1664525 + 1013904223;
	return value;
}

/* Two frames, the second chosen by one bit of the path. The additions prevent tail calls. */
#define LEVEL(bit, next)                                                                           \
	FRAME left##bit(unsigned path)                                                             \
	{                                                                                          \
		return next(path) + 1;                                                             \
	}                                                                                          \
	FRAME right##bit(unsigned path)                                                            \
	{                                                                                          \
		return next(path) + 2;                                                             \
	}                                                                                          \
	FRAME level##bit(unsigned path)                                                            \
	{                                                                                          \
		return (path >> bit & 1 ? right##bit(path) : left##bit(path)) + 3;                 \
	}

LEVEL(9, leaf)
LEVEL(8, level9)
LEVEL(7, level8)
LEVEL(6, level7)
LEVEL(5, level6)
LEVEL(4, level5)
LEVEL(3, level4)
LEVEL(2, level3)
LEVEL(1, level2)
LEVEL(0, level1)

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;
	volatile unsigned long *counter;

	if (fd < 0 || ftruncate(fd, sizeof(*counter)))
		return 1;
	counter = mmap(NULL, sizeof(*counter), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (counter == MAP_FAILED)
		return 1;
	for (;;)
		level0((unsigned)++*counter);
}
