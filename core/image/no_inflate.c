//kconfig: config FEATURE_ZLIB
//kconfig:	bool "Read compressed ELF sections"
//kconfig:	default SET_FULL
//kconfig:	help
//kconfig:	  Links zlib's inflate. Debug sections are often compressed;
//kconfig:	  symbol tables are not.
//build: !FEATURE_ZLIB

/* libelf refers to inflate whether or not it is used. These keep it out of the binary. */
#include <zlib.h>

int inflateInit_(z_streamp stream, const char *version, int stream_size)
{
	(void)stream, (void)version, (void)stream_size;
	return Z_VERSION_ERROR;
}

int inflate(z_streamp stream, int flush)
{
	(void)stream, (void)flush;
	return Z_STREAM_ERROR;
}

int inflateReset(z_streamp stream)
{
	(void)stream;
	return Z_STREAM_ERROR;
}

int inflateEnd(z_streamp stream)
{
	(void)stream;
	return Z_STREAM_ERROR;
}
