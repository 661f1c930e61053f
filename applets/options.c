#include "applets/options.h"

#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/sys/clock.h"

bool option_next(struct option_walk *walk)
{
	for (;;) {
		const struct option *row = walk->next;

		if (row && row->type == OPTION_GROUP) {
			walk->outer[walk->depth++] = row;
			walk->base += row->offset;
			walk->next = row->group;
		} else if (row && row->type != OPTION_END) {
			walk->next++;
			walk->row = row;
			walk->offset = walk->base + row->offset;
			walk->name = row->words;
			walk->value = walk->name + strlen(walk->name) + 1;
			walk->help = walk->value + strlen(walk->value) + 1;
			return true;
		} else if (walk->depth) {
			row = walk->outer[--walk->depth];
			walk->base -= row->offset;
			walk->next = row + 1;
		} else {
			return false;
		}
	}
}

bool option_is_set(const struct option_walk *walk, const void *request)
{
	const void *field = (const char *)request + walk->offset;

	switch (walk->row->type) {
	case OPTION_FLAG:
		return *(const bool *)field;
	case OPTION_TEXT:
		return *(const char *const *)field;
	case OPTION_LIST:
		return ((const word_list *)field)->len;
	default:
		return *(const u64 *)field;
	}
}

int option_set(const struct option_walk *walk, void *request, const char *text, struct err *err)
{
	void *field = (char *)request + walk->offset;
	const char *wanted = "a whole number above 0", **word;
	u64 *number = field;

	switch (walk->row->type) {
	case OPTION_FLAG:
		*(bool *)field = true;
		return 0;
	case OPTION_TEXT:
		*(const char **)field = text;
		return 0;
	case OPTION_LIST:
		word = vec_push((word_list *)field);
		if (!word)
			return err_memory(err);
		*word = text;
		return 0;
	case OPTION_NUMBER:
		if (parse_count(text, number))
			return 0;
		wanted = "a whole number";
		break;
	case OPTION_SIZE:
		if (parse_size(text, number) && *number)
			return 0;
		wanted = "a size such as 512K or 16M";
		break;
	case OPTION_DURATION:
		if (parse_duration(text, SECOND, number) && *number)
			return 0;
		wanted = "a time such as 5, 0.5, 200ms or 2h";
		break;
	default:
		if (parse_count(text, number) && *number)
			return 0;
	}
	return err_usage(err, "--%s cannot be '%s'; give %s", walk->name, text, wanted);
}

static int find_long(struct option_walk *found, const struct option *table, unsigned style,
		     const char *name, struct err *err)
{
	struct option_walk walk = { .next = table };
	const char *nearest = NULL;
	u32 prefixes = 0, best = 3;

	while (option_next(&walk)) {
		bool starts = *name && text_after(walk.name, name);
		u32 distance = starts || !ENABLED(FEATURE_SUGGESTIONS)
				       ? 1
				       : names_distance(name, walk.name);

		if (*name && names_equal(walk.name, name)) {
			*found = walk;
			return 0;
		}
		if (starts && !prefixes++)
			*found = walk;
		if (ENABLED(FEATURE_SUGGESTIONS) && distance < best && *walk.name) {
			best = distance;
			nearest = walk.name;
		}
	}
	if (!strcmp(name, "help"))
		return OPTIONS_HELP;
	if ((style & OPTIONS_BY_PREFIX) && prefixes == 1)
		return 0;
	if (nearest)
		return err_usage(err, "unknown option --%s; did you mean --%s?", name, nearest);
	return err_usage(err, "unknown option --%s; --help lists the options", name);
}

/* `attached` is the value within the same word, if any; *rest is where the next word is. */
static int take_value(const struct option_walk *walk, void *request, const char *attached,
		      char ***rest, struct err *err)
{
	if (walk->row->type == OPTION_FLAG) {
		if (attached)
			return err_usage(err, "--%s takes no value; leave out '=%s'", walk->name,
					 attached);
	} else if (!attached) {
		if (!**rest)
			return err_usage(err, "--%s needs a value; add %s", walk->name,
					 walk->value);
		attached = *(*rest)++;
	}
	return option_set(walk, request, attached, err);
}

static int take_long(const struct option *table, unsigned style, const char *word, char ***rest,
		     void *request, struct err *err)
{
	const char *equals = strchr(word, '=');
	struct option_walk walk;
	char name[64];
	int rc;

	text_copy(name, MIN(sizeof(name), strcspn(word, "=") + 1), word);
	rc = find_long(&walk, table, style, name, err);
	return rc ? rc : take_value(&walk, request, equals ? equals + 1 : NULL, rest, err);
}

static int take_letters(const struct option *table, const char *letters, char ***rest,
			void *request, struct err *err)
{
	for (; *letters; letters++) {
		struct option_walk walk = { .next = table };

		do {
			if (option_next(&walk))
				continue;
			if (*letters == 'h')
				return OPTIONS_HELP;
			return err_usage(err, "unknown option -%c; --help lists the options",
					 *letters);
		} while (walk.row->letter != *letters);
		if (walk.row->type != OPTION_FLAG)
			return take_value(&walk, request, letters[1] ? letters + 1 : NULL, rest,
					  err);
		option_set(&walk, request, NULL, err);
	}
	return 0;
}

int options_parse(const struct option *table, unsigned style, char **argv, void *request,
		  struct err *err)
{
	char **rest = argv + 1, **operand = argv + 1;
	bool options_ended = false;
	int rc = 0;

	while (*rest && !rc) {
		char *word = *rest++;

		if (options_ended || word[0] != '-' || !word[1]) {
			if (!(style & (OPTIONS_THEN_COMMAND | OPTIONS_WITH_OPERANDS)))
				return err_usage(err, "unexpected '%s'; --help shows the usage",
						 word);
			*operand++ = word;
			options_ended |= (style & OPTIONS_THEN_COMMAND) != 0;
		} else if (word[1] != '-') {
			rc = take_letters(table, word + 1, &rest, request, err);
		} else if (word[2]) {
			rc = take_long(table, style, word + 2, &rest, request, err);
		} else {
			options_ended = true;
		}
	}
	*operand = NULL;
	return rc;
}

void options_free(const struct option *table, void *request)
{
	struct option_walk walk = { .next = table };

	while (option_next(&walk))
		if (walk.row->type == OPTION_LIST)
			vec_free((char *)request + walk.offset);
}

void options_write_names(const struct option *table, struct out *out)
{
	struct option_walk walk = { .next = table };

	while (option_next(&walk))
		if (walk.row->is_listed)
			out_printf(out, walk.row->letter ? "  -%c, --%s %s\n" : "     %c--%s %s\n",
				   walk.row->letter ? walk.row->letter : ' ', walk.name,
				   walk.value);
}
