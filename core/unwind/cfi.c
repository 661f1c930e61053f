//kconfig: config UNWIND_TABLE
//kconfig:	bool "Stacks from unwind tables"
//kconfig:	default SET_DEFAULT
//kconfig:	select UNWIND_CODE
//kconfig:	help
//kconfig:	  Reads .eh_frame, .debug_frame and .ARM.exidx, so that -g works on code
//kconfig:	  without frame pointers. Also groups nameless code by function.

#include "core/unwind/cfi.h"

#define MAX_REMEMBERED 8
#define MAX_OPERANDS 8

/* From the DWARF 5 standard, section 7.24, and the GNU additions. */
enum {
	CFA_NOP = 0x00,
	CFA_ADVANCE_1 = 0x02,
	CFA_ADVANCE_2 = 0x03,
	CFA_ADVANCE_4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER = 0x0a,
	CFA_RECALL = 0x0b,
	CFA_DEFINE = 0x0c,
	CFA_DEFINE_REGISTER = 0x0d,
	CFA_DEFINE_OFFSET = 0x0e,
	CFA_DEFINE_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_SIGNED = 0x11,
	CFA_DEFINE_SIGNED = 0x12,
	CFA_DEFINE_OFFSET_SIGNED = 0x13,
	CFA_VALUE_OFFSET = 0x14,
	CFA_VALUE_OFFSET_SIGNED = 0x15,
	CFA_VALUE_EXPRESSION = 0x16,
	CFA_TOGGLE_SIGNED_RETURN = 0x2d,
	CFA_ARGUMENTS_SIZE = 0x2e,
	CFA_ADVANCE = 0x40, /* these three hold an operand in their low bits */
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
};

enum {
	OP_DEREF = 0x06,
	OP_CONSTANT_4 = 0x0c,
	OP_DROP = 0x13,
	OP_AND = 0x1a,
	OP_MINUS = 0x1c,
	OP_PLUS = 0x22,
	OP_PLUS_CONSTANT = 0x23,
	OP_SHIFT_LEFT = 0x24,
	OP_AT_LEAST = 0x2a,
	OP_LITERAL = 0x30,
	OP_REGISTER_PLUS = 0x70,
	OP_ANY_REGISTER_PLUS = 0x92,
};

struct row {
	struct rule rule; /* its stack pointer is the CFA */
	u32 cfa_register;
	i32 cfa_offset;
	bool has_no_caller;
};

struct interpreter {
	const struct isa *isa;
	const struct cfi_entry *entry;
	u64 address;
	struct row row, initial;
};

static i32 saturate(i64 number)
{
	return (i32)CLAMP(number, INT32_MIN, INT32_MAX);
}

static i32 read_operand(struct cursor *cursor, bool is_signed)
{
	return saturate(is_signed ? cursor_sleb(cursor) : (i64)cursor_uleb(cursor));
}

static i32 read_factored(const struct interpreter *cfi, struct cursor *cursor, bool is_signed)
{
	return saturate((i64)read_operand(cursor, is_signed) * cfi->entry->data_factor);
}

static struct value register_value(const struct isa *isa, u32 number)
{
	u32 slot = isa_slot(isa, number);

	return slot < SLOTS ? value_of(slot) : VALUE_UNKNOWN;
}

/* One register that the walk does not follow can serve for the CFA or the return address. */
static struct value any_register(struct interpreter *cfi, u32 number)
{
	struct rule *rule = &cfi->row.rule;

	if (isa_slot(cfi->isa, number) < SLOTS || number >= isa_scratch_count(cfi->isa))
		return register_value(cfi->isa, number);
	if (rule_uses_scratch(rule) && rule->scratch != number)
		return VALUE_UNKNOWN;
	rule->scratch = (u8)number;
	return value_of(BASE_SCRATCH);
}

static struct value combine(u32 operation, struct value left, struct value right)
{
	i32 a = left.offset, b = right.offset;

	if (right.base != BASE_ZERO || right.loaded)
		return VALUE_UNKNOWN;
	if (operation == OP_PLUS || operation == OP_MINUS)
		return value_plus(left, operation == OP_PLUS ? b : -b);
	if (left.base != BASE_ZERO || left.loaded)
		return VALUE_UNKNOWN;
	if (operation == OP_AND)
		return value_plus(value_of(BASE_ZERO), a & b);
	if (operation == OP_AT_LEAST)
		return value_plus(value_of(BASE_ZERO), a >= b);
	if (operation == OP_SHIFT_LEFT && (u32)b < 32)
		return value_plus(value_of(BASE_ZERO), saturate(a * (1LL << b)));
	return VALUE_UNKNOWN;
}

