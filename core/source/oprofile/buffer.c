//build: SOURCE_OPROFILE
#include "core/source/oprofile/buffer.h"

/* Each follows a word of all ones. Any other word starts a pair of offset and counter. */
enum code {
	CODE_THREAD = 1, /* its id and its program's cookie follow */
	CODE_CPU,        /* starts each batch from a CPU */
	CODE_COOKIE,
	CODE_ENTER_KERNEL,
	CODE_LEAVE_KERNEL,
	CODE_MODULE_LOADED,
	CODE_PROCESS,
	CODE_TRACE_BEGIN, /* the next pair is a sample, and those up to the next trace its callers */
	CODE_TRACE_END,
};

struct decoder {
	struct cursor words;
	unsigned word_bytes;
	oprofile_taker *take;
	void *user;
	struct oprofile_sample sample; /* what the codes have said so far, and its frames */
	u64 cookie;
	bool in_trace, knows_task;
	u32 missed;
};

static u64 next_word(struct decoder *decoder)
{
	return cursor_uint(&decoder->words, decoder->word_bytes);
}

static void end_sample(struct decoder *decoder)
{
	if (decoder->sample.depth && decoder->knows_task)
		decoder->take(decoder->user, &decoder->sample);
	else
		decoder->missed += decoder->in_trace || decoder->sample.depth;
	decoder->sample.depth = 0;
	decoder->in_trace = false;
}

static void add_frame(struct decoder *decoder, u64 offset)
{
	struct oprofile_sample *sample = &decoder->sample;
	u64 counter = next_word(decoder);

	if (decoder->words.failed)
		return;
	if (!sample->depth)
		sample->counter = (u32)counter;
	if (sample->depth < OPROFILE_MAX_FRAMES)
		sample->frames[sample->depth++] =
			(struct oprofile_frame){ sample->in_kernel ? 0 : decoder->cookie, offset };
	if (!decoder->in_trace)
		end_sample(decoder);
}

static bool apply_code(struct decoder *decoder, u64 code)
{
	struct oprofile_sample *sample = &decoder->sample;

	/* A trace's own task and mode come before its first frame. */
	if (code == CODE_CPU || code == CODE_TRACE_BEGIN || code == CODE_TRACE_END ||
	    (sample->depth && code != CODE_COOKIE))
		end_sample(decoder);
	switch (code) {
	case CODE_THREAD:
		sample->tid = (i32)next_word(decoder);
		sample->program = next_word(decoder);
		decoder->knows_task = false;
		break;
	case CODE_PROCESS:
		sample->pid = (i32)next_word(decoder);
		decoder->knows_task = sample->pid >= 0 && sample->tid >= 0;
		break;
	case CODE_CPU:
		sample->cpu = (u32)next_word(decoder);
		decoder->cookie = 0;
		decoder->knows_task = false;
		break;
	case CODE_COOKIE:
		decoder->cookie = next_word(decoder);
		break;
	case CODE_ENTER_KERNEL:
	case CODE_LEAVE_KERNEL:
		sample->in_kernel = code == CODE_ENTER_KERNEL;
		break;
	case CODE_TRACE_BEGIN:
		decoder->in_trace = true;
		break;
	default:
		return code == CODE_MODULE_LOADED || code == CODE_TRACE_END;
	}
	return true;
}

u32 oprofile_decode(struct cursor words, unsigned word_bytes, oprofile_taker *take, void *user)
{
	struct decoder decoder = { words, word_bytes, take, user, .sample.cpu = NONE };
	u64 escape = ~0ULL >> (64 - 8 * word_bytes);

	while (cursor_left(&decoder.words) && !decoder.words.failed) {
		u64 word = next_word(&decoder);

		if (word != escape) {
			add_frame(&decoder, word);
		} else if (!apply_code(&decoder, next_word(&decoder))) {
			decoder.missed += (u32)(cursor_left(&decoder.words) / word_bytes / 2);
			break;
		}
	}
	end_sample(&decoder);
	return decoder.missed;
}
