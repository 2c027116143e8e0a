#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, selu_tile, kSelu, scale, alpha)
SUNFLECK_UNARY_ON_PACK(selu_tile, kSelu, scale, alpha)

}  // namespace ckernel
