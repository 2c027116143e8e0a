#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(FAST, mish_tile, kMish)

}  // namespace ckernel
