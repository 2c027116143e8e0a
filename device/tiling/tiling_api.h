// Of the host's tiling library there is only the platform: the rest serves the high-level
// libraries, which Sunfleck does not have. `sunfleck c++` says so when one of their names is used.
#pragma once

#include "tiling/platform/platform_ascendc.h"
