//kconfig: config FEATURE_DEMANGLE
//kconfig:	bool "Demangle C++ and Rust names"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Links libiberty's demanglers.
#include <libiberty/demangle.h>
#include <setjmp.h>

#include "core/base/text.h"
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

bool demangle(const char *name, bool with_parameters, char *to, size_t size)
{
	const char *suffix = name + strcspn(name, "@");
	char mangled[MAX_NAME_BYTES];

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return false;
	TEXT_FORMAT(mangled, "%.*s", (int)(suffix - name), name);
	to[0] = 0;
	if (!expand(mangled, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0), to, size))
		return false;
	text_append(to, size, "%s", suffix);
	return to[0];
}
