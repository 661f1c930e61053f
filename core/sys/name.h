#pragma once

void sys_set_name(const char *name); /* as pidof and killall know this process */
