#pragma once

#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "core/sys/types.h"

int sys_fork(void);
int sys_exec(char *const *argv);     /* searches PATH; returns only on failure */
_Noreturn void sys_exit(int status); /* for forked children; applets return from their main */
int sys_wait(int pid, int *status, int flags, struct rusage *usage);
int sys_kill(int pid, int signal);
int sys_setsid(void);
int sys_pid(void);
u32 sys_user(void);                    /* the effective user */
const char *sys_env(const char *name); /* NULL when unset or empty */
int sys_uname(struct utsname *name);
int sys_get_limit(int resource, struct rlimit *limit);
int sys_set_limit(int resource, const struct rlimit *limit);
void sys_limit_memory(u64 bytes); /* of address space, once; sys_exec lifts the limit again */
bool sys_memory_is_limited(void);
int sys_get_affinity(int pid, unsigned long *mask, size_t bytes);
int sys_set_affinity(int pid, const unsigned long *mask, size_t bytes);
int sys_set_realtime(int priority); /* SCHED_FIFO, for this process */
