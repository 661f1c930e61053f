#include "core/report/twins.h"

#include "core/base/text.h"

#define ALL_OF_THE_NAME UINT64_MAX /* the offset of the row that counts the others */

static struct twin_key key_of(const struct profile *profile, const struct frame_name *names,
			      u32 frame)
{
	const struct frame_name *name = &names[frame];

	return (struct twin_key){
		.offset = profile->frames.at[frame].key.offset - (name->address - name->start),
		.binary = name->binary,
		.mangled = name->name,
	};
}

/* A JIT compiler puts one function at many addresses, and a linker may give it two stubs. */
static bool has_one_address(const struct report *report, const struct profile *profile,
			    const struct frame_name *names, u32 frame)
{
	return names[frame].name &&
	       profile->images.at[profile->frames.at[frame].key.image].key.kind != IMAGE_ANON &&
	       !text_ends_with(symbolizer_text(report->symbolizer, names[frame].name), "@plt");
}

static int compare_offsets(const void *first, const void *second)
{
	const struct report_twin *a = first, *b = second;

	return COMPARE(a->key.offset, b->key.offset);
}

static bool add_twin(struct report *report, const struct report_twin *twin)
{
	struct twin_key all = { ALL_OF_THE_NAME, twin->key.binary, twin->key.mangled };
	u32 counter = table_intern(&report->twins, &all), known = report->twins.len;
	u32 id = counter == NONE ? NONE : table_intern(&report->twins, &twin->key);

	if (id == known) {
		report->twins.at[id] = *twin;
		report->twins.at[id].number = report->twins.at[counter].number++;
	}
	return id != NONE && twin->path != NONE;
}

bool twins_add(struct report *report, const struct profile *profile, const struct frame_name *names)
{
	VEC(struct report_twin) found = { 0 };
	bool added = vec_reserve(&found, profile->frames.len);

	for (u32 frame = 0; added && frame < profile->frames.len; frame++)
		if (has_one_address(report, profile, names, frame))
			found.at[found.len++] = (struct report_twin){
				.key = key_of(profile, names, frame),
				.start = names[frame].start,
				.path = report_copy_text(report, names[frame].image, false),
			};
	vec_sort(&found, compare_offsets);
	vec_each(&found, twin)
		added = added && add_twin(report, twin);
	vec_free(&found);
	return added;
}

static u32 number_of(const struct report *report, struct twin_key key)
{
	u32 id = table_find(&report->twins, &key);

	return id == NONE ? 0 : report->twins.at[id].number;
}

u32 twin_number(const struct report *report, const struct profile *profile,
		const struct frame_name *names, u32 frame)
{
	return number_of(report, key_of(profile, names, frame));
}

bool has_twins(const struct report *report, u32 binary, u32 mangled)
{
	return number_of(report, (struct twin_key){ ALL_OF_THE_NAME, binary, mangled }) > 1;
}
