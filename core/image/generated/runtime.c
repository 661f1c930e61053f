//kconfig: config FEATURE_GDB_JIT
//kconfig:	bool "Name and unwind JIT code by GDB's interface, as ART and LLVM offer it"
//kconfig:	default SET_ANDROID
//kconfig:	depends on FEATURE_JIT && UNWIND_TABLE && UNWIND_GENERATED
#include "core/image/generated/runtime.h"

#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/generated/debug_list.h"
#include "core/image/names.h"
#include "core/image/symbols.h"
#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/memory.h"

#define MOST_FILE_BYTES (16U << 20) /* for all of a process's */
#define MOST_DESCRIPTOR_BYTES 256
#define MOST_SYMBOLS_SEARCHED 200000
#define KNOWN_ADDRESSES 1024

struct runtime {
	struct profile *profile;
	i32 pid;
	struct debug_list code, dex;
	u64 read_ns;
	size_t bytes;
	u32 generation;
	struct known_address {
		u64 address;
		u32 frame;
	} known[KNOWN_ADDRESSES];
};

static void find_descriptors(const struct elf_file *elf, u32 type, u64 *code, u64 *dex)
{
	struct symbol_table table;
	struct elf_symbol symbol;

	if (*code || !symbols_open(&table, elf, type))
		return;
	for (u32 i = 0; i < MOST_SYMBOLS_SEARCHED && symbols_get(&table, i, &symbol); i++) {
		if (symbol.type != STT_OBJECT || symbol.section == SHN_UNDEF ||
		    symbol.size > MOST_DESCRIPTOR_BYTES)
			continue;
		if (!strcmp(symbol_name(&table, &symbol), "__jit_debug_descriptor"))
			*code = symbol.start;
		else if (!strcmp(symbol_name(&table, &symbol), "__dex_debug_descriptor"))
			*dex = symbol.start;
	}
}

struct runtime *runtime_find(struct profile *profile, i32 pid, const struct elf_file *elf,
			     u64 shift)
{
	struct runtime *runtime;
	u64 code = 0, dex = 0;

	find_descriptors(elf, SHT_DYNSYM, &code, &dex);
	find_descriptors(elf, SHT_SYMTAB, &code, &dex);
	runtime = code ? sys_alloc(sizeof(*runtime)) : NULL;
	if (!runtime)
		return NULL;
	runtime->profile = profile;
	runtime->pid = pid;
	runtime->code =
		(struct debug_list){ code + shift, elf->is_64 ? 8 : 4, elf->machine == EM_386 };
	runtime->dex = runtime->code;
	runtime->dex.descriptor = ENABLED(FEATURE_DEX) && dex ? dex + shift : 0;
	return runtime;
}

void runtime_free(struct runtime *runtime)
{
	if (!runtime)
		return;
	debug_list_free(&runtime->code);
	debug_list_free(&runtime->dex);
	sys_free(runtime);
}

size_t runtime_bytes(const struct runtime *runtime)
{
	size_t bytes = sizeof(*runtime) + runtime->bytes + table_bytes(&runtime->code.files) +
		       table_bytes(&runtime->dex.files);

	vec_each(&runtime->dex.files, file)
		bytes += vec_bytes(&file->dex.methods);
	return bytes;
}

/* In an object file, the runtime has given each section its address. */
static bool next_function(struct symbol_table *table, struct elf_symbol *symbol)
{
	const struct elf_file *elf = table->elf;

	while (symbols_get(table, table->next++, symbol)) {
		if (symbol->type != STT_FUNC || !symbol->size || symbol->section == SHN_UNDEF)
			continue;
		if (elf->type == ET_REL && symbol->section < elf->sections.len)
			symbol->start += elf->sections.at[symbol->section].address;
		if (elf->machine == EM_ARM)
			symbol->start &= ~1ULL;
		return true;
	}
	return false;
}

static void open_code(struct runtime *runtime, struct listed_file *file)
{
	struct symbol_table table;
	struct elf_symbol symbol;
	struct elf_file *packed;

	if (file->key.bytes > MOST_FILE_BYTES - MIN(runtime->bytes, MOST_FILE_BYTES))
		return;
	file->elf = elf_open_from_process(runtime->pid, file->key.address, (size_t)file->key.bytes);
	/* ART compresses the files that it has joined. */
	if (ENABLED(FEATURE_MINIDEBUG) && file->elf && (packed = minidebug_open(file->elf))) {
		elf_close(file->elf);
		file->elf = packed;
	}
	if (!file->elf)
		return;
	runtime->bytes += elf_memory_bytes(file->elf);
	file->low = UINT64_MAX;
	for (bool more = symbols_open(&table, file->elf, SHT_SYMTAB);
	     more && next_function(&table, &symbol);) {
		file->low = MIN(file->low, symbol.start);
		file->high = MAX(file->high, symbol.start + symbol.size);
	}
}

static void open_new_files(struct runtime *runtime, int memory)
{
	runtime->bytes = 0;
	vec_each(&runtime->code.files, file)
		runtime->bytes += file->elf ? elf_memory_bytes(file->elf) : 0;
	vec_each(&runtime->code.files, file) {
		if (!file->is_opened)
			open_code(runtime, file);
		file->is_opened = true;
	}
	vec_each(&runtime->dex.files, file) {
		if (!ENABLED(FEATURE_DEX) || file->is_opened)
			continue;
		file->is_opened = true;
		file->dex = (struct dex){ memory, file->low = file->key.address };
		file->high = dex_open(&file->dex, file->key.bytes) ? file->low + file->dex.end : 0;
	}
}

