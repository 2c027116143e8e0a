#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// These two give lgamma(1 - x) below 0.5. The second tile holds the logarithm of x or of 1 - x,
// which ours has no use for.
SUNFLECK_UNARY(WIDTH, lgamma_stirling_tile, kLogGammaFromHalf)
SUNFLECK_BINARY(PLAIN, lgamma_stirling_float_tile, kLogGammaFromHalf)
// lgamma(x), from their result, log |sin(pi x)| and x.
SUNFLECK_TERNARY(WIDTH, lgamma_adjusted_tile, kLogGammaReflected)

}  // namespace ckernel
