#include "tests/support/check.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct test *tests, **tests_end = &tests;
static uint64_t random_state;

void test_add(struct test *test)
{
	*tests_end = test;
	tests_end = &test->next;
}

void test_fail(const char *file, int line, const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fprintf(stderr, "%s:%d: check failed: ", file, line);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	_exit(1); /* skips the leak report, which would bury the message */
}

void check_equal(const char *file, int line, const char *what, int64_t got, int64_t want)
{
	if (got != want)
		test_fail(file, line,
			  "%s is %" PRId64 " (%#" PRIx64 "), not %" PRId64 " (%#" PRIx64 ")", what,
			  got, (uint64_t)got, want, (uint64_t)want);
}

void check_string(const char *file, int line, const char *what, const char *got, const char *want)
{
	if (got && want ? strcmp(got, want) != 0 : got != want)
		test_fail(file, line, "%s is \"%s\", not \"%s\"", what, got ? got : "(null)",
			  want ? want : "(null)");
}

void check_contains(const char *file, int line, const char *what, const char *text,
		    const char *part)
{
	if (!text || !strstr(text, part))
		test_fail(file, line, "%s is \"%s\", which lacks \"%s\"", what,
			  text ? text : "(null)", part);
}

/* SplitMix64 */
uint64_t test_random(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

static bool passes(const struct test *test)
{
	const char *temporary = getenv("TMPDIR");
	char directory[PATH_MAX];
	int status = -1;
	pid_t child;

	snprintf(directory, sizeof(directory), "%s/opbox-unit-XXXXXX",
		 temporary ? temporary : "/tmp");
	if (!mkdtemp(directory))
		FAIL("cannot make %s", directory);
	fflush(stdout);
	child = fork();
	if (child == 0) {
		CHECK(chdir(directory) == 0);
		test->run();
		exit(0);
	}
	CHECK(child > 0 && waitpid(child, &status, 0) == child);
	nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	if (WIFSIGNALED(status))
		printf("killed by signal %d\n", WTERMSIG(status));
	return status == 0;
}

static bool is_chosen(const struct test *test, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (strstr(test->name, *pattern))
			return true;
	return !*patterns;
}

int main(int argc, char **argv)
{
	const char *seed = getenv("TEST_SEED");
	int passed = 0, failed = 0;

	(void)argc;
	random_state = seed ? strtoull(seed, NULL, 0) : 1;
	for (const struct test *test = tests; test; test = test->next) {
		if (!is_chosen(test, argv + 1))
			continue;
		if (passes(test)) {
			passed++;
		} else {
			failed++;
			printf("FAILED %s\n", test->name);
		}
	}
	printf("%d passed, %d failed\n", passed, failed);
	return failed || !passed;
}
