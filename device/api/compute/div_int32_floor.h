#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(INT32, div_int32_floor_tile, kFlooredQuotient)
SUNFLECK_BINARY(INT32, div_int32_trunc_tile, kTruncatedQuotient)

}  // namespace ckernel
