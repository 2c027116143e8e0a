#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_ON_ONE(INT32, relu_tile_int32, relu_tile_init, kMaxInt)
SUNFLECK_ON_ONE(INT32, relu_min_tile_int32, relu_min_tile_init, kMaxInt, limit)
SUNFLECK_ON_ONE(UINT32, relu_min_tile_uint32, relu_min_tile_init, kMaxInt, limit)
SUNFLECK_ON_ONE(UINT16, relu_min_tile_uint16, relu_min_tile_init, kMaxInt, limit)
SUNFLECK_ON_ONE(INT32, relu_max_tile_int32, relu_max_tile_init, kReluMaxInt, limit)
SUNFLECK_ON_ONE(UINT32, relu_max_tile_uint32, relu_max_tile_init, kReluMaxInt, limit)
SUNFLECK_ON_ONE(UINT16, relu_max_tile_uint16, relu_max_tile_init, kReluMaxInt, limit)
SUNFLECK_UNARY_ON_PACK(relu_max_tile, kReluMax, limit)

}  // namespace ckernel
