#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/generated/generated.h"
#include "core/image/identity.h"
#include "core/image/names.h"
#include "core/image/symbolizer_private.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

/* The helpers in the page that 32-bit ARM kernels map at 0xffff0000. */
static const struct {
	u16 offset;
	u8 size;
	char name[19];
} arm_helpers[] = {
	{ 0xf60, 64, "__kuser_cmpxchg64" },
	{ 0xfa0, 32, "__kuser_barrier" },
	{ 0xfc0, 32, "__kuser_cmpxchg" },
	{ 0xfe0, 28, "__kuser_get_tls" },
};

struct symbolizer *symbolizer_new(const word_list *symfs, struct err *err)
{
	static const word_list no_symfs;
	struct symbolizer *symbolizer;
	struct stat st;

	if (!symfs)
		symfs = &no_symfs;
	vec_each(symfs, dir) {
		int rc = sys_stat(AT_FDCWD, *dir, &st, 0);

		if (rc < 0 || !S_ISDIR(st.st_mode)) {
			err_sys(err, rc < 0 ? rc : -ENOTDIR, "use --symfs %s", *dir);
			return NULL;
		}
	}
	symbolizer = sys_alloc(sizeof(*symbolizer));
	/* Binary 0 stands for none. */
	if (!symbolizer || table_intern(&symbolizer->binaries, &(struct image_key){ 0 }) == NONE) {
		symbolizer_free(symbolizer);
		err_memory(err);
		return NULL;
	}
	symbolizer->symfs = symfs;
	symbolizer->may_download = symfs != &no_symfs;
	return symbolizer;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	for (u32 id = 0; ENABLED(FEATURE_LINES) && id < symbolizer->binaries.len; id++)
		elf_close(symbolizer->binaries.at[id].elf);
	strings_free(&symbolizer->texts);
	table_free(&symbolizer->binaries);
	table_free(&symbolizer->known);
	vec_free(&symbolizer->names);
	vec_free(&symbolizer->symfs_files);
	sys_free(symbolizer);
}

u32 symbolizer_intern(struct symbolizer *symbolizer, const char *text)
{
	u32 id = strings_intern_bytes(&symbolizer->texts, text, MAX_NAME_BYTES);

	symbolizer->out_of_memory |= id == NONE;
	return id == NONE ? 0 : id;
}

const char *symbolizer_text(const struct symbolizer *symbolizer, u32 text)
{
	return strings_get(&symbolizer->texts, text);
}

u32 symbolizer_demangle(struct symbolizer *symbolizer, u32 name, bool with_parameters)
{
	char plain[MAX_NAME_BYTES];
	u32 id = 0;

	if (ENABLED(FEATURE_DEMANGLE) &&
	    demangle(symbolizer_text(symbolizer, name), with_parameters, plain, sizeof(plain)))
		id = symbolizer_intern(symbolizer, plain);
	return id ? id : name;
}

bool symbolizer_ran_out(const struct symbolizer *symbolizer)
{
	return symbolizer->out_of_memory;
}

struct binary_paths symbolizer_binary(const struct symbolizer *symbolizer, u32 binary)
{
	return symbolizer->binaries.at[binary].paths;
}

static void offer_saved_names(struct job *job, u32 image, struct lookup *lookup)
{
	const struct profile *profile = job->profile;

	for (u32 link = job->images[image].first_name; link; link = job->next_name[link - 1]) {
		const struct profile_name *saved = &profile->names.at[link - 1];

		lookup_enter_module(lookup, profile_text(profile, saved->module));
		/* Only a JIT compiler puts new code where other code was. */
		lookup_symbol(lookup, saved->key.start, saved->size,
			      profile->images.at[image].key.kind == IMAGE_ANON ? RANK_LATEST
									       : RANK_GLOBAL,
			      profile_text(profile, saved->key.name));
	}
}

void symbolizer_use_vmlinux(struct symbolizer *symbolizer, const char *path)
{
	symbolizer->vmlinux = symbolizer_intern(symbolizer, path);
}

/* A map may have been written since the recording, or copied from the device. */
static void offer_late_maps(struct job *job, u32 pid, struct lookup *lookup)
{
	char path[PATH_MAX];
	struct stat st;

	vec_each(job->symbolizer->symfs, dir) {
		TEXT_FORMAT(path, "%s/perf-%u.map", *dir, pid);
		names_from_late_map(lookup, open_regular(path, 0, &st));
	}
	if (job->is_this_boot || job->symbolizer->ended_here_ns)
		names_from_late_map(lookup, late_map_open((i32)pid, &job->profile->run));
}

