/*
 * Known call stacks that are hard to walk. Each mode spins in `spin` for SECONDS of CPU time.
 *
 *	awkward SECONDS MODE [NUMBER]
 *
 * deep        below NUMBER frames of 512 bytes
 * phases      in turn below `near` and below `far`, which is 40 KiB deep; prints far's share
 * hole        below a frame of 30 KiB that is never touched
 * huge        below a frame of 200 KiB; with NUMBER 1, in a second thread
 * gap         the same, called by a function that keeps no frame pointer
 *
 * On x86_64 only:
 * stub        below generated code of shape NUMBER
 * realigned   not in `spin`, but in a function that realigns its stack
 * scratch     not in `spin`, but below a frame that is based on rax
 * fibre       on a stack that was started in way NUMBER
 * liar        below assembly whose table is wrong in way NUMBER
 */

#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define KEEP(array) __asm__ volatile("" ::"r"(array) : "memory")
#define PHASES 4

static volatile unsigned sink;
static double seconds;

static double cpu_time(void)
{
	return (double)clock() / CLOCKS_PER_SEC;
}

FRAME static void spin(void)
{
	for (double end = cpu_time() + seconds; cpu_time() < end;)
		for (int i = 0; i < 100000; i++)
			sink++;
}

FRAME static void deep(int frames)
{
	char room[512 - 16] = "";

	if (frames > 1)
		deep(frames - 1);
	else
		spin();
	KEEP(room);
}

FRAME static void near(void)
{
	spin();
	sink++;
}

FRAME static void far(void)
{
	deep(80);
	sink++;
}

FRAME static void phases(void)
{
	double in_far = 0;

	seconds /= PHASES;
	for (int i = 0; i < PHASES / 2; i++) {
		near();
		in_far -= cpu_time();
		far();
		in_far += cpu_time();
	}
	printf("%f\n", in_far / cpu_time());
}

FRAME static void hole(void)
{
	char room[30 << 10];

	spin();
	KEEP(room);
}

FRAME static void huge(void)
{
	char room[200 << 10] = "";

	spin();
	KEEP(room);
}

FRAME static void *above_huge(void *unused)
{
	huge();
	sink++;
	return unused;
}

FRAME __attribute__((optimize("omit-frame-pointer"))) static void unchained(void)
{
	above_huge(NULL);
	sink++;
}

FRAME static void gap(void)
{
	unchained();
	sink++;
}

