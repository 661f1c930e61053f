/* A jitdump file, as the collector indexes it and as it scans it. */
#include <stdlib.h>

#include "core/image/generated/scan.h"
#include "core/sys/file.h"
#include "tests/support/memory_file.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	int fd = memory_file(data, size);
	code_questions questions = { 0 };
	struct pieces pieces = { 0 };
	char name[MAX_NAME_BYTES];
	struct code_reader reader;
	struct code_entry entry;

	code_reader_start(&reader, fd, 0, size);
	while (jitdump_next(&reader, &entry) &&
	       pieces_add(&pieces, &entry, entry.loaded_ns, entry.loaded_ns))
		if (entry.loaded_ns & 1)
			pieces_settle(&pieces);
	pieces_settle(&pieces);
	for (u64 address = 0x1000; address < 0x1400; address += 0x48) {
		struct pick pick = pieces_pick(&pieces, address, 20, 40);

		if (pick.newest && (address < pick.newest->start || address >= pick.newest->end))
			abort();
		pieces_name(&pieces, &pick.choices, name);
		*vec_push(&questions) = (struct code_question){ address, { 20, 40 } };
	}
	code_reader_start(&reader, fd, 0, size);
	code_scan(jitdump_next, &reader, &questions);
	vec_each(&questions, question)
		code_scan_name(jitdump_next, &reader, question, name);
	vec_free(&questions);
	pieces_free(&pieces);
	sys_close(fd);
	return 0;
}
