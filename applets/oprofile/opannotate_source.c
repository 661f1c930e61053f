//build: APPLET_OPANNOTATE
/* opannotate --source. */
#include <fnmatch.h>
#include <limits.h>

#include "applets/oprofile/opannotate.h"
#include "applets/output.h"
#include "core/image/files.h"
#include "core/report/annotation.h"
#include "core/report/tree_file.h"
#include "core/sys/file.h"

static bool matches_any(const word_list *lists, const char *path)
{
	char pattern[PATH_MAX];

	vec_each(lists, each)
		for (const char *list = *each; text_next_item(&list, pattern, sizeof(pattern));)
			if (!fnmatch(pattern, path, 0) || !fnmatch(pattern, path_base(path), 0))
				return true;
	return false;
}

/* Adds each address to its line and file, and lists the files to write, the hottest first. */
static void count_lines(struct opannotate *job, id_list *files)
{
	const struct opannotate_request *request = job->request;
	struct op_table *table = &job->table;

	vec_each(&job->symbols, id) {
		const struct op_symbol *symbol = &table->symbols.at[*id];

		for (u32 item = symbol->first_address; item != NONE;
		     item = table->items.at[item].next) {
			struct source_line at =
				op_source_line(table, symbol, table->items.at[item].key.part);

			if (!at.file)
				continue;
			op_item_add_all(table, op_item(table, OP_FILE, at.file, 0), item);
			op_item_add_all(table, op_item(table, OP_LINE, at.file, at.line), item);
		}
	}
	for (u32 item = 0; item < table->items.len; item++) {
		const char *path = op_text(table, table->items.at[item].key.owner);

		if (table->items.at[item].key.kind == OP_FILE &&
		    op_passes_threshold(table, item, NONE) &&
		    (!request->include_files.len || matches_any(&request->include_files, path)) &&
		    !matches_any(&request->exclude_files, path))
			op_list_add(table, files, item);
	}
	op_sort(table, files, op_compare_samples);
}

static bool open_source(const struct opannotate_request *request, const char *path,
			struct lines *source)
{
	char dir[PATH_MAX];
	const char *one = dir, *rest = path;
	const word_list dirs = { &one, 1 }, no_dirs = { 0 };
	bool is_newer;

	vec_each(&request->base_dirs, each)
		for (const char *list = *each; text_next_item(&list, dir, sizeof(dir));)
			if (rest == path && text_after(path, dir))
				rest = text_after(path, dir);
	vec_each(&request->search_dirs, each)
		for (const char *list = *each; text_next_item(&list, dir, sizeof(dir));)
			if (source_open_under(source, rest, &dirs))
				return true;
	return source_open(source, path, &no_dirs, "", &is_newer);
}

static void write_file_total(const struct opannotate *job, u32 file_item, struct out *out)
{
	const struct op_table *table = &job->table;
	struct op_item_key no_line = { 0, OP_LINE, table->items.at[file_item].key.owner };

	out_text(out, "/* \n * Total samples for file : \"");
	opannotate_write_commented(op_text(table, no_line.owner), out);
	out_text(out, "\"\n * \n * ");
	opannotate_write_counts(job, file_item, out);
	if (table_find(&table->items, &no_line) != NONE) {
		out_text(out, "\n * \n * Of which on no line: ");
		opannotate_write_counts(job, table_find(&table->items, &no_line), out);
	}
	out_text(out, "\n */\n\n\n");
}

static int by_line(const struct op_table *table, u32 a, u32 b)
{
	u32 left = table->symbols.at[a].line, right = table->symbols.at[b].line;

	return (left > right) - (left < right);
}

static void write_lines(struct opannotate *job, u32 file, struct lines *source, struct out *out)
{
	struct op_table *table = &job->table;
	struct op_item_key key = { 0, OP_LINE, file };
	id_list starts = { 0 };
	const char *text;
	u32 next = 0;

	vec_each(&job->symbols, id)
		if (table->symbols.at[*id].file == file)
			op_list_add(table, &starts, *id);
	op_sort(table, &starts, by_line);
	while ((text = lines_next(source))) {
		key.part++;
		opannotate_write_margin(job, table_find(&table->items, &key), out);
		out_code(out, text);
		for (; next < starts.len && table->symbols.at[starts.at[next]].line <= key.part;
		     next++)
			opannotate_write_total(job, &table->symbols.at[starts.at[next]], out);
		out_char(out, '\n');
	}
	vec_free(&starts);
}

/* The comments go last, so that line numbers hold. */
static int write_copy(struct opannotate *job, int dir, u32 file_item, struct lines *source,
		      struct err *err)
{
	u32 file = job->table.items.at[file_item].key.owner;
	const char *path = op_text(&job->table, file);
	char whole[PATH_MAX];
	struct stat original, replaced;
	struct tree_file copy;
	struct out out = { 0 };

	if (tree_has(dir, path, &replaced)) {
		if (!sys_fstat(source->fd, &original) && original.st_dev == replaced.st_dev &&
		    original.st_ino == replaced.st_ino)
			return err_usage(
				err,
				"that would overwrite the source %s; name another --output-dir",
				path);
		TEXT_FORMAT(whole, "%s/%s", job->request->output, path);
		if (output_check(whole, err))
			return -1;
	}
	out.error = tree_file_create(&copy, dir, path, tree_copy_mode(source->fd) & 0644);
	out.fd = copy.fd;
	write_lines(job, file, source, &out);
	write_file_total(job, file_item, &out);
	opannotate_write_header(job, &out);
	out.error = tree_file_finish(&copy, out_flush(&out));
	return out.error ? err_sys(err, out.error, "write %s in %s", path, job->request->output)
			 : 0;
}

int opannotate_write_source(struct opannotate *job, struct err *err)
{
	const char *output = job->request->output;
	id_list files = { 0 };
	int rc = 0, dir = -1;

	count_lines(job, &files);
	if (!files.len)
		rc = err_set(err,
			     "no debug information available for any selected file; build with "
			     "-g, loosen the selection, or use --assembly");
	else if (output)
		rc = (dir = tree_open(output, err)) < 0 ? -1 : 0;
	else
		opannotate_write_header(job, &standard_output);
	for (u32 i = 0; !rc && i < files.len; i++) {
		u32 file = job->table.items.at[files.at[i]].key.owner;
		struct lines source;
		bool is_open = open_source(job->request, op_text(&job->table, file), &source);

		if (!output) {
			write_file_total(job, files.at[i], &standard_output);
			write_lines(job, file, &source, &standard_output);
		} else if (is_open) {
			rc = write_copy(job, dir, files.at[i], &source, err);
		}
		if (source.error)
			applet_say("warning: unable to open for reading: %s; see --search-dirs",
				   op_text(&job->table, file));
		lines_close(&source);
	}
	sys_close(dir);
	vec_free(&files);
	return rc;
}
