//kconfig: config FEATURE_NAMESAKES
//kconfig:	bool "report: parameters or source files beside functions of one name"
//kconfig:	default SET_DEFAULT
//kconfig:	help
//kconfig:	  Without it, such functions are told apart by a number.

#include "core/report/namesakes.h"

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/symbols.h"
#include "core/report/twins.h"

/* Each is tried on the functions that those before it have left alike. */
enum addition { ADD_PARAMETERS, ADD_SOURCE_FILE, ADD_NUMBER, ADDITIONS };

struct function {
	struct label_key key;
	u32 symbol, label, source_file; /* strings of the report */
};

struct likeness {
	struct likeness_key {
		u32 path, label;
	} key;
	u32 functions, numbered;
};

struct located_twin {
	struct located_key {
		u64 start;
		u32 binary, zero;
	} key;
	u32 function;
};

struct labelling {
	struct report *report;
	TABLE(struct function) functions;
	TABLE(struct located_twin) twins;
	bool failed;
};

static u32 checked(struct labelling *job, u32 id)
{
	job->failed |= id == NONE;
	return id;
}

static struct label_key key_of(const struct report *report, const struct place_key *place)
{
	return (struct label_key){ report->images.at[place->image].key.path, place->mangled,
				   place->twin };
}

static void list_functions(struct labelling *job)
{
	const struct report *report = job->report;

	vec_each(&report->places, place) {
		struct label_key key = key_of(report, &place->key);
		u32 id;

		if (!key.mangled || key.twin == ANY_TWIN || !(place->sides & 1 << report->side))
			continue;
		id = checked(job, table_intern(&job->functions, &key));
		if (id != NONE)
			job->functions.at[id].symbol = job->functions.at[id].label =
				place->key.symbol;
	}
}

/* In a symbol table, a file's name stands before its local symbols. */
static void read_source_files(struct labelling *job, u32 binary)
{
	const struct symbolizer *symbolizer = job->report->symbolizer;
	struct binary_paths paths = symbolizer_binary(symbolizer, binary);
	struct elf_symbol symbol, file = { 0 };
	struct symbol_table table;
	struct file_stamp stamp;
	struct elf_file *elf;

	if (elf_open_path(&elf, symbolizer_text(symbolizer, paths.debug ? paths.debug : paths.code),
			  &stamp))
		return;
	symbols_open(&table, elf, SHT_SYMTAB);
	for (u32 i = 0; symbols_get(&table, i, &symbol) && symbol.binding == STB_LOCAL; i++) {
		struct located_key key = { symbol.start & ~1ULL, binary };
		u32 id = symbol.type == STT_FUNC ? table_find(&job->twins, &key) : NONE;

		if (symbol.type == STT_FILE)
			file = symbol;
		if (id != NONE)
			job->functions.at[job->twins.at[id].function].source_file =
				checked(job, strings_intern(&job->report->strings,
							    path_base(symbol_name(&table, &file))));
	}
	elf_close(elf);
}

static void find_source_files(struct labelling *job)
{
	const struct report *report = job->report;
	TABLE(struct { u32 key; }) binaries = { 0 };

	vec_each(&report->twins, twin) {
		struct label_key label = { twin->path, twin->key.mangled, twin->number };
		/* The lowest bit may mark Thumb code. */
		struct located_key key = { twin->start & ~1ULL, twin->key.binary };
		u32 function = table_find(&job->functions, &label), id;

		if (function == NONE || !has_twins(report, key.binary, label.mangled))
			continue;
		checked(job, table_intern(&binaries, &key.binary));
		id = checked(job, table_intern(&job->twins, &key));
		if (id != NONE)
			job->twins.at[id].function = function;
	}
	vec_each(&binaries, binary)
		read_source_files(job, binary->key);
	table_free(&binaries);
}

static void extend(struct labelling *job, struct function *function, enum addition addition,
		   u32 number)
{
	struct report *report = job->report;
	char label[MAX_NAME_BYTES + 256];

	TEXT_COPY(label, report_text(report, function->label));
	if (addition == ADD_PARAMETERS && !report->keep_mangled)
		TEXT_COPY(label, symbolizer_text(report->symbolizer,
						 symbolizer_demangle(report->symbolizer,
								     function->key.mangled, true)));
	if (addition == ADD_SOURCE_FILE && function->source_file)
		TEXT_APPEND(label, " [%s]", report_text(report, function->source_file));
	if (addition == ADD_NUMBER)
		TEXT_APPEND(label, " #%u", number);
	function->label = checked(job, strings_intern(&report->strings, label));
}

static void extend_alike(struct labelling *job, enum addition addition)
{
	TABLE(struct likeness) alike = { 0 };

	for (int counting = 1; counting >= 0; counting--)
		vec_each(&job->functions, function) {
			struct likeness_key key = { function->key.path, function->label };
			u32 id = checked(job, table_intern(&alike, &key));

			if (id == NONE)
				break;
			if (counting)
				alike.at[id].functions++;
			else if (alike.at[id].functions > 1)
				extend(job, function, addition, ++alike.at[id].numbered);
		}
	table_free(&alike);
}

static int compare_functions(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	return a->key.mangled != b->key.mangled ? COMPARE(a->key.mangled, b->key.mangled)
						: COMPARE(a->key.twin, b->key.twin);
}

bool namesakes_label(struct report *report)
{
	struct labelling job = { .report = report };

	list_functions(&job);
	find_source_files(&job);
	vec_sort(&job.functions, compare_functions);
	for (int addition = 0; addition < ADDITIONS; addition++)
		extend_alike(&job, addition);
	vec_each(&job.functions, function) {
		u32 id = function->label == function->symbol
				 ? NONE
				 : checked(&job, table_intern(&report->labels, &function->key));

		if (id != NONE)
			report->labels.at[id].label = function->label;
	}
	table_free(&job.functions);
	table_free(&job.twins);
	return !job.failed;
}

u32 namesake_label(const struct report *report, const struct place_key *place)
{
	struct label_key key = key_of(report, place);
	u32 id = table_find(&report->labels, &key);

	return id == NONE ? 0 : report->labels.at[id].label;
}
