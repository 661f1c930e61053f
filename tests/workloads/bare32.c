/* An i386 program that needs no 32-bit C library. It spins three calls deep. */

static volatile unsigned sink;

__attribute__((noipa)) static void inner(void)
{
	for (unsigned i = 0; i < 1000; i++)
		sink += i;
}

__attribute__((noipa)) static void outer(void)
{
	for (unsigned i = 0; i < 500000; i++)
		inner();
}

__attribute__((used)) static void begin(void)
{
	outer();
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}

__asm__(".globl _start\n.type _start, @function\n_start: call begin\nhlt\n.size _start, . - "
	"_start");
