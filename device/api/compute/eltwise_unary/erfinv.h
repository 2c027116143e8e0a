#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, erfinv_tile, kErfInverse)

}  // namespace ckernel
