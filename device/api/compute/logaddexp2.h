#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, logaddexp2_binary_tile, kLogAddExp2)

}  // namespace ckernel
