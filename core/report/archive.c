//build: APPLET_ARCHIVE APPLET_OPARCHIVE
#include "core/report/archive.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/report/tree_file.h"
#include "core/store/store.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

void archive_free(struct archive *archive)
{
	vec_free(&archive->files);
	strings_free(&archive->paths);
	strings_free(&archive->taken);
}

static int add_file(struct archive *archive, const char *from, const char *to, bool is_profile,
		    struct err *err)
{
	struct archive_file *file = vec_push(&archive->files);

	if (!file)
		return err_memory(err);
	*file = (struct archive_file){ strings_intern(&archive->paths, from),
				       strings_intern(&archive->paths, to), is_profile };
	return file->from == NONE || file->to == NONE ? err_memory(err) : 0;
}

static int pour(int from, int to, u64 *bytes)
{
	u8 chunk[32768];
	long got;
	int rc = 0;

	while (!rc && (got = sys_read(from, chunk, sizeof(chunk)))) {
		rc = got < 0 ? (int)got : file_write_all(to, chunk, (size_t)got);
		*bytes += rc ? 0 : (u64)got;
	}
	return rc;
}

static int copy_file(struct archive *archive, const char *from, const char *to, struct err *err)
{
	struct tree_file file;
	struct stat st;
	int fd, rc;

	fd = open_regular(from, 0, &st);
	if (fd == -ENOEXEC)
		return err_set(err, "%s is no regular file; save it as one first", from);
	if (fd < 0)
		return err_sys(err, fd, "read %s", from);
	rc = tree_file_create(&file, archive->dir, to, tree_copy_mode(fd));
	if (!rc)
		rc = pour(fd, file.fd, &archive->bytes);
	sys_close(fd);
	rc = tree_file_finish(&file, rc);
	return rc ? err_sys(err, rc, "copy %s to %s", from, archive->path) : 0;
}

static void write_kernel_names(struct out *out, struct symbolizer *symbolizer,
			       const struct profile *profile, const struct frame_name *names,
			       u32 image)
{
	for (u32 id = 0; id < profile->frames.len; id++) {
		const struct frame_name *name = &names[id];
		const char *module = symbolizer_text(symbolizer, name->image);
		u64 start = profile->frames.at[id].key.offset - name->address;

		if (profile->frames.at[id].key.image != image || !name->name)
			continue;
		out_printf(out, "%llx t ", start);
		out_name(out, symbolizer_text(symbolizer, name->name));
		if (strcmp(module, "[kernel]") != 0) {
			out_char(out, '\t');
			out_name(out, module);
		}
		out_printf(out, "\n%llx d end\n", start + name->size);
	}
}

/* A collector that was killed or still runs has not saved them all, and only this boot has them. */
static int add_kernel_names(struct archive *archive, struct symbolizer *symbolizer,
			    struct profile *profile, struct err *err)
{
	const struct frame_name *names = symbolizer_name_frames(symbolizer, profile, err);
	char path[NAME_MAX];
	struct tree_file file;

	if (!names)
		return -1;
	for (u32 id = 0; id < profile->images.len; id++) {
		const struct image_key *image = &profile->images.at[id].key;
		struct out out = { 0 };
		int earlier;

		if (image->kind != IMAGE_KERNEL || !image->identity)
			continue;
		TEXT_FORMAT(path, "kallsyms-%s", path_base(profile_text(profile, image->identity)));
		out.error = tree_file_create(&file, archive->dir, path, 0600);
		out.fd = file.fd;
		/* Another profile of the same boot may have left its names there. */
		earlier = sys_open(archive->dir, path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, 0);
		if (!out.error && earlier >= 0)
			out.error = pour(earlier, out.fd, &archive->bytes);
		sys_close(earlier);
		write_kernel_names(&out, symbolizer, profile, names, id);
		out.error = tree_file_finish(&file, out_flush(&out));
		if (out.error)
			return err_sys(err, out.error, "write %s/%s", archive->path, path);
	}
	return 0;
}

static int write_file(struct archive *archive, struct symbolizer *symbolizer,
		      const struct archive_file *file, struct err *err)
{
	const char *from = strings_get(&archive->paths, file->from);
	struct profile profile = { 0 };
	int rc = copy_file(archive, from, strings_get(&archive->paths, file->to), err);

	if (!rc && file->is_profile &&
	    (store_read(&profile, from, err) ||
	     add_kernel_names(archive, symbolizer, &profile, err)))
		rc = -1;
	profile_free(&profile);
	return rc;
}

