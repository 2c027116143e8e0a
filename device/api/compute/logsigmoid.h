#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

// The second tile holds e^-first, which serves above 4.
SUNFLECK_BINARY(PLAIN, logsigmoid_tile, kLogSigmoid)

}  // namespace ckernel
