/* x86_64: the length of any instruction, and the meaning of those that build frames. */

#include "core/base/cursor.h"
#include "core/unwind/machine.h"

enum { BP = 6, SP, SCRATCH = 31 };
enum { TWO_BYTE = 0x100, LONGER = 0x200 }; /* added to an opcode, for its map */

/*
 * What follows each opcode of the first two maps: m ModRM; 1, 2, 3, 8 so many bytes; z 2 or 4 bytes
 * by operand size; b ModRM and 1; w ModRM and z; . nothing; p it is a prefix; x it is invalid.
 */
static const char forms[] = "mmmm1zxxmmmm1zx.mmmm1zxxmmmm1zxxmmmm1zpxmmmm1zpxmmmm1zpxmmmm1zpx"
			    "pppppppppppppppp................xx.mppppzw1b....1111111111111111"
			    "bwxbmmmmmmmmmmmm..........x.....8888....1z......11111111zzzzzzzz"
			    "bb2...bw3.2..1x.mmmmxxx.mmmmmmmm11111111zzx1....pxppx.mm......mm"
			    "mmmmx.....xxxm.bmmmmmmmmmmmmmmmmmmmmxxxxmmmmmmmm......x.mxbxxxxx"
			    "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmbbbbmmm.mmxxmmmm"
			    "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmm...mbmxx...mbmmmmmmmmmmmmxbmmmmm"
			    "mmbmbbbm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";

struct instruction {
	u32 opcode, rex;
	u32 extension; /* the middle field of ModRM */
	u32 reg, base; /* DWARF numbers; SCRATCH for an address that is not base + displacement */
	bool in_memory, from_pc;
	i32 displacement, constant;
};

static u32 dwarf_number(u32 low, u32 extended)
{
	static const u8 numbers[] = { 0, 2, 1, 3, SP, BP, 4, 5 };

	return extended ? 8 + (low & 7) : numbers[low & 7];
}

static u32 next_byte(struct cursor *bytes)
{
	return (u32)cursor_uint(bytes, 1);
}

static i32 next_signed(struct cursor *bytes, u32 count)
{
	u32 number = (u32)cursor_uint(bytes, count);

	return count == 1 ? signed_bits(number, 0, 8) : (i32)number;
}

static void read_operands(struct instruction *in, struct cursor *bytes)
{
	u32 modrm = next_byte(bytes), mode = modrm >> 6, base = modrm & 7;
	bool is_simple = true;

	in->extension = bits(modrm, 3, 3);
	in->reg = dwarf_number(in->extension, in->rex & 4);
	in->in_memory = mode != 3;
	in->from_pc = !mode && base == 5;
	if (in->in_memory && base == 4) {
		u32 sib = next_byte(bytes);

		base = sib & 7;
		is_simple = bits(sib, 3, 3) == 4 && !(in->rex & 2);
	}
	if (!mode && base == 5) {
		mode = 2;
		is_simple = false;
	}
	in->displacement = next_signed(bytes, mode == 2 ? 4 : mode == 1);
	in->base = is_simple ? dwarf_number(base, in->rex & 1) : SCRATCH;
}

static bool read_instruction(struct instruction *in, struct cursor *bytes)
{
	u32 full_bytes = 4, map = 0, constant_bytes = 0;
	char form;

	while (forms[in->opcode = next_byte(bytes)] == 'p') {
		in->rex = in->opcode >> 4 == 4 ? in->opcode : 0;
		full_bytes = in->opcode == 0x66 ? 2 : full_bytes;
	}
	if (in->opcode == 0x0f || in->opcode == 0xc5) { /* c5, c4 and 62 are VEX and EVEX */
		cursor_take(bytes, in->opcode == 0xc5);
		map = 1;
	} else if (in->opcode == 0xc4 || in->opcode == 0x62) {
		map = next_byte(bytes) & 7;
		cursor_take(bytes, in->opcode == 0x62 ? 2 : 1);
	}
	if (map)
		in->opcode = next_byte(bytes) + (map == 1 ? TWO_BYTE : LONGER);
	form = map > 1 ? "mb"[map == 3] : forms[in->opcode];
	if ((in->opcode | 2) == TWO_BYTE + 0x3a)
		next_byte(bytes);
	if (form == 'm' || form == 'b' || form == 'w')
		read_operands(in, bytes);
	if (in->opcode >> 1 == 0xf6 >> 1 && in->extension < 2) /* test */
		form = "1z"[in->opcode & 1];
	if (in->rex & 8)
		full_bytes = in->opcode >> 3 == 0xb8 >> 3 ? 8 : 4;
	if (form == 'z' || form == 'w')
		constant_bytes = full_bytes;
	else if (form == 'b' || (form >= '1' && form <= '8'))
		constant_bytes = form == 'b' ? 1 : (u32)(form - '0');
	in->constant = next_signed(bytes, constant_bytes);
	return form != 'x' && !bytes->failed;
}