/* A lookup may count from anywhere; what matters is how far into its function each frame lies. */
static void take_answers(struct job *job, struct lookup *lookup, enum image_kind kind)
{
	struct symbolizer *symbolizer = job->symbolizer;
	u32 last_name = 0, name = 0;
	char module[80];

	vec_each(&lookup->queries, query) {
		struct frame_name *frame = &symbolizer->names.at[query->id];

		if (!query->end)
			continue;
		if (query->name != last_name)
			name = symbolizer_intern(symbolizer, lookup_name(lookup, query));
		last_name = query->name;
		if (kind == IMAGE_KERNEL)
			frame->address = query->address - query->start;
		frame->name = name;
		frame->start = frame->address - (query->address - query->start);
		frame->size = query->end - query->start;
		if (query->module) {
			TEXT_FORMAT(module, "[%s]", lookup_module(lookup, query));
			frame->image = symbolizer_intern(symbolizer, module);
		}
	}
	symbolizer->out_of_memory |= lookup->out_of_memory;
}

static u32 binary_of(struct job *job, u32 image)
{
	struct symbolizer *symbolizer = job->symbolizer;
	const struct profile *profile = job->profile;
	struct image_key key = profile->images.at[image].key;
	const char *path = profile_text(profile, key.path);
	u32 id, row = table_find(&profile->files, &image);

	if (!path[0])
		path = key.kind == IMAGE_CUT ? "[cut]" : "[unknown]";
	key.path = symbolizer_intern(symbolizer, path);
	key.identity = symbolizer_intern(symbolizer, profile_text(profile, key.identity));
	if (key.kind == IMAGE_ANON)
		key.size = key.modified_ns = 0;
	id = table_intern(&symbolizer->binaries, &key);
	symbolizer->out_of_memory |= id == NONE;
	if (id == NONE)
		return 0;
	if (row != NONE) {
		const struct profile_file *file = &profile->files.at[row];
		struct binary *binary = &symbolizer->binaries.at[id];

		if (ENABLED(FEATURE_NAME_CACHE) && binary->knows_shift &&
		    binary->code_shift != file->code_shift)
			table_free(&symbolizer->known); /* its offsets mean other code now */
		binary->identity_kind = (u8)file->identity_kind;
		binary->knows_shift = file->identity_kind <= IDENTITY_CODE_HASH;
		binary->code_shift = file->code_shift;
	}
	return id;
}

static bool recall(struct job *job, u32 frame, u32 binary)
{
	struct frame_key key = { job->profile->frames.at[frame].key.offset, binary };

	return ENABLED(FEATURE_NAME_CACHE) &&
	       name_cache_recall(job->symbolizer, &key, &job->symbolizer->names.at[frame]);
}

static void start_names(struct job *job, u32 image, u32 id)
{
	const struct binary *binary = &job->symbolizer->binaries.at[id];
	bool is_kernel = binary->key.kind == IMAGE_KERNEL;
	bool has_build_id = !is_kernel && binary->identity_kind == IDENTITY_BUILD_ID;

	for (u32 link = job->images[image].first_frame; link; link = job->next_frame[link - 1]) {
		u64 offset = job->profile->frames.at[link - 1].key.offset;

		job->symbolizer->names.at[link - 1] = (struct frame_name){
			.image = binary->key.path,
			.build_id = has_build_id ? binary->key.identity : 0,
			.binary = id,
			.address = is_kernel ? 0 : offset + binary->code_shift,
		};
	}
}

/* The file may know more than was saved: it can be the twin of a stripped one, and have lines. */
static void name_from_file(struct job *job, u32 image, u32 id)
{
	struct symbolizer *symbolizer = job->symbolizer;
	struct binary *binary = &symbolizer->binaries.at[id];
	struct lookup lookup = { 0 };
	struct elf_file *elf = NULL;

	for (u32 link = job->images[image].first_frame; link; link = job->next_frame[link - 1]) {
		u64 offset = job->profile->frames.at[link - 1].key.offset;

		if (recall(job, link - 1, id))
			continue;
		if (!elf && !(elf = binary_open(symbolizer, binary)))
			break;
		if (binary->knows_shift)
			offset += binary->code_shift - elf_code_shift(elf);
		if (elf_offset_to_address(elf, offset, &symbolizer->names.at[link - 1].address))
			lookup_add(&lookup, symbolizer->names.at[link - 1].address, link - 1);
	}
	if (!elf)
		return;
	lookup_sort(&lookup);
	names_from_elf(&lookup, elf);
	take_answers(job, &lookup, IMAGE_FILE);
	if (ENABLED(FEATURE_NAME_CACHE))
		name_cache_keep(symbolizer, job->profile, &lookup, id);
	lookup_free(&lookup);
	elf_close(elf);
}

