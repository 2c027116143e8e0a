#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// beta * tanh(x / beta)
SUNFLECK_UNARY(PLAIN, softcap_tile, kSoftCap, beta, beta_reciprocal)

}  // namespace ckernel
