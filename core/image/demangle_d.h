#pragma once

#include "core/base/util.h"

/* False for what is no name of the D language. It may overwrite `mangled`. */
bool demangle_d(char *mangled, bool with_parameters, char *to, size_t size);
