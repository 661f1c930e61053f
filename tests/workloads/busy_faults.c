/* busy_faults SECONDS [PAGES [NAPS]]: touches fresh pages, sleeps that often, and then spins. */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	long pages = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	long naps = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

	while (pages-- > 0) {
		volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (page == MAP_FAILED)
			return 1;
		*page = 1;
		munmap((void *)page, 1);
	}
	while (naps-- > 0)
		usleep(500);
	while ((double)clock() < seconds * CLOCKS_PER_SEC)
		for (volatile int spin = 0; spin < 100000; spin++)
			continue;
	return 0;
}
