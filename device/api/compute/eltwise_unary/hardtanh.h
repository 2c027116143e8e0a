#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, hardtanh_tile, kClamp, low, high)
SUNFLECK_UNARY_ON_PACK(hardtanh_tile, kClamp, low, high)

}  // namespace ckernel
