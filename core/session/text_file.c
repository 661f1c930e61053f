#include "core/session/text_file.h"

#include "core/base/draft.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/store/guard.h"
#include "core/sys/memory.h"

static int read_text(const struct session *session, const char *name, char *text, struct err *err)
{
	int fd = session_file(session, name, O_RDONLY, err);
	long got;

	if (fd < 0)
		return err->code == -ENOENT ? 0 : -1;
	got = file_read_all(fd, text, MAX_SETTINGS_BYTES);
	sys_close(fd);
	if (got < 0)
		return err_sys(err, (int)got, "read %s/%s", session->path, name);
	if (got < MAX_SETTINGS_BYTES && strlen(text) == (size_t)got)
		return 0;
	return err_set(err,
		       "%s/%s is not UTF-8 text of under 16 KiB; save it as such, or remove it",
		       session->path, name);
}

char *text_file_read(const struct session *session, const char *name, struct err *err)
{
	char *text = sys_alloc(MAX_SETTINGS_BYTES);

	if (!(text ? read_text(session, name, text, err) : err_memory(err)))
		return text;
	sys_free(text);
	return NULL;
}

int text_file_write(const struct session *session, const char *name, const char *text,
		    struct err *err)
{
	struct draft draft;
	int rc = draft_open(&draft, session->dir, name, PRIVATE_FILE);

	if (rc >= 0)
		rc = draft_finish(&draft, file_write_all(rc, text, strlen(text)));
	return rc ? err_sys(err, rc, "write %s/%s", session->path, name) : 0;
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || (*value != '"' && *value != '\'') || value[length - 1] != *value)
		return value;
	value[length - 1] = 0;
	return value + 1;
}

/* A # after a blank starts a comment, unless the value's quotes are still open. */
static void cut_comment(char *line)
{
	char quote = 0, last = '=';

	for (char *at = line + 1; *at; at++) {
		bool after_blank = at[-1] == ' ' || at[-1] == '\t';

		if (*at == '#' && after_blank && (!quote || last == quote)) {
			*at = 0;
			return;
		}
		if (*at == ' ' || *at == '\t')
			continue;
		last = *at;
		if (!quote && (last == '"' || last == '\'') && (after_blank || at[-1] == '=')) {
			quote = last;
			last = 0;
		}
	}
}

bool pair_next(struct pair_walk *walk)
{
	if (!walk->line && text_after(walk->rest, "\xef\xbb\xbf"))
		walk->rest += 3;
	while (*walk->rest) {
		char *line = walk->rest, *end = line + strcspn(line, "\r\n"), *value;

		walk->rest = end + (text_after(end, "\r\n") ? 2 : *end != 0);
		walk->line++;
		*end = 0;
		line = text_trim(line);
		if (!*line || *line == '#')
			continue;
		cut_comment(line);
		end = line + strcspn(line, "= \t");
		value = end + strspn(end, " \t");
		walk->value = unquote(text_trim(value + (*value == '=')));
		*end = 0;
		walk->name = line;
		return true;
	}
	return false;
}

const char *pair_quote(const char *value)
{
	const char *quote = value[strcspn(value, " \t\v\f\"")] ? "'" : "";

	if (strchr(value, '\''))
		quote = "\"";
	/* After a quote of the kind that encloses it, a # would be read as a comment. */
	return value[strcspn(value, *quote && strchr(value, *quote) ? "#\r\n" : "\r\n")] ? NULL
											 : quote;
}
