#include "core/base/err.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/sys/process.h"

static int fill(struct err *err, bool usage, const char *format, va_list args) PRINTF(3, 0);
static int fill(struct err *err, bool usage, const char *format, va_list args)
{
	struct err fresh = { .usage = usage };

	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	*err = fresh;
	return -1;
}

int err_set(struct err *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fill(err, false, format, args);
	va_end(args);
	return -1;
}

int err_usage(struct err *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fill(err, true, format, args);
	va_end(args);
	return -1;
}

static const char *next_step(int code)
{
	switch (-code) {
	case ENOENT:
	case ENOTDIR:
	case EISDIR:
	case ELOOP:
	case ENAMETOOLONG:
		return "check the path";
	case EACCES:
	case EPERM:
		return "check the permissions, or run as root";
	case EROFS:
		return "choose a writable place";
	case ENOSPC:
	case EDQUOT:
	case EFBIG:
		return "free some space, or choose another place";
	case EPIPE:
	case ETIMEDOUT:
		return "check its reader";
	case EMFILE:
	case ENFILE:
		return "raise the limit with ulimit -n";
	case ENOMEM:
		return sys_memory_is_limited() ? "too little is free here, so copy the profile to "
						 "a host and report there"
					       : "free some memory and try again";
	default:
		return "try again, and look in dmesg if it lasts";
	}
}

int err_sys(struct err *err, int code, const char *action, ...)
{
	va_list args;

	va_start(args, action);
	fill(err, false, action, args);
	va_end(args);
	err_set(err, "cannot %.400s: %s; %s", err->text, strerror(-code), next_step(code));
	err->code = code;
	return -1;
}

int err_memory(struct err *err)
{
	return err_sys(err, -ENOMEM, "allocate");
}

int err_lacks(struct err *err, const char *what, const char *symbol)
{
	return err_set(err, "this build has no %s; build it with CONFIG_%s=y", what, symbol);
}