/*
 * Knows what PLTs, signal frames and realigned stacks use; anything else has no value. A small
 * constant that is added last to a loaded word goes to `extra`, if that is given.
 */
static struct value evaluate(const struct interpreter *cfi, struct cursor *from, u8 *extra)
{
	u64 bytes = cursor_uleb(from);
	const u8 *start = cursor_take(from, bytes);
	struct cursor code = cursor_over(start ? start : from->at, start ? bytes : 0, false);
	struct value stack[MAX_OPERANDS] = { value_of(BASE_CALLER_SP) }, *top = stack;

	while (cursor_left(&code)) {
		u32 operation = *code.at++;

		if (top == &stack[MAX_OPERANDS - 1])
			return VALUE_UNKNOWN;
		if (operation - OP_LITERAL < 32) {
			*++top = value_plus(value_of(BASE_ZERO), (i32)(operation - OP_LITERAL));
		} else if (operation - OP_REGISTER_PLUS < 32) {
			*++top = register_value(cfi->isa, operation - OP_REGISTER_PLUS);
			/* A PLT asks where in its entry the PC is, which loading does not change. */
			if (top->base == SLOT_PC)
				*top = value_plus(value_of(BASE_ZERO), cfi->address & 0xfff);
			*top = value_plus(*top, read_operand(&code, true));
		} else if (operation == OP_DEREF) {
			*top = value_at(*top, 0);
		} else if (operation == OP_PLUS_CONSTANT && extra && top->loaded &&
			   cursor_left(&code) == 1) {
			*extra = (u8)cursor_uleb(&code);
		} else if (operation == OP_PLUS_CONSTANT) {
			*top = value_plus(*top, read_operand(&code, false));
		} else if (top-- == stack) {
			return VALUE_UNKNOWN;
		} else if (operation != OP_DROP) {
			*top = combine(operation, top[0], top[1]);
			if (top->base == BASE_UNKNOWN)
				break;
		}
	}
	return top->base == BASE_ZERO || code.failed ? VALUE_UNKNOWN : *top;
}

/* ART marks such an expression with a constant that it drops. A register's number follows. */
static void look_for_dex_register(struct interpreter *cfi, struct cursor code)
{
	static const char mark[] = {
		OP_CONSTANT_4, 'D', 'E', 'X', '1', OP_DROP, (char)OP_ANY_REGISTER_PLUS
	};
	const u8 *start =
		cursor_uleb(&code) > sizeof(mark) ? cursor_take(&code, sizeof(mark)) : NULL;

	if (start && !memcmp(start, mark, sizeof(mark)))
		cfi->row.rule.dex_register = (u8)(cursor_uleb(&code) % 32 + 1);
}

static u32 slot_of_column(const struct interpreter *cfi, u32 column)
{
	u32 slot = isa_slot(cfi->isa, column);

	if (column == cfi->entry->return_column)
		return SLOT_PC;
	return slot == SLOT_SP || slot == SLOT_PC ? SLOTS : slot;
}

/* The instructions that say where one register is. False for any other. */
static bool place_register(struct interpreter *cfi, u32 opcode, u32 column, struct cursor *code)
{
	u32 slot = slot_of_column(cfi, column);
	struct value value = VALUE_UNKNOWN, cfa = value_of(BASE_CALLER_SP);

	switch (opcode) {
	case CFA_OFFSET:
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_SIGNED:
		value = value_at(cfa, read_factored(cfi, code, opcode == CFA_OFFSET_SIGNED));
		break;
	case CFA_VALUE_OFFSET:
	case CFA_VALUE_OFFSET_SIGNED:
		value = value_plus(cfa, read_factored(cfi, code, opcode != CFA_VALUE_OFFSET));
		break;
	case CFA_RESTORE:
	case CFA_RESTORE_EXTENDED:
		if (slot < SLOTS)
			value = cfi->initial.rule.caller[slot];
		break;
	case CFA_REGISTER:
		column = (u32)cursor_uleb(code);
		value = slot == SLOT_PC ? any_register(cfi, column)
					: register_value(cfi->isa, column);
		break;
	case CFA_SAME_VALUE:
		value = register_value(cfi->isa, column);
		break;
	case CFA_EXPRESSION:
		value = value_at(evaluate(cfi, code, NULL), 0);
		break;
	case CFA_VALUE_EXPRESSION:
		if (ENABLED(FEATURE_DEX))
			look_for_dex_register(cfi, *code);
		value = evaluate(cfi, code, NULL);
		break;
	case CFA_UNDEFINED:
		break;
	default:
		return false;
	}
	if (slot == SLOT_PC)
		cfi->row.has_no_caller = opcode == CFA_UNDEFINED;
	if (slot < SLOTS)
		cfi->row.rule.caller[slot] = value;
	return true;
}

