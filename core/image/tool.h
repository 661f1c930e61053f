#pragma once

/* Runs a program from PATH with no shell. Gives a pipe of its output, and returns its pid or -errno. */
int tool_start(const char **argv, int *output);
