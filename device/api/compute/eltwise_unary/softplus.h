#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, softplus_tile, kSoftPlus, beta, beta_reciprocal, threshold)
SUNFLECK_UNARY_ON_PACK(softplus_tile, kSoftPlus, beta, beta_reciprocal, threshold)

}  // namespace ckernel
