#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, isinf_tile, kIsInfinite)
SUNFLECK_UNARY(PLAIN, isposinf_tile, kIsPlusInfinity)
SUNFLECK_UNARY(PLAIN, isneginf_tile, kIsMinusInfinity)
SUNFLECK_UNARY(PLAIN, isnan_tile, kIsNan)
SUNFLECK_UNARY(PLAIN, isfinite_tile, kIsFinite)

}  // namespace ckernel
