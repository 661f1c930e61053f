#pragma once

enum feature_kind { KIND_APPLET, KIND_FORMAT, KIND_SOURCE };

/*
 * The Kconfig symbol that brings an applet, format or source: (KIND_APPLET, "top") gives
 * "APPLET_TOP", and a name that opbox never has gives NULL. Valid until the next call.
 */
const char *feature_symbol(enum feature_kind kind, const char *name);
