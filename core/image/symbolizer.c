#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/names.h"
#include "core/image/symbolizer_private.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

/* The frames and saved names of each image, as lists threaded through two arrays. */
struct image_lists {
	u32 first_frame, first_name; /* id + 1, as are the links */
	u8 trouble;                  /* a binary_state that earns a finding */
};

struct job {
	struct symbolizer *symbolizer;
	struct profile *profile;
	struct image_lists *images;
	u32 *next_frame, *next_name;
	char boot_id[40];
};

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

static bool offer_kallsyms_copy(struct lookup *lookup, const char *path)
{
	struct stat st;
	int fd = open_regular(path, 0, &st);

	if (fd >= 0)
		names_from_kallsyms(lookup, fd, false);
	return fd >= 0;
}

static void offer_given_kernel(struct job *job, const char *boot_id, struct lookup *lookup)
{
	const struct symbolizer *symbolizer = job->symbolizer;
	const char *release = job->profile->run.kernel;
	char path[PATH_MAX];

	if (names_from_vmlinux(lookup, symbolizer_text(symbolizer, symbolizer->vmlinux), release))
		return;
	vec_each(symbolizer->symfs, dir) {
		TEXT_FORMAT(path, "%s/vmlinux", *dir);
		if (names_from_vmlinux(lookup, path, release))
			return;
		TEXT_FORMAT(path, "%s/kallsyms-%s", *dir, path_base(boot_id));
		if (offer_kallsyms_copy(lookup, path))
			return;
		TEXT_FORMAT(path, "%s/kallsyms", *dir);
		if (offer_kallsyms_copy(lookup, path))
			return;
	}
}

/* Asks the running kernel only if it is the one that was recorded. */
static void offer_kernel_names(struct job *job, u32 image, struct lookup *lookup)
{
	const char *boot_id =
		profile_text(job->profile, job->profile->images.at[image].key.identity);
	bool is_wanted = false;

	vec_each(&lookup->queries, query)
		is_wanted |= query->address && !query->end;
	if (!is_wanted)
		return;
	if (boot_id[0] && !strcmp(boot_id, job->boot_id) &&
	    kallsyms_shows_addresses(kallsyms_open_live()) > 0)
		names_from_kallsyms(lookup, kallsyms_open_live(), true);
	else if (ENABLED(FEATURE_DEBUG_FILES))
		offer_given_kernel(job, boot_id, lookup);
}

