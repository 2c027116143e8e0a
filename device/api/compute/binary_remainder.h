#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(WIDTH, remainder_binary_tile, kRemainder)
SUNFLECK_BINARY(INT32, remainder_int32_tile, kRemainderInt)
SUNFLECK_BINARY(UINT32, remainder_uint32_tile, kRemainderUnsigned)

}  // namespace ckernel
