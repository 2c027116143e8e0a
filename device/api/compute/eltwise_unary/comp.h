#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_ON_ONE(INT32, unary_eq_tile_int32, unary_eq_tile_init, kEqInt, value)
SUNFLECK_ON_ONE(INT32, unary_ne_tile_int32, unary_ne_tile_init, kNeInt, value)
SUNFLECK_ON_ONE(INT32, unary_lt_tile_int32, unary_lt_tile_init, kLtInt, value)
SUNFLECK_ON_ONE(INT32, unary_le_tile_int32, unary_le_tile_init, kLeInt, value)
SUNFLECK_ON_ONE(INT32, unary_gt_tile_int32, unary_gt_tile_init, kGtInt, value)
SUNFLECK_ON_ONE(INT32, unary_ge_tile_int32, unary_ge_tile_init, kGeInt, value)
SUNFLECK_ON_ONE(INT32, eqz_tile_int32, eqz_tile_init, kEqInt)
SUNFLECK_ON_ONE(INT32, nez_tile_int32, nez_tile_init, kNeInt)
SUNFLECK_ON_ONE(INT32, ltz_tile_int32, ltz_tile_init, kLtInt)
SUNFLECK_ON_ONE(INT32, lez_tile_int32, lez_tile_init, kLeInt)
SUNFLECK_ON_ONE(INT32, gtz_tile_int32, gtz_tile_init, kGtInt)
SUNFLECK_ON_ONE(INT32, gez_tile_int32, gez_tile_init, kGeInt)
SUNFLECK_ON_ONE(UINT16, eqz_tile_uint16, eqz_tile_init, kEqInt)
SUNFLECK_ON_ONE(UINT32, eqz_tile_uint32, eqz_tile_init, kEqInt)
SUNFLECK_ON_ONE(UINT16, nez_tile_uint16, nez_tile_init, kNeInt)
SUNFLECK_ON_ONE(UINT32, nez_tile_uint32, nez_tile_init, kNeInt)

}  // namespace ckernel
