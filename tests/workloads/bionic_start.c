/* Begins as a 32-bit program of Android 5 does: _start is C, saves lr, and calls after 100 bytes. */
static volatile unsigned sink;

__attribute__((noipa)) static void work(void)
{
	for (unsigned i = 0; i < 20000000; i++)
		sink += i;
}

__attribute__((noipa)) static void leave(void)
{
	__asm__ volatile("mov r0, #0\nmov r7, #248\nsvc 0");
}

__attribute__((noipa)) static void libc_init(void (*begin)(void))
{
	begin();
	sink++;
	leave();
}

void _start(void);
void _start(void)
{
	__asm__ volatile(".rept 24\nnop\n.endr");
	libc_init(work);
	sink++;
}
