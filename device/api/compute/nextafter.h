#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, nextafter_binary_tile, kNextAfter)
SUNFLECK_BINARY(WIDTH, nextafter_bf16_binary_tile, kNextBfloat16)

}  // namespace ckernel
