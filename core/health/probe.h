#pragma once

#include "core/event/probe.h"
