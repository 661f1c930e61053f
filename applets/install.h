#pragma once

#include "applets/applet.h"

extern const struct applet install_applet; /* opbox --install */
