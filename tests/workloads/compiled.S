/* For interpreter.c. It never returns, so only its table tells where its caller is. */
	.cfi_sections .debug_frame
	.type com.example.Main.loop, @function
com.example.Main.loop:
	.cfi_startproc
	sub $200, %rsp
	.cfi_def_cfa_offset 208
1:	jmp 1b
	.cfi_endproc
	.size com.example.Main.loop, . - com.example.Main.loop
