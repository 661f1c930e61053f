//build: APPLET_IMPORT

/* The binaries of a recording that holds copies of stacks, which only their tables can unwind. */

#include "core/base/cursor.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/source/import/private.h"
#include "core/sys/clock.h"
#include "core/sys/vdso.h"

#define VDSO_BYTES (64U << 10)

static struct elf_file *open_own_vdso(const struct perf_data *data, const char *identity)
{
	struct elf_file *elf = elf_open_from_process(0, sys_vdso_address(), VDSO_BYTES);

	if (elf &&
	    (identity[0] ? elf_has_build_id(elf, identity) : is_this_machine(&data->profile->run)))
		return elf;
	elf_close(elf);
	return NULL;
}

static struct elf_file *open_image(void *user, const char *path, const char *identity)
{
	struct perf_data *data = user;
	u32 text = profile_string(data->profile, path), known = table_find(&data->build_ids, &text);

	if (!identity[0] && known != NONE)
		identity = profile_text(data->profile, data->build_ids.at[known].identity);
	if (!strcmp(path, "[vdso]"))
		return open_own_vdso(data, identity);
	if (path[0] != '/')
		return NULL;
	return symbolizer_open(data->symbolizer, path, identity,
			       is_this_machine(&data->profile->run) ? data_end_ns(data) : 0);
}

u64 data_end_ns(const struct perf_data *data)
{
	if (data->stated_end_ns)
		return data->stated_end_ns;
	return data->modified_ns ? data->modified_ns : sys_clock(CLOCK_REALTIME);
}

static bool has_stack_copies(const struct perf_data *data)
{
	vec_each(&data->events, event)
		if (event->layout.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return false;
}

void data_lend_code(struct perf_data *data)
{
	if (has_stack_copies(data) && data->big_endian == HOST_IS_BIG_ENDIAN)
		image_set_open_with(sink_images(data->sink), open_image, data);
}

/* The unwinder's own advice is about the options of opbox record. */
void data_advise_on_cut_stacks(struct perf_data *data)
{
	struct findings *findings = &data->profile->findings;
	const struct finding *found = finding_of(findings, FINDING_STACKS_CUT);
	const char *advice = "Record with perf record --call-graph dwarf.";
	struct finding cut;

	if (!found)
		return;
	cut = *found;
	if (data->is_simpleperf)
		advice = "Record with simpleperf record -g, on a build that has unwind tables.";
	else if (has_stack_copies(data))
		advice = data->big_endian != HOST_IS_BIG_ENDIAN
				 ? "Import it on a CPU of the byte order that recorded it."
				 : "Give import --symfs the binaries that ran. For deep stacks, "
				   "record with --call-graph dwarf,65528.";
	finding_clear(findings, FINDING_STACKS_CUT);
	finding_set(findings, FINDING_STACKS_CUT, cut.severity, advice, "%s", cut.message);
}
