#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, fmod_binary_tile, kFmod)
SUNFLECK_BINARY(INT32, fmod_int32_tile, kFmodInt)

}  // namespace ckernel
