#pragma once

/*
 * The Kconfig symbol that brings an applet, format or source: ("APPLET_", "top") gives
 * "CONFIG_APPLET_TOP", and a name that opbox never has gives NULL. Valid until the next call.
 */
const char *feature_symbol(const char *prefix, const char *name);
