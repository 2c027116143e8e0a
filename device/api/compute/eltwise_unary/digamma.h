#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, digamma_tile, kDigamma)

}  // namespace ckernel
