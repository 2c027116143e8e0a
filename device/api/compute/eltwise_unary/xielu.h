#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(WIDTH, xielu_tile, kXielu, alpha_positive, alpha_negative)

}  // namespace ckernel
