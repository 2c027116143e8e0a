// Here it makes no difference whether math or pack clears Dst.
#pragma once

#include "api/compute/reg_api.h"

namespace ckernel {

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tile_regs_acquire_math_clear() {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    tile_regs_acquire();
}

ALWI void tile_regs_release_math_clear() { tile_regs_release(); }

}  // namespace ckernel
