//build: FEATURE_JIT
#include "core/image/generated/scan.h"

/* How many addresses an entry may hold, on average. Only hostile overlaps come near it. */
#define STEPS_PER_ITEM 256

static int by_address(const void *a, const void *b)
{
	const struct code_question *left = a, *right = b;

	return (left->address > right->address) - (left->address < right->address);
}

static u32 first_from(const code_questions *questions, u64 address)
{
	u32 first = 0;

	for (u32 step = 1U << 30; step; step /= 2)
		if (first + step <= questions->len &&
		    questions->at[first + step - 1].address < address)
			first += step;
	return first;
}

/* The last entry before the span counts, and all within it; with none of those, the first after. */
static void offer(struct code_question *question, const struct code_entry *entry)
{
	const struct code_span *span = &question->span;
	bool is_timed = entry->loaded_ns && span->to_ns;

	if (is_timed ? entry->loaded_ns <= span->from_ns : entry->offset < span->from_offset)
		question->choices.count = 0;
	if (!question->choices.count ||
	    (is_timed ? entry->loaded_ns < span->to_ns : entry->offset < span->to_offset))
		choices_add(&question->choices, entry->offset);
}

void code_scan(code_provider *next, struct code_reader *reader, code_questions *questions)
{
	i64 steps_left = (i64)questions->len * STEPS_PER_ITEM;
	struct code_entry entry;

	vec_sort(questions, by_address);
	while (questions->len && steps_left >= 0 && next(reader, &entry)) {
		steps_left += STEPS_PER_ITEM;
		for (u32 i = first_from(questions, entry.start);
		     i < questions->len && questions->at[i].address - entry.start < entry.size;
		     i++, steps_left--)
			offer(&questions->at[i], &entry);
	}
	if (steps_left < 0)
		vec_each(questions, question)
			question->choices.count = 0;
}

bool code_scan_name(code_provider *next, struct code_reader *reader,
		    const struct code_question *question, char name[MAX_NAME_BYTES])
{
	const struct choices *choices = &question->choices;
	struct code_entry entry;

	for (u32 i = 0; i < MIN(choices->count, MAX_CHOICES); i++) {
		reader->offset = choices->at[i];
		/* The file may have been rewritten since. */
		if (!next(reader, &entry) || question->address - entry.start >= entry.size)
			return false;
		choices_join(choices, i, entry.name, name);
	}
	return choices->count;
}