int archive_write(struct archive *archive, struct symbolizer *symbolizer, struct err *err)
{
	struct stat st;
	int rc = 0;

	archive->dir = tree_open(archive->path, err);
	if (archive->dir < 0)
		return -1;
	for (u32 i = archive->files.len; !rc && i--;) { /* the profiles, which came last, first */
		const char *to = strings_get(&archive->paths, archive->files.at[i].to);

		if (tree_has(archive->dir, to, &st))
			rc = err_set(err,
				     "%s already holds %s, and an archive replaces nothing; name a "
				     "new directory",
				     archive->path, to + strspn(to, "/"));
	}
	for (u32 i = 0; !rc && i < archive->files.len; i++)
		rc = write_file(archive, symbolizer, &archive->files.at[i], err);
	sys_close(archive->dir);
	return rc;
}

int archive_add_profile(struct archive *archive, const char *from, const char *to, struct err *err)
{
	return add_file(archive, from, to, true, err);
}

/* 1 if the text is new to the archive, 0 if not, or -1. */
static int take(struct archive *archive, char kind, const char *text, struct err *err)
{
	u32 known = archive->taken.rows.len;
	char key[PATH_MAX + 1];

	TEXT_FORMAT(key, "%c%s", kind, text);
	if (strings_intern(&archive->taken, key) == NONE)
		return err_memory(err);
	return archive->taken.rows.len > known;
}

/* Two builds may have had one path. The second gets a number, and is found by its build id. */
static int add_once(struct archive *archive, const char *from, char to[PATH_MAX], struct err *err)
{
	int is_new = take(archive, '<', from, err);

	if (is_new <= 0)
		return is_new;
	is_new = take(archive, '>', to, err);
	if (is_new < 0)
		return is_new;
	if (!is_new)
		text_append(to, PATH_MAX, ".%u", archive->binaries);
	archive->binaries++;
	return add_file(archive, from, to, false, err);
}

static void cut_at_apk(char *path)
{
	char *mark = strstr(path, APK_MARK);

	if (mark && sys_access(path, F_OK))
		*mark = 0;
}

static int add_image(struct archive *archive, const struct report *report,
		     const struct report_image_key *image, struct err *err)
{
	struct binary_paths paths = symbolizer_binary(report->symbolizer, image->binary);
	const char *path = report_text(report, image->path);
	const char *debug = symbolizer_text(report->symbolizer, paths.debug);
	char from[PATH_MAX], to[PATH_MAX];

	TEXT_COPY(from, symbolizer_text(report->symbolizer, paths.code));
	TEXT_COPY(to, path);
	cut_at_apk(from);
	if (strlen(from) < strlen(symbolizer_text(report->symbolizer, paths.code)))
		cut_at_apk(to);
	if (paths.code && add_once(archive, from, to, err))
		return -1;
	TEXT_FORMAT(to, "%.*s.debug/%s", (int)(path_base(path) - path), path, path_base(debug));
	return paths.debug ? add_once(archive, debug, to, err) : 0;
}

static bool is_program(const struct report *report, u32 image)
{
	struct report_image_key key = { report->images.at[image].key.path, IMAGE_FILE };
	u32 id = table_find(&report->images, &key);

	return id != NONE && report->images.at[id].is_program;
}

int archive_add_binaries(struct archive *archive, const struct report *report, struct err *err)
{
	bool *node_used = sys_alloc((size_t)report->nodes.len + report->images.len + 1);
	bool *image_used = node_used ? node_used + report->nodes.len : NULL;
	int rc = 0;

	if (!node_used)
		return err_memory(err);
	vec_each(&report->counts, count)
		for (u32 node = count->key.node; node != NONE && !node_used[node];
		     node = report->nodes.at[node].key.caller) {
			node_used[node] = true;
			image_used[report->places.at[report->nodes.at[node].key.place].key.image] =
				true;
		}
	for (u32 id = 0; !rc && id < report->images.len; id++)
		if (image_used[id] && (!archive->programs_only || is_program(report, id)))
			rc = add_image(archive, report, &report->images.at[id].key, err);
	sys_free(node_used);
	return rc;
}