static void take_answers(struct job *job, struct lookup *lookup, enum image_kind kind)
{
	struct symbolizer *symbolizer = job->symbolizer;
	u32 last_name = 0, name = 0;
	char module[80];

	vec_each(&lookup->queries, query) {
		struct frame_name *frame = &symbolizer->names.at[query->id];
		u64 origin =
			kind == IMAGE_KERNEL ? (query->end ? query->start : query->address) : 0;

		if (query->name != last_name)
			name = symbolizer_intern(symbolizer, lookup_name(lookup, query));
		last_name = query->name;
		frame->address = query->address - origin;
		if (!query->end)
			continue;
		frame->name = name;
		frame->start = query->start - origin;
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
	struct image_key key = job->profile->images.at[image].key;
	const char *path = profile_text(job->profile, key.path);
	u32 id;

	if (!path[0])
		path = key.kind == IMAGE_CUT ? "[cut]" : "[unknown]";
	key.path = symbolizer_intern(symbolizer, path);
	key.identity = symbolizer_intern(symbolizer, profile_text(job->profile, key.identity));
	id = table_intern(&symbolizer->binaries, &key);
	symbolizer->out_of_memory |= id == NONE;
	return id == NONE ? 0 : id;
}

static void name_image(struct job *job, u32 image)
{
	struct symbolizer *symbolizer = job->symbolizer;
	u32 id = binary_of(job, image);
	struct binary *binary = &symbolizer->binaries.at[id];
	enum image_kind kind = binary->key.kind;
	char mark = symbolizer_text(symbolizer, binary->key.identity)[0];
	bool has_build_id = kind != IMAGE_KERNEL && mark > '!' && mark != '~';
	bool may_open = kind == IMAGE_FILE && binary->state <= BINARY_FOUND;
	bool has_saved_names = job->images[image].first_name;
	struct lookup lookup = { 0 };
	struct elf_file *elf = NULL;

	for (u32 link = job->images[image].first_frame; link; link = job->next_frame[link - 1]) {
		struct frame_key key = { job->profile->frames.at[link - 1].key.offset, id };

		if (ENABLED(FEATURE_NAME_CACHE) &&
		    name_cache_recall(symbolizer, &key, &symbolizer->names.at[link - 1]))
			continue;
		symbolizer->names.at[link - 1] = (struct frame_name){
			.image = binary->key.path,
			.build_id = has_build_id ? binary->key.identity : 0,
			.binary = id,
			.address = kind == IMAGE_KERNEL ? 0 : key.offset,
		};
		if (may_open)
			elf = binary_open(symbolizer, binary);
		may_open = false;
		/* What was saved came from the file that ran, and this may be a stripped twin. */
		if (ENABLED(FEATURE_DEBUG_FILES) && elf && has_saved_names && !elf->debug &&
		    !elf_section_of_type(elf, SHT_SYMTAB)) {
			elf_close(elf);
			elf = NULL;
		}
		if (elf)
			lookup_add_offset(&lookup, elf, key.offset, link - 1);
		else
			lookup_add(&lookup, key.offset, link - 1);
	}
	lookup_sort(&lookup);
	if (elf)
		names_from_elf(&lookup, elf);
	else
		offer_saved_names(job, image, &lookup);
	if (kind == IMAGE_KERNEL)
		offer_kernel_names(job, image, &lookup);
	if (!strcmp(symbolizer_text(symbolizer, binary->key.path), "[vectors]"))
		for (size_t i = 0; i < ARRAY_LEN(arm_helpers); i++)
			lookup_symbol(&lookup, arm_helpers[i].offset, arm_helpers[i].size,
				      RANK_GLOBAL, arm_helpers[i].name);
	take_answers(job, &lookup, kind);
	if (ENABLED(FEATURE_NAME_CACHE) && (elf || (kind == IMAGE_KERNEL && mark)))
		name_cache_keep(symbolizer, job->profile, &lookup, id);
	if (binary->state > BINARY_FOUND && !has_saved_names)
		job->images[image].trouble = binary->state;
	binary->paths.is_missing = job->images[image].trouble == BINARY_MISSING;
	lookup_free(&lookup);
	elf_close(elf);
}

static void report_trouble(struct job *job, enum binary_state trouble)
{
	struct profile *profile = job->profile;
	bool is_changed = trouble == BINARY_CHANGED;
	u64 all = 0, harmed = 0;
	char list[200] = "";
	u32 unlisted = 0;

	for (u32 image = 0; image < profile->images.len; image++) {
		const char *path = profile_text(profile, profile->images.at[image].key.path);

		if (job->images[image].trouble != trouble)
			continue;
		if (list[0] && strlen(list) + strlen(path) > sizeof(list) * 3 / 4)
			unlisted++;
		else
			TEXT_APPEND(list, "%s%s", list[0] ? ", " : "", path);
	}
	if (!list[0])
		return;
	if (unlisted)
		TEXT_APPEND(list, " and %u more", unlisted);
	vec_each(&profile->counts, count) {
		u32 frame = count->key.stack == NONE
				    ? NONE
				    : profile->stacks.at[count->key.stack].key.frame;

		all += count->samples;
		if (frame != NONE &&
		    job->images[profile->frames.at[frame].key.image].trouble == trouble)
			harmed += count->samples;
	}
	finding_add(&profile->findings, is_changed ? FINDING_IMAGE_CHANGED : FINDING_IMAGE_MISSING,
		    is_changed || harmed > all / 2 ? SEVERITY_WARNING : SEVERITY_NOTE,
		    "give --symfs a directory that holds the binaries that ran",
		    "no names from %s: %s", list,
		    is_changed ? "not the file that ran" : "cannot be read here");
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
	id_list links = { 0 };

	file_read_text(job.boot_id, sizeof(job.boot_id), "/proc/sys/kernel/random/boot_id");
	if (ENABLED(APPLET_IMPORT))
		symbolizer->ended_here_ns =
			is_this_machine(&profile->run) ? profile_run_end_ns(&profile->run) : 0;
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
		report_trouble(&job, BINARY_CHANGED);
		report_trouble(&job, BINARY_MISSING);
	}
	sys_free(job.images);
	vec_free(&links);
	if (!symbolizer->out_of_memory)
		return symbolizer->names.at;
	err_memory(err);
	return NULL;
}
