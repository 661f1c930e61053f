//kconfig: config APPLET_OPHELP
//kconfig:	bool "ophelp: list events as OProfile names them"
//kconfig:	default SET_FULL
//kconfig:	select FEATURE_OPROFILE_NAMES
#include "applets/oprofile/common.h"
#include "applets/oprofile/events.h"
#include "applets/oprofile/listing.h"
#include "core/base/text.h"

struct ophelp_request {
	const char *cpu_type;
	bool get_cpu_type, get_default, xml, check, unit_mask, ignore_count, extra_mask;
	bool version, help;
	u64 callgraph;
};

#define OPHELP(kind, letter, name, field, value, help)                                             \
	OPTION(kind, letter, name, struct ophelp_request, field, value, help)

static const struct option ophelp_options[] = {
	OPHELP(TEXT, 'c', "cpu-type", cpu_type, "TYPE", "another CPU, such as arm/armv7-ca9"),
	OPHELP(FLAG, 'r', "get-cpu-type", get_cpu_type, "", "print the CPU's name"),
	OPHELP(FLAG, 'd', "get-default-event", get_default, "", "print the default event"),
	OPHELP(FLAG, 'X', "xml", xml, "", "list the events as XML"),
	OPHELP(FLAG, 'e', "check-events", check, "", "print a counter for each SPEC, or fail"),
	OPHELP(NUMBER, 0, "callgraph", callgraph, "DEPTH", "check counts for call graphs"),
	OPHELP(FLAG, 'i', "ignore-count", ignore_count, "", "do not check counts"),
	OPHELP(FLAG, 'u', "unit-mask", unit_mask, "", "print the unit mask of SPEC"),
	OPHELP(FLAG, 'E', "extra-mask", extra_mask, "", ""),
	OPHELP(FLAG, 'v', "version", version, "", "print the version"),
	OPHELP(FLAG, '?', "usage", help, "", ""),
	OPTIONS_END,
};

static int choose_machine(struct machine *machine, const char *type, struct err *err)
{
	if (!type) {
		machine_find_cores(machine);
		return 0;
	}
	*machine = (struct machine){ .pmu_count = 1, .pmus[0].backend = op_backend_of_type(type) };
	if (!machine->pmus[0].backend && !names_equal(type, "timer"))
		return err_usage(err, "cpu_type '%s' is not valid; give one such as arm/armv7-ca9",
				 type);
	return 0;
}

/* The kernel assigns counters, and shares them when there are too few: these only count up. */
static int check_events(const struct ophelp_request *request, const struct machine *machine,
			char **specs, struct err *err)
{
	enum op_syntax syntax = request->ignore_count ? OP_ANDROID : OP_SAMPLED;
	struct op_events events = { 0 };
	char spec[EVENT_TEXT_BYTES];

	for (; *specs; specs++)
		for (const char *list = *specs; event_next_text(&list, spec, sizeof(spec));) {
			if (events.len == OP_MAX_EVENTS)
				return err_usage(err, "Too many events; give at most %d",
						 OP_MAX_EVENTS);
			if (op_event_parse(&events.at[events.len++], machine, spec, syntax, err))
				return -1;
		}
	if (!request->ignore_count)
		op_events_warn_low(&events, request->callgraph);
	for (u32 i = 0; i < events.len; i++)
		out_printf(&standard_output, "%u ", i);
	out_char(&standard_output, '\n');
	return EXIT_DONE;
}

static int show_one(const struct ophelp_request *request, const struct machine *machine,
		    const char *spec, struct err *err)
{
	struct op_event event;

	if (op_event_parse(&event, machine, spec, OP_ANDROID, err))
		return request->unit_mask
			       ? -1
			       : err_set(err, "No such event \"%s\"; ophelp lists the events",
					 spec);
	out_printf(&standard_output, "%llu\n", request->unit_mask ? event.unit_mask : event.code);
	return EXIT_DONE;
}

static int ophelp_run(void *data, char **operands, struct err *err);

APPLET(ophelp, .name = "ophelp", .summary = "List events as OProfile names them",
       .usage = "[OPTIONS] [EVENT | SPEC...]", .example = "ophelp\nophelp --get-default-event",
       .options = ophelp_options, .style = OPTIONS_WITH_OPERANDS | OPTIONS_BY_PREFIX,
       .request_bytes = sizeof(struct ophelp_request), .run = ophelp_run, .main = op_main);

static int ophelp_run(void *data, char **operands, struct err *err)
{
	const struct ophelp_request *request = data;
	char spec[EVENT_TEXT_BYTES];
	struct machine machine;
	struct op_event event;

	if (request->version)
		return op_write_version("ophelp");
	if (request->extra_mask)
		return err_usage(err, "--extra-mask is internal to OProfile; use --unit-mask");
	if (choose_machine(&machine, request->cpu_type, err))
		return -1;
	if (request->help) {
		applet_write_help(&applet_ophelp, &standard_output);
	} else if (request->get_cpu_type) {
		out_printf(&standard_output, "%s\n", op_cpu_name(machine.pmus[0].backend));
	} else if (request->get_default) {
		if (op_event_parse(&event, &machine, "default", OP_SAMPLED, err))
			return -1;
		op_event_format(&event, spec, sizeof(spec));
		out_printf(&standard_output, "%s\n", spec);
	} else if ((request->check || request->unit_mask) && !*operands) {
		return err_usage(err, "no event is given; add one such as CPU_CYCLES:100000");
	} else if (request->check) {
		return check_events(request, &machine, operands, err);
	} else if (*operands) {
		return operands[1]
			       ? err_usage(err, "only one event can be shown; add --check-events")
			       : show_one(request, &machine, *operands, err);
	} else if (request->xml) {
		op_list_xml(machine.pmus[0].backend, &standard_output);
	} else {
		op_list_text(machine.pmus[0].backend, &standard_output);
	}
	return EXIT_DONE;
}
