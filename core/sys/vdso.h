#pragma once

#include "core/sys/types.h"

uintptr_t sys_vdso_address(void); /* in this process; 0 when the kernel maps none */