static void push(struct machine *machine, u32 number)
{
	machine_transfer(machine, false, number, SP, -8);
	machine_add(machine, SP, SP, -8);
}

static void pop(struct machine *machine, u32 number)
{
	machine_add(machine, SP, SP, 8);
	machine_transfer(machine, true, number, SP, -8);
}

static void compute(struct machine *machine, const struct instruction *in)
{
	u32 opcode = in->opcode;
	bool is_wide = in->rex & 8;

	if (!is_wide)
		return;
	if (opcode == 0x8d) /* lea */
		machine_add(machine, in->reg, in->base, in->displacement);
	else if ((opcode | 2) == 0x8b && in->in_memory) /* mov */
		machine_transfer(machine, opcode == 0x8b, in->reg, in->base, in->displacement);
	else if (in->in_memory)
		return;
	else if (opcode == 0x8b)
		machine_add(machine, in->reg, in->base, 0);
	else if (opcode == 0x89)
		machine_add(machine, in->base, in->reg, 0);
	else if ((opcode | 2) == 0x83 && in->extension % 5 == 0) /* add, sub */
		machine_add(machine, in->base, in->base,
			    (i32)(in->extension ? -(u32)in->constant : (u32)in->constant));
	else if (((opcode | 2) == 0x83 && in->extension != 7) || (opcode < 0x38 && opcode % 8 == 1))
		machine_forget(machine, in->base);
}

void decode_x86_64(struct machine *machine, struct code *code)
{
	const u8 *start = code_at(code, machine->pc);
	struct cursor bytes = cursor_over(start, 15, false);
	struct instruction in = { 0 };
	bool is_valid = read_instruction(&in, &bytes);
	u32 opcode = in.opcode, extension = opcode == 0xff ? in.extension : 0;

	machine->bytes = (u8)(bytes.at - start);
	machine_forget(machine, SCRATCH);
	if (!is_valid || opcode == 0xcc || opcode == 0xf4 || opcode == TWO_BYTE + 0x0b) {
		/* int3, hlt, ud2 */
		machine->flow = FLOW_STOP;
	} else if (opcode == 0xe8 || extension == 2) {
		machine->flow = FLOW_CALL;
	} else if ((opcode | 2) == 0xeb || opcode >> 4 == 7 || opcode >> 4 == 0x18 ||
		   opcode >> 2 == 0xe0 >> 2) {
		machine_jump(machine, (i32)(machine->bytes + (u32)in.constant),
			     (opcode | 2) != 0xeb);
	} else if (extension == 4) {
		machine_leave(machine, in.from_pc ? FLOW_TAIL_CALL : FLOW_INDIRECT, SCRATCH);
	} else if ((opcode | 1) == 0xc3) {
		pop(machine, SCRATCH);
		machine_leave(machine, FLOW_RETURN, SCRATCH);
	} else if (opcode >> 4 == 5) {
		(opcode < 0x58 ? push : pop)(machine, dwarf_number(opcode, in.rex & 1));
	} else if ((opcode | 2) == 0x6a || opcode == 0x9c || extension == 6) {
		push(machine, SCRATCH);
	} else if (opcode == 0x9d || opcode == 0x8f) {
		pop(machine, SCRATCH);
	} else if (opcode == 0xc9) { /* leave */
		machine_add(machine, SP, BP, 0);
		pop(machine, BP);
	} else {
		compute(machine, &in);
	}
}
