#pragma once

#include <sys/resource.h>

#include "core/sys/types.h"

int sys_children_usage(struct rusage *usage); /* of those that were waited for */
