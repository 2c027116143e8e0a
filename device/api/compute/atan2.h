#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, atan2_binary_tile, kAtan2)

}  // namespace ckernel
