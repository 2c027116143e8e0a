#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, logaddexp_binary_tile, kLogAddExp)

}  // namespace ckernel
