#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, elu_tile, kElu, alpha)

}  // namespace ckernel
