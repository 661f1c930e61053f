#pragma once

/* A core's events in the layouts of OProfile. Each takes a NULL backend. */

#include "applets/oprofile/events.h"

void op_list_text(const struct cpu_backend *backend, struct out *out); /* ophelp, opcontrol -l */
void op_list_xml(const struct cpu_backend *backend, struct out *out);
void op_list_android(const struct cpu_backend *backend, struct out *out);
