//build: APPLET_ANNOTATE APPLET_OPANNOTATE
#include "core/image/disassembly.h"

#include <limits.h>

#include "core/base/file.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/image/files.h"
#include "core/image/tool.h"
#include "core/sys/process.h"

#define MAX_ARGUMENTS 64
#define MAX_TEXT_BYTES (256U << 20)

/* Debian's names for the cross tools. */
static const struct {
	u16 machine;
	char prefix[24];
} toolchains[] = {
	{ EM_X86_64, "x86_64-linux-gnu" },   { EM_386, "x86_64-linux-gnu" },
	{ EM_AARCH64, "aarch64-linux-gnu" }, { EM_ARM, "arm-linux-gnueabihf" },
	{ EM_ARM, "arm-linux-gnueabi" },     { EM_ARM, "arm-none-eabi" },
	{ EM_RISCV, "riscv64-linux-gnu" },   { EM_MIPS, "mips-linux-gnu" },
	{ EM_MIPS, "mipsel-linux-gnu" },
};

const char *disassembly_text(const struct disassembly *disassembly, u32 text)
{
	return (const char *)disassembly->text.at + text;
}

void disassembly_free(struct disassembly *disassembly)
{
	vec_free(&disassembly->lines);
	vec_free(&disassembly->text);
	disassembly->instructions = 0;
}

/* An instruction is "ADDRESS:", blanks that hold a tab, and its text. */
static bool add_line(struct disassembly *disassembly, const struct disassembly_request *request,
		     const char *text)
{
	struct disassembly_line *line = vec_push(&disassembly->lines);
	const char *at = text;

	if (!line)
		return false;
	line->text = disassembly->text.len;
	if (scan_u64(&at, 16, &line->address) && *at == ':' &&
	    at[1 + strspn(at + 1, " ")] == '\t' && line->address >= request->start &&
	    line->address < request->end) {
		line->instruction = line->text + (u32)(text_skip_space(at + 1) - text);
		disassembly->instructions++;
	}
	return disassembly->text.len < MAX_TEXT_BYTES &&
	       buffer_append(&disassembly->text, text, strlen(text) + 1);
}

static bool try_tool(struct disassembly *disassembly, const struct disassembly_request *request,
		     const char *tool)
{
	char start[40], stop[40], path[PATH_MAX + 2];
	const char *argv[MAX_ARGUMENTS] = { tool, "-d", "--no-show-raw-insn", start, stop }, *text;
	u32 count = 5;
	bool is_whole = true, has_begun = false;
	struct lines lines;
	int output = -1, pid, status = 0;

	TEXT_FORMAT(start, "--start-address=0x%llx", request->start);
	TEXT_FORMAT(stop, "--stop-address=0x%llx", request->end);
	if (request->with_source)
		argv[count++] = "-S";
	if (request->force_thumb)
		argv[count++] =
			strstr(path_base(tool), "llvm") ? "--triple=thumbv8a" : "-Mforce-thumb";
	for (u32 i = 0;
	     request->arguments && i < request->arguments->len && count + 3 < MAX_ARGUMENTS; i++)
		argv[count++] = request->arguments->at[i];
	/* No name may read as an option, and llvm-objdump refuses "--". */
	TEXT_FORMAT(path, "%s%s", request->path[0] == '/' ? "" : "./", request->path);
	argv[count] = path;
	pid = tool_start(argv, &output);
	if (pid < 0)
		return false;
	lines_adopt(&lines, output);
	while (is_whole && (text = lines_next(&lines))) {
		if (has_begun && text[0])
			is_whole = add_line(disassembly, request, text);
		has_begun |= text_after(text, "Disassembly of section") != NULL;
	}
	lines_close(&lines);
	sys_wait(pid, &status, 0, NULL);
	if (!is_whole || lines.error || status || !disassembly->instructions)
		disassembly_free(disassembly);
	return disassembly->instructions;
}

bool disassemble(struct disassembly *disassembly, const struct disassembly_request *request)
{
	struct file_stamp stamp;
	struct elf_file *elf;
	char tool[40];
	u16 machine;

	if (request->objdump)
		return try_tool(disassembly, request, request->objdump);
	if (elf_open_path(&elf, request->path, &stamp))
		return false;
	machine = elf->machine;
	elf_close(elf);
	for (size_t i = 0; i < ARRAY_LEN(toolchains); i++) {
		TEXT_FORMAT(tool, "%s-objdump", toolchains[i].prefix);
		if (toolchains[i].machine == machine && try_tool(disassembly, request, tool))
			return true;
	}
	return try_tool(disassembly, request, "objdump") ||
	       try_tool(disassembly, request, "llvm-objdump");
}
