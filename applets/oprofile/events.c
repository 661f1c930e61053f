//build: FEATURE_OPROFILE_NAMES
#include "applets/oprofile/events.h"

#include <stdlib.h>

#include "applets/applet.h"
#include "core/base/parse.h"
#include "core/base/text.h"
#include "core/event/generic.h"

#define DEFAULT_COUNT 100000
#define ANDROID_COUNT 150000
#define ANDROID_X86_COUNT 60000
#define MIN_COUNT 500
#define ARMV7_CYCLE_COUNTER 0xff
#define FIRST_OLD_CYCLE_COUNTER 0xfe /* XScale's; ARM11's is next */
#define LISTER (ENABLED(APPLET_OPHELP) ? "ophelp" : "opcontrol --list-events")

/* Lines of an old name and the tables' name. The Arm ones are those of Android's opcontrol. */
static const char old_names[] = "cpu_cycles cycles\n"
				"cpu_clk_unhalted cycles\n"
				"timer cpu-clock\n"
				"pmnc_sw_incr sw_incr\n"
				"ifetch_miss l1i_cache_refill\n"
				"itlb_miss l1i_tlb_refill\n"
				"dcache_refill l1d_cache_refill\n"
				"dcache_access l1d_cache\n"
				"dtlb_refill l1d_tlb_refill\n"
				"dread ld_retired\n"
				"dwrite st_retired\n"
				"instr_executed inst_retired\n"
				"exc_executed exc_return\n"
				"cid_write cid_write_retired\n"
				"pc_write pc_write_retired\n"
				"pc_imm_branch br_immed_retired\n"
				"pc_proc_return br_return_retired\n"
				"unaligned_access unaligned_ldst_retired\n"
				"pc_branch_mis_pred br_mis_pred\n"
				"pc_branch_mis_used br_pred\n"
				"inst_retired instructions\n";

/* Lines of a CPU type and its printed name, where that is not "ARM" and the core's name. */
static const char cpu_names[] = "arm/armv6 ARM V6 PMU\n"
				"arm/mpcore ARM 11MPCore\n"
				"arm/xscale1 ARM/XScale PMU1\n"
				"arm/xscale2 ARM/XScale PMU2\n"
				"arm/armv7-scorpion ARMv7 Scorpion\n"
				"arm/armv7-scorpionmp ARMv7 ScorpionMP\n"
				"arm/armv7-krait ARMv7 Krait\n"
				"arm/armv8-xgene APM X-Gene\n"
				"arm/armv8-thunderx2 Cavium ThunderX2\n"
				"mips/24K MIPS 24K\n"
				"mips/34K MIPS 34K\n"
				"mips/1004K MIPS 1004K\n"
				"mips/74K MIPS 74K\n"
				"riscv/sbi RISC-V SBI\n"
				"i386/arch_perfmon Intel Architectural Perfmon\n"
				"x86-64/generic AMD64 generic\n"
				"timer CPU with timer interrupt\n";

const struct cpu_backend *op_backend(const char *cpu, const char *isa)
{
	const struct cpu_backend *backend;
	char first[64];

	text_copy(first, MIN(sizeof(first), strcspn(cpu, "+") + 1), cpu);
	backend = backend_named(text_trim(first));
	return backend ? backend : backend_detect(strcmp(isa, "aarch64") ? isa : "armv8", "");
}

const struct cpu_backend *op_backend_of_type(const char *type)
{
	static struct cpu_backend relative;
	const struct cpu_backend *backend = backend_named(type);
	char name[40];

	if (!backend || !table_find_line(cpu_names, type, name, sizeof(name)) ||
	    names_equal(type, backend->oprofile_type))
		return backend;
	relative = *backend;
	relative.oprofile_type = type;
	return &relative;
}

const char *op_cpu_type(const struct cpu_backend *backend)
{
	return backend ? backend->oprofile_type : "timer";
}

const char *op_cpu_name(const struct cpu_backend *backend)
{
	static char name[40];

	if (!table_find_line(cpu_names, op_cpu_type(backend), name, sizeof(name)))
		TEXT_FORMAT(name, "ARM %s", backend->name);
	return name;
}

static bool has_masks(const struct cpu_backend *backend)
{
	return backend && backend->traits & CPU_UNIT_MASKS;
}

/* The tables' or the kernel's name for one of OProfile's. A core's own table comes first. */
static void translate(const struct cpu_backend *backend, const char *op_name, char *name,
		      size_t size)
{
	struct table_event row;

	if (table_find_event(backend, op_name, 0, &row) ||
	    !table_find_line(old_names, op_name, name, size))
		text_copy(name, size, op_name);
}

