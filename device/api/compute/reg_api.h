// Handing the Dst registers from math to pack and back: acquire, commit, wait, release.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace ckernel {

/// Math waits for a free section of Dst.
ALWI void tile_regs_acquire() { MATH((sunfleck::device::math_unit().acquire())); }
/// Math hands the section to pack.
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tile_regs_commit() {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    MATH((sunfleck::device::math_unit().commit()));
}
/// Pack waits for a committed section.
ALWI void tile_regs_wait() { PACK((sunfleck::device::pack_unit().wait())); }
/// Pack zeroes the section and frees it.
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tile_regs_release() {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    PACK((sunfleck::device::pack_unit().release()));
}

// Older spellings.

ALWI void acquire_dst() {
    tile_regs_acquire();
    tile_regs_wait();
}
template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void release_dst() {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    tile_regs_commit();
    tile_regs_release();
}

}  // namespace ckernel
