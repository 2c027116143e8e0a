#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_INIT(binary_bitwise_tile_init)
SUNFLECK_ON_TWO(FORMAT, bitwise_and_binary_tile, binary_bitwise_tile_init, kAndInt)
SUNFLECK_ON_TWO(FORMAT, bitwise_or_binary_tile, binary_bitwise_tile_init, kOrInt)
SUNFLECK_ON_TWO(FORMAT, bitwise_xor_binary_tile, binary_bitwise_tile_init, kXorInt)

}  // namespace ckernel
