/* Spins as a C++ runtime ends a throw on x86_64: with a landing pad's address in a register. */

void hand_over(void (*pad)(void));
void catcher(void);

__asm__(".text\n"
	".type hand_over, @function\n"
	"hand_over: .cfi_startproc\n"
	"	pop %rax\n"
	"	.cfi_def_cfa_offset 0\n"
	"	.cfi_register rip, rdi\n"
	"	mov $1000000000, %eax\n"
	"1:	dec %eax\n"
	"	jnz 1b\n"
	"	jmp *%rdi\n"
	"	.cfi_endproc\n"
	".size hand_over, . - hand_over\n"
	".type catcher, @function\n"
	"catcher: .cfi_startproc\n"
	"	lea 2f(%rip), %rdi\n"
	"	call hand_over\n"
	"	.fill 16, 1, 0x90\n"
	"2:	ret\n"
	"	.cfi_endproc\n"
	".size catcher, . - catcher\n");

int main(void)
{
	catcher();
	return 0;
}
