#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(FAST, tanh_derivative_tile, kTanhSlope)

}  // namespace ckernel
