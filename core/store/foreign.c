//kconfig: config FEATURE_FOREIGN_FILES
//kconfig:	bool "Recognise perf.data, and profiles that a terminal has mangled"
//kconfig:	default SET_DEFAULT
#include "core/store/foreign.h"

#include "core/base/file.h"

const char *foreign_kind(int fd, const u8 header[HEADER_BYTES])
{
	u8 start[1024] = { 0 };

	memcpy(start, header, HEADER_BYTES);
	file_read_all(fd, start + HEADER_BYTES, sizeof(start) - HEADER_BYTES);
	if (!memcmp(start, "PERFILE2", 8) || !memcmp(start, "2ELIFREP", 8))
		return "is a perf.data file; convert it with 'opbox import'";
	/* A terminal adds CR, standard error comes first, and PowerShell writes UTF-16. */
	if (memmem(start, sizeof(start), "opbox\r", 6) ||
	    memmem(start, sizeof(start), FILE_MAGIC, MAGIC_BYTES) ||
	    memmem(start, sizeof(start), "o\0p\0b\0o\0x\0\r", 11))
		return "was changed by a terminal or mixed with text; use 'adb exec-out' or 'ssh "
		       "-T', "
		       "with 2>/dev/null";
	return NULL;
}
