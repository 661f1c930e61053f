//build: FEATURE_JIT
/* A perf map that the collector never saw, as when jcmd writes it after the recording. */
#include "core/image/files.h"
#include "core/image/generated/generated.h"
#include "core/image/generated/owner.h"
#include "core/image/generated/scan.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"

int late_map_open(i32 pid, const struct profile_run *run)
{
	u64 booted_ns = sys_clock(CLOCK_REALTIME) - sys_clock(CLOCK_BOOTTIME);
	struct code_owner owner = code_owner_guess(pid, 0);
	struct stat st;
	int fd;

	code_owner_read(&owner);
	if (owner.started_ns && booted_ns + owner.started_ns > profile_run_end_ns(run))
		return -ESRCH; /* another process has the pid now */
	fd = code_owner_open_map(&owner, &st);
	if (fd < 0 || stamp_of(&st).modified_ns >= run->start_ns)
		return fd;
	sys_close(fd);
	return -ESTALE;
}

void names_from_late_map(struct lookup *lookup, int fd)
{
	code_questions questions = { 0 };
	char name[MAX_NAME_BYTES];
	struct code_reader reader;
	struct stat st;

	if (fd < 0)
		return;
	code_reader_start(&reader, fd, 0, sys_fstat(fd, &st) ? 0 : (u64)st.st_size);
	reader.takes_tail = true;
	lookup->out_of_memory |= !vec_reserve(&questions, lookup->queries.len);
	vec_each(&lookup->queries, query)
		if (!query->end && !lookup->out_of_memory)
			questions.at[questions.len++] =
				(struct code_question){ .address = query->address,
							.span.to_offset = UINT64_MAX };
	code_scan(perf_map_next, &reader, &questions);
	vec_each(&questions, question)
		if (code_scan_name(perf_map_next, &reader, question, name))
			lookup_symbol(lookup, question->address, 1, RANK_LATEST, name);
	vec_free(&questions);
	sys_close(fd);
}