static void define_cfa(struct interpreter *cfi, u32 opcode, struct cursor *code)
{
	struct row *row = &cfi->row;

	if (opcode != CFA_DEFINE_OFFSET && opcode != CFA_DEFINE_OFFSET_SIGNED)
		row->cfa_register = (u32)cursor_uleb(code);
	if (opcode >= CFA_DEFINE_SIGNED)
		row->cfa_offset = read_factored(cfi, code, true);
	else if (opcode != CFA_DEFINE_REGISTER)
		row->cfa_offset = read_operand(code, false);
	row->rule.sp_extra = 0;
	row->rule.caller[SLOT_SP] = VALUE_UNKNOWN;
	row->rule.caller[SLOT_SP] =
		value_plus(any_register(cfi, row->cfa_register), row->cfa_offset);
}

static bool run(struct interpreter *cfi, struct cursor code)
{
	struct row remembered[MAX_REMEMBERED];
	u64 location = cfi->entry->start;
	u32 depth = 0;

	while (location <= cfi->address && cursor_left(&code)) {
		u32 opcode = *code.at++, operand = opcode & 0x3f;

		if (opcode >= CFA_ADVANCE)
			opcode -= operand;
		switch (opcode) {
		case CFA_ADVANCE_1:
		case CFA_ADVANCE_2:
		case CFA_ADVANCE_4:
			operand = (u32)cursor_uint(&code, 1U << (opcode - CFA_ADVANCE_1));
			__attribute__((fallthrough));
		case CFA_ADVANCE:
			location += (u64)operand * cfi->entry->code_factor;
			break;
		case CFA_REMEMBER:
			if (depth == MAX_REMEMBERED)
				return false;
			remembered[depth++] = cfi->row;
			break;
		case CFA_RECALL:
			if (!depth)
				return false;
			cfi->row = remembered[--depth];
			break;
		case CFA_DEFINE:
		case CFA_DEFINE_REGISTER:
		case CFA_DEFINE_OFFSET:
		case CFA_DEFINE_SIGNED:
		case CFA_DEFINE_OFFSET_SIGNED:
			define_cfa(cfi, opcode, &code);
			break;
		case CFA_DEFINE_EXPRESSION:
			cfi->row.rule.sp_extra = 0;
			cfi->row.rule.caller[SLOT_SP] =
				evaluate(cfi, &code, &cfi->row.rule.sp_extra);
			break;
		case CFA_ARGUMENTS_SIZE:
			cursor_uleb(&code);
			break;
		case CFA_NOP:
		case CFA_TOGGLE_SIGNED_RETURN: /* the walk strips signatures wherever they are */
			break;
		default:
			if (opcode < CFA_ADVANCE)
				operand = (u32)cursor_uleb(&code);
			if (!place_register(cfi, opcode, operand, &code))
				return false;
		}
	}
	return !code.failed;
}

enum rule_kind cfi_rule(const struct isa *isa, const struct cfi_entry *entry, u64 address,
			struct rule *rule)
{
	struct interpreter cfi = { isa, entry, address, .row.cfa_register = NONE };
	u32 return_slot = isa_slot(isa, entry->return_column);

	rule_frameless(&cfi.row.rule, isa);
	cfi.row.rule.caller[SLOT_SP] = VALUE_UNKNOWN;
	cfi.row.rule.caller[SLOT_PC] = register_value(isa, entry->return_column);
	cfi.initial = cfi.row;
	if (!run(&cfi, entry->initial))
		return RULE_NONE;
	cfi.initial = cfi.row;
	if (!run(&cfi, entry->program))
		return RULE_NONE;
	if (cfi.row.has_no_caller)
		return RULE_OUTERMOST;
	*rule = cfi.row.rule;
	/* A helper that is called through another register leaves the link register alone. */
	if (return_slot == SLOT_AUX)
		rule->caller[SLOT_LINK] = value_of(SLOT_LINK);
	if (rule->caller[SLOT_SP].base >= SLOTS || rule->caller[SLOT_PC].base > BASE_CALLER_SP ||
	    rule->caller[SLOT_PC].base == SLOT_PC)
		return RULE_NONE;
	return entry->is_signal_frame ? RULE_SIGNAL : RULE_STATED;
}
