#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, sinh_tile, kSinh)
SUNFLECK_UNARY(WIDTH, cosh_tile, kCosh)
SUNFLECK_UNARY(WIDTH, asinh_tile, kAsinh)
SUNFLECK_UNARY(WIDTH, acosh_tile, kAcosh)
SUNFLECK_UNARY(WIDTH, atanh_tile, kAtanh)

}  // namespace ckernel