static bool find_row(const struct cpu_backend *backend, const char *name, struct table_event *row)
{
	const char *digits = name + 1;
	struct event generic;
	u64 number;

	if (generic_find(name, &generic) && !strcmp(generic.name, "cycles"))
		return table_find_event(backend, "cpu_cycles", 0, row);
	if (names_equal(name, "instructions"))
		return table_find_event(backend, "ins_rename", 0, row) ||
		       table_find_event(backend, "inst_retired", 0, row);
	if (*name != 'r' || !scan_u64(&digits, 16, &number) || *digits)
		return table_find_event(backend, name, 0, row);
	for (struct table_walk walk = { .backend = backend }; table_next_event(&walk);) {
		*row = walk.event;
		if (row->number == number ||
		    (has_masks(backend) && number <= 0xffff && (u8)row->number == (u8)number)) {
			row->number = number;
			return true;
		}
	}
	return false;
}

static u32 minimum_count(const struct cpu_backend *backend, const struct table_event *row)
{
	if (names_equal(row->name, "cpu_cycles"))
		return row->number < FIRST_OLD_CYCLE_COUNTER ? DEFAULT_COUNT : MIN_COUNT;
	return names_equal(row->name, "inst_retired") &&
			       text_after(op_cpu_type(backend), "arm/armv8")
		       ? DEFAULT_COUNT
		       : MIN_COUNT;
}

void op_event_describe(struct op_event *event, const struct cpu_backend *backend, const char *name)
{
	struct table_event row;
	bool is_cycles;

	if (!find_row(backend, name, &row)) {
		row = (struct table_event){ 0 };
		TEXT_COPY(row.name, names_equal(name, "cycles") ? "cpu_cycles" : name);
		TEXT_COPY(row.description, names_equal(name, "cpu-clock")
						   ? "nanoseconds of CPU time, by a timer"
						   : name);
	}
	is_cycles = names_equal(row.name, "cpu_cycles");
	*event = (struct op_event){ .code = row.number, .kernel = true, .user = true };
	TEXT_COPY(event->text, name);
	TEXT_COPY(event->name, is_cycles && has_masks(backend) ? "cpu_clk_unhalted" : row.name);
	TEXT_COPY(event->description, row.description);
	for (char *at = event->name; *at; at++)
		*at = *at == '-' ? '_' : *at >= 'a' && *at <= 'z' ? (char)(*at - 'a' + 'A') : *at;
	if (has_masks(backend)) {
		event->code = row.number & 0xff;
		event->unit_mask = row.number >> 8 & 0xff;
	} else if (is_cycles && text_after(op_cpu_type(backend), "arm/armv7")) {
		event->code = ARMV7_CYCLE_COUNTER;
	}
	event->min_count = minimum_count(backend, &row);
}

bool op_event_matches(const struct cpu_backend *backend, const char *op_name, const char *name)
{
	char asked[64], nearest[TABLE_NAME_BYTES];
	struct op_event wanted, recorded;
	struct table_event row;
	struct event generic;

	translate(backend, op_name, asked, sizeof(asked));
	op_event_describe(&wanted, backend, asked);
	op_event_describe(&recorded, backend, name);
	if (!strcmp(wanted.name, recorded.name))
		return true;
	if (generic_find(asked, &generic) && generic.is_cycles)
		return names_equal(name, "cpu-clock");
	return table_find_event(backend, asked, 0, &row) && row.lacked &&
	       table_find_stand_in(backend, asked, nearest, sizeof(nearest)) &&
	       names_equal(nearest, name);
}

static int parse_mask(struct op_event *event, const struct cpu_backend *backend, const char *field,
		      struct err *err)
{
	const char *rest = field ? text_skip_space(field) : "";
	u64 mask;

	if (!*rest)
		return 0;
	/* As in C, a leading 0 makes it octal. */
	if (!scan_u64(&rest, *rest == '0' ? 8 : 10, &mask) || *text_skip_space(rest) ||
	    mask > (has_masks(backend) && event->code ? 0xff : 0))
		return err_usage(err, "Invalid unit mask %s for event %s; %s lists the masks",
				 field, event->name, LISTER);
	event->mask_given = true;
	if (mask && mask != event->unit_mask) {
		event->unit_mask = (u32)mask;
		TEXT_FORMAT(event->text, "r%llx", mask << 8 | event->code);
	}
	return 0;
}