static void name_the_rest(struct job *job, u32 image, u32 id)
{
	struct symbolizer *symbolizer = job->symbolizer;
	const struct image_key *key = &symbolizer->binaries.at[id].key;
	bool is_known_kernel = key->kind == IMAGE_KERNEL && key->identity, is_whole = true;
	struct lookup lookup = { 0 };

	for (u32 link = job->images[image].first_frame; link; link = job->next_frame[link - 1])
		if (!symbolizer->names.at[link - 1].name &&
		    !(is_known_kernel && recall(job, link - 1, id)))
			lookup_add(&lookup, job->profile->frames.at[link - 1].key.offset, link - 1);
	lookup_sort(&lookup);
	offer_saved_names(job, image, &lookup);
	vec_each(&lookup.queries, query)
		is_whole &= query->end != 0;
	if (key->kind == IMAGE_KERNEL)
		offer_kernel_names(job, image, &lookup);
	if (ENABLED(FEATURE_JIT) && key->kind == IMAGE_ANON && !is_whole)
		offer_late_maps(job, key->owner, &lookup);
	if (!strcmp(symbolizer_text(symbolizer, key->path), "[vectors]"))
		for (size_t i = 0; i < ARRAY_LEN(arm_helpers); i++)
			lookup_symbol(&lookup, arm_helpers[i].offset, arm_helpers[i].size,
				      RANK_GLOBAL, arm_helpers[i].name);
	take_answers(job, &lookup, key->kind);
	if (ENABLED(FEATURE_NAME_CACHE) && is_known_kernel)
		name_cache_keep(symbolizer, job->profile, &lookup, id);
	lookup_free(&lookup);
}

static void name_image(struct job *job, u32 image)
{
	u32 id = binary_of(job, image);
	struct binary *binary = &job->symbolizer->binaries.at[id];
	struct image_state *state = &job->images[image];

	start_names(job, image, id);
	if (binary->key.kind == IMAGE_FILE && binary->state <= BINARY_FOUND)
		name_from_file(job, image, id);
	state->is_at_hand = binary->state == BINARY_FOUND;
	state->has_symbols = binary->has_symbols;
	state->refused_a_copy = binary->refused_a_copy;
	name_the_rest(job, image, id);
	if (binary->state > BINARY_FOUND && !state->first_name)
		state->trouble = binary->state;
	binary->paths.is_missing = state->trouble == BINARY_MISSING;
	binary->paths.has_only_saved_names = binary->state > BINARY_FOUND && !state->trouble;
}

static void link_lists(struct job *job)
{
	const struct profile *profile = job->profile;

	for (u32 i = profile->frames.len; i; i--) {
		u32 *first = &job->images[profile->frames.at[i - 1].key.image].first_frame;

		job->next_frame[i - 1] = *first;
		*first = i;
	}
	for (u32 i = profile->names.len; i; i--) {
		u32 *first = &job->images[profile->names.at[i - 1].key.image].first_name;

		job->next_name[i - 1] = *first;
		*first = i;
	}
}

const struct frame_name *symbolizer_name_frames(struct symbolizer *symbolizer,
						struct profile *profile, struct err *err)
{
	struct job job = { symbolizer, profile };
	char boot_id[sizeof(profile->run.boot_id)];
	id_list links = { 0 };

	job.is_this_boot =
		file_read_text(boot_id, sizeof(boot_id), "/proc/sys/kernel/random/boot_id") > 0 &&
		!strcmp(boot_id, profile->run.boot_id);
	if (ENABLED(APPLET_IMPORT))
		symbolizer->ended_here_ns =
			is_this_machine(&profile->run) ? profile_run_end_ns(&profile->run) : 0;
	symbolizer->is_foreign = ENABLED(APPLET_IMPORT) && !symbolizer->ended_here_ns &&
				 !strcmp(profile->run.source, "import");
	symbolizer->profiles++;
	symbolizer->names.len = 0;
	job.images = sys_alloc((profile->images.len + 1) * sizeof(*job.images));
	symbolizer->out_of_memory =
		!job.images || !vec_reserve(&links, profile->frames.len + profile->names.len) ||
		!vec_splice(&symbolizer->names, 0, 0, profile->frames.len);
	if (!symbolizer->out_of_memory) {
		job.next_frame = links.at;
		job.next_name = links.at + profile->frames.len;
		link_lists(&job);
		for (u32 image = 0; image < profile->images.len; image++)
			if (job.images[image].first_frame)
				name_image(&job, image);
		judge_unnamed_code(&job);
	}
	sys_free(job.images);
	vec_free(&links);
	if (!symbolizer->out_of_memory)
		return symbolizer->names.at;
	err_memory(err);
	return NULL;
}
