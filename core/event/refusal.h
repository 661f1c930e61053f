#pragma once

#include "core/base/err.h"

/* Explains a denied perf event in Android's terms. False on any other system. */
bool android_explain(int pid, i64 paranoid, struct err *err);
/* The user who runs a process, or NONE when it cannot be seen. */
u32 process_owner(int pid);
bool android_is_app(u32 user);
bool android_is_package(const char *name);
