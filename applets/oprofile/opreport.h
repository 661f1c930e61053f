#pragma once

/* What the layouts of opreport share. */

#include "applets/oprofile/layout.h"

struct opreport_style {
	bool symbols, details, callgraph, debug_info, addresses, xml;
	bool no_header, accumulated, global_percent, reverse;
};

/* The symbols to list, in the order asked for. */
struct opreport {
	struct op_table table;
	struct opreport_style style;
	id_list symbols;
	struct out *out;
};

void opreport_write_summary(struct opreport *job);
void opreport_write_symbols(struct opreport *job);
void opreport_write_xml(struct opreport *job);

int opreport_by_address(const struct op_table *table, u32 item, u32 other);
