// The largest cell of each row, over a row of tiles. It is timed as so many calls of reduce_tile.
//
// With `respect_trigger`, unpack waits for pack's post of FPU_SFPU before it reads the tiles. With
// `overlap_first_half` too, it reads the first half of them after a post of UNPACK_MATH_DONE.
#pragma once

#include "api/compute/reduce.h"
#include "sunfleck_device/thread_semaphores.h"

namespace sunfleck::device {
inline uint32_t tiles_in_max_row = 0;
}

namespace ckernel {

ALWI void reduce_block_max_row_init_runtime(uint32_t out, uint32_t tiles, uint32_t in,
                                            uint32_t scaler, bool /*respect_trigger*/ = false) {
    sunfleck::device::tiles_in_max_row = tiles;
    reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(in, scaler, out);
}

ALWI void reduce_block_max_row_runtime(uint32_t in, uint32_t scaler, uint32_t first, uint32_t dst,
                                       bool respect_trigger = false,
                                       bool overlap_first_half = false) {
    const uint32_t tiles = sunfleck::device::tiles_in_max_row;
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        if (respect_trigger && (tile == 0 || tile == tiles / 2)) {
            UNPACK((t6_semaphore_wait_on_zero<p_stall::STALL_UNPACK>(
                overlap_first_half && tile < tiles / 2 ? semaphore::UNPACK_MATH_DONE
                                                       : semaphore::FPU_SFPU)));
        }
        reduce_tile<PoolType::MAX, ReduceDim::REDUCE_ROW>(in, scaler, first + tile, 0, dst);
    }
}

ALWI void reduce_block_max_row_uninit_runtime(uint32_t in, bool respect_trigger = false,
                                              bool overlap_first_half = false) {
    reduce_uninit(in);
    if (respect_trigger) {
        UNPACK((t6_semaphore_get(semaphore::FPU_SFPU)));
    }
    if (respect_trigger && overlap_first_half) {
        UNPACK((t6_semaphore_get(semaphore::UNPACK_MATH_DONE)));
    }
}

template <uint32_t kTiles, bool kRespectsTrigger = false>
ALWI void reduce_block_max_row_init(uint32_t out) {
    reduce_block_max_row_init_runtime(out, kTiles, out, out);
}
template <uint32_t kTiles, bool kRespectsTrigger = false>
ALWI void reduce_block_max_row(uint32_t in, uint32_t scaler, uint32_t first, uint32_t dst) {
    sunfleck::device::tiles_in_max_row = kTiles;
    reduce_block_max_row_runtime(in, scaler, first, dst, kRespectsTrigger);
}
template <bool kRespectsTrigger = false>
ALWI void reduce_block_max_row_uninit(uint32_t in) {
    reduce_block_max_row_uninit_runtime(in, kRespectsTrigger);
}

}  // namespace ckernel
