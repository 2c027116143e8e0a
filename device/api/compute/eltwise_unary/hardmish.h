#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, hardmish_tile, kHardMish)

}  // namespace ckernel
