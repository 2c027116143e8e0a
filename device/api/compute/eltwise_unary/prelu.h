#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, prelu_tile, kLeakyRelu, slope)

}  // namespace ckernel
