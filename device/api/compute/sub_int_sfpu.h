#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_BINARY(FORMAT, sub_int_tile, kSubInt)
SUNFLECK_BINARY(FORMAT, rsub_int_tile, kRsubInt)

}  // namespace ckernel
