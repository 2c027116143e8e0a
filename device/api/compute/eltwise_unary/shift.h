#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(FORMAT, left_shift_tile, kShiftLeft, bits)
SUNFLECK_UNARY(FORMAT, right_shift_tile, kShiftRight, bits)

}  // namespace ckernel
