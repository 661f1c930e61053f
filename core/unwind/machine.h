#pragma once

/*
 * Runs instructions on symbolic values, in terms of the registers that it started with. It follows
 * only what bears on frames. A write that a decoder leaves out is harmless, because a function
 * restores the registers that matter, by instructions that are followed, before it returns.
 */

#include "core/unwind/code.h"
#include "core/unwind/rule.h"

/* Registers go by their DWARF numbers. */
#define MACHINE_REGISTERS 32

/* What a slot's register held when it was stored, and where that is. */
struct saved {
	struct value place, value;
	bool restored;
};

struct machine_state {
	struct value registers[MACHINE_REGISTERS];
	struct saved saved[SLOTS - SLOT_FP]; /* from SLOT_FP on */
};

enum flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP,      /* by `distance` from the instruction */
	FLOW_RETURN,    /* to `destination` */
	FLOW_TAIL_CALL, /* through a register that is kept for calls */
	FLOW_INDIRECT,  /* to `destination`: a switch, or a tail call */
	FLOW_STOP,      /* a trap, or not an instruction */
};

struct machine {
	const struct isa *isa;
	struct machine_state state;
	isa_word pc;
	u8 conditional_left; /* of a Thumb IT block */

	/* What the instruction did, besides changing the state. */
	u8 flow, bytes;
	bool conditional;
	i32 distance;
	struct value destination;
};

void machine_set(struct machine *machine, u32 to, u32 constant);
void machine_add(struct machine *machine, u32 to, u32 from, i32 offset);
/* to = left + factor * right */
void machine_add_registers(struct machine *machine, u32 to, u32 left, u32 right, i32 factor);
void machine_forget(struct machine *machine, u32 number);
void machine_transfer(struct machine *machine, bool is_load, u32 number, u32 base, i32 offset);
void machine_jump(struct machine *machine, i32 distance, bool conditional);
void machine_leave(struct machine *machine, enum flow flow, u32 through);

static inline __attribute__((always_inline)) u32 bits(u32 word, u32 low, u32 count)
{
	return word >> low & ((1U << count) - 1);
}

static inline __attribute__((always_inline)) i32 signed_bits(u32 word, u32 low, u32 count)
{
	return (i32)(word << (32 - low - count)) >> (32 - count);
}

/* Runs the instruction at machine->pc, which it leaves as it is. False where there is no code. */
bool machine_decode(struct machine *machine, struct code *code);
/* The same for one ISA each. */
void decode_aarch64(struct machine *machine, struct code *code);
void decode_arm(struct machine *machine, struct code *code); /* and Thumb */
void decode_mips(struct machine *machine, struct code *code);
void decode_riscv64(struct machine *machine, struct code *code);
void decode_x86_64(struct machine *machine, struct code *code);
