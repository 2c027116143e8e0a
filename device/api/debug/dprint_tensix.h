// Printing a tile of Dst from a compute kernel.
#pragma once

#include "api/compute/compute_kernel_api.h"
#include "api/debug/dprint.h"
#include "sunfleck_device/compute_steps.h"

/// Prints the tile as 32 rows. Call it between tile_regs_acquire and tile_regs_commit.
template <auto...>
ALWI void dprint_tensix_dest_reg(uint32_t dst = 0) {
    MATH((sunfleck::device::math_unit().print_dst(dst)));
}
