/* The negotiation of perf_event's features, against kernels of each age. */

#include "core/event/event.h"
#include "core/sys/file.h"
#include "tests/support/check.h"
#include "tests/support/old_perf.h"

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group);
int __wrap_sys_ioctl(int fd, unsigned long request, unsigned long argument);

static int version = 61200, opens;
static bool hides_kernel, lacks_user_stacks;

int __wrap_sys_perf_open(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	int refusal = old_perf_refusal(version, attr, pid, cpu);

	(void)group;
	opens++;
	if (refusal)
		return refusal;
	if (hides_kernel && !attr->exclude_kernel)
		return -EACCES;
	if (lacks_user_stacks && attr->sample_type & PERF_SAMPLE_STACK_USER)
		return -ENOSYS;
	return pid ? -ESRCH : sys_open(AT_FDCWD, "/dev/null", O_RDONLY, 0);
}

int __wrap_sys_ioctl(int fd, unsigned long request, unsigned long argument)
{
	(void)fd;
	(void)argument;
	return old_perf_ioctl_refusal(version, request);
}

static struct perf_support negotiated(void)
{
	struct machine machine = { 0 };

	machine_negotiate(&machine);
	return machine.perf;
}

TEST(each_kernel_is_found_to_have_what_it_has)
{
	static const int versions[] = { 20632, 20635, 20636, 20638, 30700,
					31600, 40100, 40800, 51200, 60000 };

	for (size_t i = 0; i < 2 * ARRAY_LEN(versions); i++) {
		struct perf_support found;

		version = versions[i / 2];
		hides_kernel = i % 2;
		found = negotiated();
		CHECK_EQ(found.refusal, 0);
		CHECK_EQ(found.kernel_mode, !hides_kernel);
		CHECK_EQ(found.pid_with_cpu, version > 20632);
		CHECK_EQ(found.set_period, version >= 20636);
		CHECK_EQ(found.sample_id_all, version >= 20638);
		CHECK_EQ(found.user_stack, version >= 30700);
		CHECK_EQ(found.callchain_filter, version >= 30700);
		CHECK_EQ(found.mmap2, version >= 31600);
		CHECK_EQ(found.comm_exec, version >= 31600);
		CHECK_EQ(found.clockid, version >= 40100);
		CHECK_EQ(found.max_stack, version >= 40800);
		CHECK_EQ(found.build_id, version >= 51200);
		CHECK_EQ(found.format_lost, version >= 60000);
	}
}

TEST(a_feature_that_the_isa_lacks_costs_no_other)
{
	struct perf_support found;

	lacks_user_stacks = true;
	found = negotiated();
	CHECK(!found.refusal && !found.user_stack && found.format_lost && found.mmap2);
}

TEST(a_kernel_without_perf_event_is_a_refusal)
{
	version = 20622;
	CHECK_EQ(negotiated().refusal, -ENOSYS);
}

TEST(a_current_kernel_takes_two_opens)
{
	negotiated();
	CHECK_EQ(opens, 2);
}
