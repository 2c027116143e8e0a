#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, tanhshrink_tile, kTanhShrink)

}  // namespace ckernel
