#pragma once

#include "sunfleck_device/kernel.h"

/// Records progress: a report of a hang gives each kernel's latest waypoint.
#define WAYPOINT(text) ::sunfleck::device::common().waypoint(text)
