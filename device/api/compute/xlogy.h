#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, xlogy_binary_tile, kXLogY)

}  // namespace ckernel
