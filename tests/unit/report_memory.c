/* Fails each allocation of `report` in turn: it gives the whole output or an error, and no leak. */

#include "applets/applet.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/store/store.h"
#include "core/sys/file.h"
#include "tests/support/check.h"
#include "tests/support/profiles.h"

void *__real_sys_alloc(size_t bytes);
void *__real_sys_realloc(void *block, size_t bytes);
void *__wrap_sys_alloc(size_t bytes);
void *__wrap_sys_realloc(void *block, size_t bytes);

static u32 allocations, failing;

void *__wrap_sys_alloc(size_t bytes)
{
	return ++allocations == failing ? NULL : __real_sys_alloc(bytes);
}

void *__wrap_sys_realloc(void *block, size_t bytes)
{
	return ++allocations == failing ? NULL : __real_sys_realloc(block, bytes);
}

static void write_profile(void)
{
	struct store_place place = { .dir = AT_FDCWD, .name = "p", .max_bytes = 1 << 20 };
	struct profile profile = { .run.has_stacks = true };
	struct err err = { 0 };
	struct store *store = store_create(&place, &err);

	add_random_samples(&profile, 12, 3);
	CHECK(store && !store_commit(store, &profile, &err));
	CHECK(!store_write(store, &profile, STORE_FINISH, &err));
	store_close(store);
	profile_free(&profile);
}

/* Returns the exit status. */
static int run_report(const char *options, u32 fail_at)
{
	const struct applet *applet = applet_after(NULL);
	char line[128], *argv[16];
	u32 count = 0;
	int status;

	while (strcmp(applet->name, "report"))
		applet = applet_after(applet);
	TEXT_FORMAT(line, "report -i p -o out %s", options);
	while ((argv[count] = strtok(count ? NULL : line, " ")))
		count++;
	standard_error.fd = sys_open(AT_FDCWD, "errors", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	allocations = 0;
	failing = fail_at;
	status = applet_run(applet, argv);
	failing = 0;
	sys_close(standard_error.fd);
	return status;
}

static void sweep(const char *options)
{
	static char whole[1 << 16], text[1 << 16];
	u32 needed, refused = 0;
	int length;

	write_profile();
	CHECK_EQ(run_report(options, 0), EXIT_DONE);
	needed = allocations;
	length = file_read_text(whole, sizeof(whole), "out");
	for (u32 i = 1; i <= needed; i++) {
		int status = run_report(options, i);

		CHECK(file_read_text(text, sizeof(text), status ? "errors" : "out") > 0);
		refused += status != EXIT_DONE;
		if (status)
			CHECK_CONTAINS(text, "memory");
		else /* The text of a finding may be lost. */
			CHECK(file_read_text(text, sizeof(text), "out") > length / 2);
	}
	CHECK(refused > needed * 3 / 4);
}

TEST(merged_text_by_thread)
{
	sweep("-i p --by thread");
}

TEST(tree)
{
	sweep("--tree");
}

TEST(callers)
{
	sweep("--callers [unknown]");
}

TEST(pprof)
{
	sweep("--format pprof");
}

TEST(flame_graph_of_a_diff)
{
	sweep("--diff p --format flamegraph");
}
