#pragma once

/* The registers of a thread that ptrace has stopped. */

#include "core/task/sample.h"

#define MAX_POLLED_REGISTERS 33

struct polled_registers {
	u64 values[MAX_POLLED_REGISTERS];
	u64 stack_pointer;
	bool is_at_call; /* a system call */
};

/* Sets the sample's ip and those of its registers that are `wanted`, which point into `room`.
 * On x86_64 it also has a call begin again that the stop has made fail with EINTR. */
bool poll_read_registers(i32 tid, u64 wanted, struct polled_registers *room, struct sample *sample);
