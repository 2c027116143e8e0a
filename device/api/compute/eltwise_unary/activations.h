#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, hardsigmoid_tile, kHardSigmoid)
SUNFLECK_UNARY_ON_PACK(hardsigmoid_tile, kHardSigmoid)
SUNFLECK_UNARY(PLAIN, softsign_tile, kSoftSign)
SUNFLECK_UNARY(WIDTH, celu_tile, kCelu, alpha, alpha_reciprocal)
SUNFLECK_UNARY(PLAIN, softshrink_tile, kSoftShrink, limit)
SUNFLECK_UNARY(PLAIN, hardshrink_tile, kHardShrink, limit)

}  // namespace ckernel
