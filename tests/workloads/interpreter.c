/*
 * interpreter DEX OUTER INNER...: imitates what ART tells debuggers. It lists the dex file, and
 * "interprets" the instruction at the offset OUTER, which calls that at each INNER for a while.
 * With the arguments "jit" ELF, it lists and runs the code of tests/workloads/compiled.S instead.
 */
#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define MOST_BYTES (1 << 20)
#define SECONDS_EACH 0.25

struct entry {
	struct entry *next, *previous;
	const char *file;
	uint64_t bytes, time;
	uint32_t lock;
};

struct descriptor {
	uint32_t version, action;
	struct entry *relevant, *first;
	char magic[8];
	uint32_t flags, own_bytes, entry_bytes, lock;
	uint64_t time;
};

struct descriptor __jit_debug_descriptor = { 1, .magic = "Android2" };
struct descriptor __dex_debug_descriptor = { 1, .magic = "Android2" };

/* The unwind table says "the place in the dex file is in this register". */
#define PLACE_IS_IN(number)                                                                        \
	".cfi_escape 0x16, 0, 9, 0x0c, 68, 69, 88, 49, 0x13, 0x92, " #number ", 0\n"
#define BEGIN ".text\n.globl execute\n.type execute, %function\nexecute:\n.cfi_startproc\n"
#define END ".cfi_endproc\n.size execute, . - execute\n"

void execute(const char *place, void (*work)(void));
#if defined(__x86_64__)
__asm__(BEGIN "push %rbx\n.cfi_def_cfa_offset 16\n.cfi_offset 3, -16\nmov %rdi, %rbx\n" PLACE_IS_IN(
	3) "call *%rsi\npop %rbx\n.cfi_def_cfa_offset 8\nret\n" END);
#elif defined(__aarch64__)
__asm__(BEGIN "stp x19, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset 19, -16\n"
	      "\t.cfi_offset 30, -8\nmov x19, x0\n" PLACE_IS_IN(
		      19) "blr x1\nldp x19, x30, [sp], 16\nret\n" END);
#else
__asm__(BEGIN "push {r4, lr}\n.cfi_def_cfa_offset 8\n.cfi_offset 4, -8\n.cfi_offset 14, -4\n"
	      "mov r4, r0\n" PLACE_IS_IN(4) "blx r1\npop {r4, pc}\n" END);
#endif

static char file[MOST_BYTES], **offsets;
static volatile unsigned sink;

static __attribute__((noinline)) void spin(void)
{
	for (unsigned i = 0; i < 100000; i++)
		sink += i;
}

static void work(void)
{
	for (clock_t end = clock() + (clock_t)(SECONDS_EACH * CLOCKS_PER_SEC); clock() < end;)
		spin();
}

static void call_each(void)
{
	while (*++offsets)
		execute(file + strtoul(*offsets, NULL, 16), work);
}

static void list(struct descriptor *descriptor, const char *path)
{
	static struct entry entry = { .file = file, .time = 1 };
	FILE *stream = fopen(path, "r");

	entry.bytes = fread(file, 1, sizeof(file), stream);
	descriptor->first = &entry;
	descriptor->lock += 2;
}

static __attribute__((noinline)) void run_compiled(void)
{
	const Elf64_Ehdr *header = (const void *)file;
	const Elf64_Shdr *text = (const Elf64_Shdr *)(file + header->e_shoff) + 1;
	void *code =
		mmap((void *)(uintptr_t)text->sh_addr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	memcpy(code, file + text->sh_offset, (size_t)text->sh_size);
	alarm(1);
	((void (*)(void))code)();
	sink++;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	offsets = argv + 2;
	if (strcmp(argv[1], "jit") != 0) {
		list(&__dex_debug_descriptor, argv[1]);
		execute(file + strtoul(*offsets, NULL, 16), call_each);
	} else {
		list(&__jit_debug_descriptor, argv[2]);
		run_compiled();
	}
	return 0;
}
