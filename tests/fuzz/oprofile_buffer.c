/* The decoder of the OProfile driver's buffer. The first byte picks the word size and order. */

#include "core/source/oprofile/buffer.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_sample(void *user, const struct oprofile_sample *sample)
{
	if (!sample->depth || sample->depth > OPROFILE_MAX_FRAMES || sample->pid < 0 ||
	    sample->tid < 0)
		abort();
	*(size_t *)user += sample->depth;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	size_t frames = 0, missed;
	unsigned word_bytes;

	if (!size)
		return 0;
	word_bytes = *data & 1 ? 8 : 4;
	missed = oprofile_decode(cursor_over(data + 1, size - 1, *data & 2), word_bytes,
				 check_sample, &frames);
	if ((frames + missed) * 2 * word_bytes > size) /* each takes two words */
		abort();
	return 0;
}
