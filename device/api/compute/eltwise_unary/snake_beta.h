#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// first + sin(first * second)^2 / third
SUNFLECK_TERNARY(FORMAT, snake_beta_tile, kSnake)

}  // namespace ckernel
