#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, i1_tile, kBessel1)

}  // namespace ckernel