static bool parse_mode(struct op_event *event, const char *field, bool *mode)
{
	u64 value;

	if (!field || !*text_skip_space(field))
		return true;
	event->modes_given = true;
	if (!parse_u64(field, &value) || value > 1)
		return false;
	*mode = value;
	return true;
}

static int parse_period(struct op_event *event, const struct cpu_backend *backend,
			const char *field, enum op_syntax syntax, struct err *err)
{
	if (!field && syntax == OP_ANDROID)
		event->count = has_masks(backend) ? ANDROID_X86_COUNT : ANDROID_COUNT;
	else if (!field || !parse_u64(field, &event->count) || !event->count ||
		 event->count > INT64_MAX)
		return err_usage(err, "Invalid count for event %s; write %s:%d", event->name,
				 event->name, DEFAULT_COUNT);
	return 0;
}

int op_event_parse(struct op_event *event, const struct machine *machine, const char *spec,
		   enum op_syntax syntax, struct err *err)
{
	const struct cpu_backend *backend = machine->pmus[0].backend;
	char copy[EVENT_TEXT_BYTES], name[64], *rest = copy;
	const char *op_name;
	struct event parsed;

	TEXT_COPY(copy, spec);
	if (names_equal(text_trim(copy), "default"))
		TEXT_FORMAT(copy, syntax == OP_COUNTED ? "cycles" : "cycles:%d", DEFAULT_COUNT);
	op_name = text_trim(strsep(&rest, ":"));
	translate(backend, op_name, name, sizeof(name));
	if (event_parse(&parsed, machine, name, err))
		return err_usage(err, "No event named %s is available. %s lists the events.",
				 op_name, LISTER);
	op_event_describe(event, backend, parsed.name);
	if ((syntax != OP_COUNTED &&
	     parse_period(event, backend, strsep(&rest, ":"), syntax, err)) ||
	    parse_mask(event, backend, strsep(&rest, ":"), err))
		return -1;
	if (!parse_mode(event, strsep(&rest, ":"), &event->kernel) ||
	    !parse_mode(event, strsep(&rest, ":"), &event->user) || rest ||
	    (!event->kernel && !event->user))
		return err_usage(
			err, "Invalid modes in %s; end it with :KERNEL:USER, as 0:1 or 1:0", spec);
	if (event->count)
		TEXT_APPEND(event->text, ":%llu", event->count);
	if (event->kernel != event->user)
		TEXT_APPEND(event->text, ":%c", event->user ? 'u' : 'k');
	return 0;
}

static int compare_events(const void *a, const void *b)
{
	const struct op_event *first = a, *second = b;
	int order = strcmp(first->name, second->name);

	return order ? order : strcmp(first->text, second->text);
}

static int add_event(struct op_events *events, const struct machine *machine, const char *spec,
		     enum op_syntax syntax, struct err *err)
{
	struct op_event event;

	if (op_event_parse(&event, machine, spec, syntax, err))
		return -1;
	for (const struct op_event *other = events->at; other < events->at + events->len; other++) {
		if (!compare_events(other, &event))
			return 0;
		if (!strcmp(other->name, event.name) && other->unit_mask == event.unit_mask &&
		    other->kernel == event.kernel && other->user == event.user)
			return err_usage(err, "Event %s is given with two counts; keep one",
					 event.name);
	}
	if (events->len == OP_MAX_EVENTS)
		return err_usage(err, "Too many events; give at most %d", OP_MAX_EVENTS);
	events->at[events->len++] = event;
	return 0;
}

int op_events_parse(struct op_events *events, const struct machine *machine, const word_list *lists,
		    enum op_syntax syntax, struct err *err)
{
	char spec[EVENT_TEXT_BYTES];

	events->len = 0;
	vec_each(lists, each)
		for (const char *list = *each; event_next_text(&list, spec, sizeof(spec));)
			if (add_event(events, machine, spec, syntax, err))
				return -1;
	qsort(events->at, events->len, sizeof(events->at[0]), compare_events);
	return events->len ? 0 : add_event(events, machine, "default", syntax, err);
}

void op_events_warn_low(const struct op_events *events, bool callgraph)
{
	for (const struct op_event *event = events->at; event < events->at + events->len; event++) {
		u32 minimum = event->min_count * (callgraph ? OP_CALLGRAPH_FACTOR : 1);

		if (event->count && event->count < minimum)
			applet_say("warning: Count %llu for event %s is below the minimum %u",
				   event->count, event->name, minimum);
	}
}

void op_event_format(const struct op_event *event, char *spec, size_t size)
{
	text_format(spec, size, "%s:%llu:%u:%d:%d", event->name, event->count, event->unit_mask,
		    event->kernel, event->user);
}
