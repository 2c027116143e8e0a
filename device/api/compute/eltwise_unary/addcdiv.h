#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// first + value * second / third
SUNFLECK_TERNARY(FORMAT, addcdiv_tile, kAddQuotient, value)

}  // namespace ckernel
