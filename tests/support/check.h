/*
 * The unit tests' harness. It supplies main(), which runs each TEST in a process of its own, in a
 * new empty directory. Arguments choose tests by part of their name.
 *
 *	TEST(sum_is_commutative) { CHECK_EQ(sum(1, 2), sum(2, 1)); }
 */
#ifndef TESTS_SUPPORT_CHECK_H
#define TESTS_SUPPORT_CHECK_H

#include <stdint.h>

struct test {
	const char *name;
	void (*run)(void);
	struct test *next;
};

#define TEST(name)                                                                                 \
	static void test_##name(void);                                                             \
	__attribute__((constructor)) static void add_##name(void)                                  \
	{                                                                                          \
		static struct test test = { #name, test_##name, 0 };                               \
		test_add(&test);                                                                   \
	}                                                                                          \
	static void test_##name(void)

/* A check that fails ends its test. */
#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define CHECK_EQ(got, want) check_equal(__FILE__, __LINE__, #got, (int64_t)(got), (int64_t)(want))
#define CHECK_STR(got, want) check_string(__FILE__, __LINE__, #got, got, want)
#define CHECK_CONTAINS(text, part) check_contains(__FILE__, __LINE__, #text, text, part)

void test_add(struct test *test);
__attribute__((format(printf, 3, 4))) _Noreturn void test_fail(const char *file, int line,
							       const char *format, ...);
void check_equal(const char *file, int line, const char *what, int64_t got, int64_t want);
void check_string(const char *file, int line, const char *what, const char *got, const char *want);
void check_contains(const char *file, int line, const char *what, const char *text,
		    const char *part);

/* The same sequence in every test; the environment variable TEST_SEED picks another. */
uint64_t test_random(void);

#endif
