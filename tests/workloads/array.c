/* The split workload, for scripts that give it no arguments: it runs for 0.4 seconds. */
int split_main(int argc, char **argv);

#define main split_main
#include "tests/workloads/split.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

int main(void)
{
	static char seconds[] = "0.4";

	return split_main(2, (char *[]){ seconds, seconds, NULL });
}