/* Returns the place for what is known of the address. */
static struct known_address *catch_up(struct runtime *runtime, u64 address, u64 time_ns)
{
	bool is_stale = runtime->generation != runtime->profile->generation;

	if (time_ns > runtime->read_ns) {
		int memory = open_process_memory(runtime->pid);
		bool has_changed = debug_list_update(&runtime->code, memory);

		runtime->read_ns = sys_now();
		if (debug_list_update(&runtime->dex, memory) || has_changed) {
			open_new_files(runtime, memory);
			is_stale = true;
		}
		sys_close(memory);
	}
	if (is_stale)
		memset(runtime->known, 0, sizeof(runtime->known));
	runtime->generation = runtime->profile->generation;
	return &runtime->known[address / 2 % KNOWN_ADDRESSES];
}

static bool may_hold(const struct listed_file *file, u64 address, u64 time_ns)
{
	return address >= file->low && address < file->high &&
	       (!file->gone_ns || time_ns < file->gone_ns);
}

static u32 add_frame(const struct runtime *runtime, const char *path, u64 address, u64 start,
		     u64 bytes, const char *name)
{
	struct profile *profile = runtime->profile;
	struct image_key key = { .path = profile_string(profile, path),
				 .kind = IMAGE_ANON,
				 .owner = (u32)runtime->pid,
				 .size = (u32)hash_bytes(HASH_START, name, strlen(name)) };
	u32 image = profile_image(profile, &key);

	return profile_name(profile, image, start, bytes, name, "")
		       ? profile_frame(profile, image, address)
		       : NONE;
}

static bool find_function(const struct listed_file *file, u64 address, struct elf_symbol *symbol,
			  char name[MAX_NAME_BYTES])
{
	struct symbol_table table;

	for (bool more = symbols_open(&table, file->elf, SHT_SYMTAB);
	     more && next_function(&table, symbol);)
		if (address - symbol->start < symbol->size) {
			text_copy(name, MAX_NAME_BYTES, symbol_name(&table, symbol));
			return true;
		}
	return false;
}

/* ART lists old code anew when it joins files, so a later time only tells rivals apart. */
static bool is_likelier(const struct listed_file *file, const struct listed_file *rival,
			u64 time_ns)
{
	if (!rival || (file->key.loaded_ns > time_ns) != (rival->key.loaded_ns > time_ns))
		return !rival || rival->key.loaded_ns > time_ns;
	return file->key.loaded_ns != rival->key.loaded_ns
		       ? file->key.loaded_ns > rival->key.loaded_ns
		       : !file->gone_ns;
}

/* *is_settled is false while the address has had several functions. */
static const struct listed_file *find_code(const struct runtime *runtime, u64 address, u64 time_ns,
					   bool *is_settled)
{
	const struct listed_file *best = NULL;
	char name[MAX_NAME_BYTES];
	struct elf_symbol symbol;

	*is_settled = true;
	vec_each(&runtime->code.files, file) {
		if (!may_hold(file, address, time_ns) ||
		    !find_function(file, address, &symbol, name))
			continue;
		*is_settled &= !file->gone_ns;
		if (is_likelier(file, best, time_ns))
			best = file;
	}
	return best;
}

u32 runtime_code_frame(struct runtime *runtime, u64 address, u64 time_ns)
{
	struct known_address *known = catch_up(runtime, address, time_ns);
	const struct listed_file *file;
	char name[MAX_NAME_BYTES];
	struct elf_symbol symbol;
	bool is_settled;

	if (known->address == address)
		return known->frame;
	file = find_code(runtime, address, time_ns, &is_settled);
	known->address = is_settled ? address : 0;
	known->frame =
		file && find_function(file, address, &symbol, name)
			? add_frame(runtime, "[jit]", address, symbol.start, symbol.size, name)
			: NONE;
	return known->frame;
}

struct elf_file *runtime_tables(struct runtime *runtime, u64 address, u64 time_ns)
{
	const struct listed_file *file;
	bool is_settled;

	catch_up(runtime, address, time_ns);
	file = find_code(runtime, address, time_ns, &is_settled);
	/* Those of an object file have not been relocated. */
	return file && file->elf->type != ET_REL ? file->elf : NULL;
}

u32 runtime_dex_frame(struct runtime *runtime, u64 address, u64 time_ns)
{
	struct known_address *known = catch_up(runtime, address, time_ns);
	char name[MAX_NAME_BYTES];

	if (known->address == address)
		return address ? known->frame : NONE;
	*known = (struct known_address){ address, NONE };
	vec_each(&runtime->dex.files, file) {
		u32 code;

		if (!ENABLED(FEATURE_DEX) || known->frame != NONE || file->gone_ns ||
		    !may_hold(file, address, time_ns))
			continue;
		file->dex.fd = open_process_memory(runtime->pid);
		code = dex_name(&file->dex, (u32)(address - file->low), name);
		sys_close(file->dex.fd);
		if (code)
			known->frame = add_frame(runtime, "[dex]", file->low + code,
						 file->low + code, 1, name);
	}
	return known->frame;
}
