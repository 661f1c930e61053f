/*
 * These replace the C library's, whose linear worst case costs over a kilobyte. opbox searches
 * only for short texts.
 */
#include <string.h>

__attribute__((used)) void *memmem(const void *bytes, size_t count, const void *part, size_t length)
{
	for (const char *at = bytes; count >= length; at++, count--)
		if (!memcmp(at, part, length))
			return (void *)at;
	return NULL;
}

__attribute__((used)) char *strstr(const char *text, const char *part)
{
	size_t length = strlen(part);

	while (strncmp(text, part, length))
		if (!*text++)
			return NULL;
	return (char *)text;
}
