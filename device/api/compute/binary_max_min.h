#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(INT32, binary_max_int32_tile, kMaxInt)
SUNFLECK_BINARY(UINT32, binary_max_uint32_tile, kMaxInt)
SUNFLECK_BINARY(INT32, binary_min_int32_tile, kMinInt)
SUNFLECK_BINARY(UINT32, binary_min_uint32_tile, kMinInt)

}  // namespace ckernel
