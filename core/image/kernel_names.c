/* Names, at report time, the kernel addresses that the collector did not get to. */
#include <limits.h>

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/kallsyms.h"
#include "core/image/names.h"
#include "core/image/symbolizer_private.h"

static int open_copy(const char *dir, const char *name, const char *suffix)
{
	char path[PATH_MAX];
	struct stat st;

	TEXT_FORMAT(path, "%s/%s%s", dir, name, suffix);
	return open_regular(path, 0, &st);
}

/* Most kernels move at each boot, so a copy must bear this boot's id or agree with the profile. */
static int open_kallsyms(struct job *job, u32 image, const char *dir, const char *boot_id)
{
	int fd = open_copy(dir, "kallsyms-", path_base(boot_id));

	if (fd >= 0)
		return fd;
	fd = open_copy(dir, "kallsyms", "");
	if (fd < 0)
		return fd;
	if (kallsyms_agrees(fd, job->profile, image))
		return open_copy(dir, "kallsyms", "");
	job->images[image].refused_a_copy = true;
	return -ESTALE;
}

static void offer_given_kernel(struct job *job, u32 image, const char *boot_id,
			       struct lookup *lookup)
{
	const struct symbolizer *symbolizer = job->symbolizer;
	const char *release = job->profile->run.kernel;
	char path[PATH_MAX];

	if (names_from_vmlinux(lookup, symbolizer_text(symbolizer, symbolizer->vmlinux), release))
		return;
	vec_each(symbolizer->symfs, dir) {
		int fd;

		TEXT_FORMAT(path, "%s/vmlinux", *dir);
		if (names_from_vmlinux(lookup, path, release))
			return;
		fd = open_kallsyms(job, image, *dir, boot_id);
		if (fd >= 0) {
			names_from_kallsyms(lookup, fd, false);
			return;
		}
	}
}

/* Asks the running kernel only if it is the one that was recorded. */
void offer_kernel_names(struct job *job, u32 image, struct lookup *lookup)
{
	const char *boot_id =
		profile_text(job->profile, job->profile->images.at[image].key.identity);
	bool is_wanted = false;

	vec_each(&lookup->queries, query)
		is_wanted |= query->address && !query->end;
	if (!is_wanted)
		return;
	if (job->is_this_boot && !strcmp(boot_id, job->profile->run.boot_id) &&
	    kallsyms_shows_addresses(kallsyms_open_live()) > 0)
		names_from_kallsyms(lookup, kallsyms_open_live(), true);
	else if (ENABLED(FEATURE_DEBUG_FILES))
		offer_given_kernel(job, image, boot_id, lookup);
}
