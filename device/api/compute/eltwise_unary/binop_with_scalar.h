#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

enum { ADD_UNARY, SUB_UNARY, MUL_UNARY, DIV_UNARY, RSUB_UNARY };

SUNFLECK_ON_ONE(INT32, add_unary_tile_int32, binop_with_scalar_tile_init, kAddInt, value)
SUNFLECK_ON_ONE(INT32, sub_unary_tile_int32, binop_with_scalar_tile_init, kSubInt, value)

}  // namespace ckernel
