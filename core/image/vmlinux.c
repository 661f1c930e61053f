//build: FEATURE_DEBUG_FILES
/* Names for a kernel that was built without kallsyms, as those of small boards often are. */
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/names.h"
#include "core/image/symbols.h"

/* Other kernels move themselves at boot, and nothing in a profile says how far. */
static bool stays_in_place(const struct elf_file *elf)
{
	return !elf->is_64 && (elf->machine == EM_ARM ||
			       (elf->machine == EM_MIPS && !elf_section_named(elf, ".data.reloc")));
}

static bool is_release(const struct elf_file *elf, const char *release)
{
	char wanted[128], banner[sizeof(wanted)] = "";
	struct symbol_table table;
	struct elf_symbol symbol;

	TEXT_FORMAT(wanted, "Linux version %s ", release);
	symbols_open(&table, elf, SHT_SYMTAB);
	for (u32 i = 0; !banner[0] && symbols_get(&table, i, &symbol); i++)
		if (symbol.type == STT_OBJECT &&
		    !strcmp(symbol_name(&table, &symbol), "linux_banner"))
			elf_read_address(elf, symbol.start, banner, sizeof(banner) - 1);
	return text_after(banner, wanted);
}

bool names_from_vmlinux(struct lookup *lookup, const char *path, const char *release)
{
	struct file_stamp stamp;
	struct elf_file *elf;
	bool fits = !elf_open_path(&elf, path, &stamp) && stays_in_place(elf) &&
		    is_release(elf, release);

	if (fits)
		names_from_elf(lookup, elf);
	elf_close(elf);
	return fits;
}
