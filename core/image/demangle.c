//kconfig: config FEATURE_DEMANGLE
//kconfig:	bool "Demangle C++, Rust and D names"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Links libiberty's demanglers.
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "core/base/text.h"
#include "core/image/demangle_d.h"
#include "core/image/elf_aliases.h"
#include "core/image/names.h"
#include "core/image/symbolizer_private.h"

#define CUT_MARK "..."

struct writer {
	char *at, *end;
	jmp_buf full;
};

/* A short name can expand without practical end, and libiberty offers no other way to stop it. */
static void write_part(const char *part, size_t length, void *user)
{
	struct writer *writer = user;
	size_t kept = MIN(length, (size_t)(writer->end - writer->at));

	if (!length) /* an empty Rust name comes as NULL */
		return;
	memcpy(writer->at, part, kept);
	writer->at += kept;
	*writer->at = 0;
	if (kept < length)
		longjmp(writer->full, 1);
}

static bool expand(const char *mangled, int options, char *to, size_t size)
{
	struct writer writer = { to, to + size - sizeof(CUT_MARK) };

	if (setjmp(writer.full))
		return text_append(to, size, CUT_MARK);
	/* Rust's older names are also valid C++, so it goes first. */
	if (rust_demangle_callback(mangled, options, write_part, &writer))
		return true;
	writer.at = to;
	return cplus_demangle_v3_callback(mangled, options, write_part, &writer);
}

/* `to` holds MAX_NAME_BYTES. */
static bool demangle_one(const char *name, bool with_parameters, char *to)
{
	const char *suffix = name + strcspn(name, "@");
	const char *unprefixed = text_after(name, ANDROID_LINKER_PREFIX);
	char mangled[MAX_NAME_BYTES];
	bool is_known = false;

	if (unprefixed && unprefixed[0])
		name = unprefixed;
	TEXT_FORMAT(mangled, "%.*s", (int)(suffix - name), name);
	to[0] = 0;
	if (text_after(name, "_Z") || text_after(name, "_R"))
		is_known = expand(mangled, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0), to,
				  MAX_NAME_BYTES);
	else if (text_after(name, "_D"))
		is_known = demangle_d(mangled, with_parameters, to, MAX_NAME_BYTES);
	if (is_known && to[0]) {
		text_append(to, MAX_NAME_BYTES, "%s", suffix);
		return true;
	}
	text_copy(to, MAX_NAME_BYTES, name);
	return name == unprefixed;
}

/* Folded overloads, or instances of a Rust generic, can all come out the same. */
bool demangle(const char *name, bool with_parameters, char *to, size_t size)
{
	char part[MAX_NAME_BYTES], plain[MAX_NAME_BYTES];
	bool has_changed = false;
	size_t last = 0;

	for (to[0] = 0; name;) {
		const char *mark = strstr(name, FOLDED_MARK);

		TEXT_FORMAT(part, "%.*s", (int)(mark ? (size_t)(mark - name) : strlen(name)), name);
		has_changed |= demangle_one(part, with_parameters, plain);
		if (strcmp(to + last, plain) != 0) {
			text_append(to, size, "%s", to[0] ? FOLDED_MARK : "");
			last = strlen(to);
			text_append(to, size, "%s", plain);
		}
		name = mark ? mark + strlen(FOLDED_MARK) : NULL;
	}
	return has_changed;
}