#ifdef __x86_64__
#define CODE(name, text)                                                                           \
	__asm__(".text\n.p2align 4\n.type " #name ", @function\n" #name ":\n" text                 \
		"\n.size " #name ", . - " #name "\n")
#define STUB_BYTES 64

typedef void callee(void);
extern const char stub_lowers[], stub_pushes[], stub_borrows_rbp[], stub_with_record[],
	stub_twice[];

CODE(stub_lowers, "sub $40, %rsp; call *%rdi; add $40, %rsp; ret");
CODE(stub_pushes, "push %rbx; call *%rdi; pop %rbx; ret");
CODE(stub_borrows_rbp, "push %rbx; push %rbp; push %r12; mov $7, %ebp; call *%rdi;"
		       "pop %r12; pop %rbp; pop %rbx; ret");
CODE(stub_with_record, "push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret");
CODE(stub_twice, "push %rdi; call *%rdi; call *(%rsp); pop %rdi; ret");

FRAME static void stub(int shape)
{
	const char *shapes[] = { stub_lowers, stub_pushes, stub_borrows_rbp, stub_with_record,
				 stub_twice };
	void *code = mmap(NULL, STUB_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, shapes[shape], STUB_BYTES);
	((void (*)(callee *))code)(spin);
	sink++;
}

/* Alignment, a size known only at run time and an argument on the stack: gcc needs r10 for it. */
FRAME static int realign(int bytes, int a, int b, int c, int d, int e, int on_stack)
{
	_Alignas(64) volatile char aligned[64];
	volatile char *room = alloca(bytes);

	return room[0] = aligned[1] = (char)(a + b + c + d + e + on_stack);
}

FRAME static void realigned(void)
{
	while (cpu_time() < seconds)
		for (int i = 0; i < 100000; i++)
			realign(i % 32 + 1, 1, 2, 3, 4, 5, i);
}

void based_on_rax(void);
CODE(count_down, ".cfi_startproc; mov $100000, %ecx; 1: dec %ecx; jnz 1b; ret; .cfi_endproc");
CODE(based_on_rax, ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax;"
		   "sub $200, %rsp; and $-128, %rsp; call count_down;"
		   "mov %rax, %rsp; .cfi_def_cfa_register %rsp; ret; .cfi_endproc");

FRAME static void scratch(void)
{
	while (cpu_time() < seconds)
		based_on_rax();
}

FRAME static void fibre_body(void)
{
	spin();
	_exit(0);
}

extern const char planted[], start_then_trap[], start_then_switch[], start_in_loop[],
	start_with_table[];

CODE(planted, "xor %edi, %edi; mov $231, %eax; syscall");
CODE(start_then_trap, "pop %rax; call *%rbx; ud2");
CODE(start_then_switch, "pop %rax; call *%rbx; mov (%r12), %rsp; ret");
CODE(start_in_loop, "pop %rax; 1: call *%rbx; jmp 1b");
CODE(start_with_table, ".cfi_startproc; pop %rax; call *%rbx; hlt; .cfi_endproc");

/* As libraries do it: some jump to the function, with a word in place of its return address. */
FRAME static void fibre(int way)
{
	enum { WORDS = 8192 };
	const struct {
		const void *start;
		uintptr_t return_address;
	} ways[] = {
		{ fibre_body, 0 },
		{ fibre_body, 0xdeaddeaddeaddead },
		{ fibre_body, (uintptr_t)&sink },
		{ fibre_body, (uintptr_t)planted },
		{ start_then_trap },
		{ start_then_switch },
		{ start_in_loop },
		{ start_with_table },
	};
	uintptr_t *stack = malloc(WORDS * sizeof(*stack));

	memset(stack, 0xa5, WORDS * sizeof(*stack));
	stack[WORDS - 5] = ways[way].return_address;
	__asm__ volatile("mov %0, %%rsp; jmp *%1" ::"r"(&stack[WORDS - 5]), "r"(ways[way].start),
			 "b"(fibre_body)
			 : "memory");
}

void claims_no_frame(callee *), claims_small_frame(callee *);
CODE(claims_no_frame, ".cfi_startproc; push $99; call *%rdi; pop %rax; ret; .cfi_endproc");
CODE(claims_small_frame, ".cfi_startproc; push $-1; .cfi_def_cfa_offset 16; push $-1; push $-1;"
			 "call *%rdi; add $24, %rsp; ret; .cfi_endproc");

FRAME static void liar(int way)
{
	(way ? claims_small_frame : claims_no_frame)(spin);
	sink++;
}
#endif

int main(int argc, char **argv)
{
	const char *mode = argc > 2 ? argv[2] : "";
	int number = argc > 3 ? atoi(argv[3]) : 0;
	pthread_t thread;

	seconds = argc > 1 ? atof(argv[1]) : 0;
	if (!strcmp(mode, "deep"))
		deep(number);
	else if (!strcmp(mode, "phases"))
		phases();
	else if (!strcmp(mode, "hole"))
		hole();
	else if (!strcmp(mode, "huge") && !number)
		above_huge(NULL);
	else if (!strcmp(mode, "huge") && !pthread_create(&thread, NULL, above_huge, NULL))
		pthread_join(thread, NULL);
	else if (!strcmp(mode, "gap"))
		gap();
#ifdef __x86_64__
	else if (!strcmp(mode, "stub"))
		stub(number);
	else if (!strcmp(mode, "realigned"))
		realigned();
	else if (!strcmp(mode, "scratch"))
		scratch();
	else if (!strcmp(mode, "fibre"))
		fibre(number);
	else if (!strcmp(mode, "liar"))
		liar(number);
#endif
	else
		return 2;
	return 0;
}
