// Sums and maxima of a tile's rows, of its columns or of all of it.
//
// The results land in column 0, in row 0 or at [0, 0], and calls on one Dst tile accumulate. The
// scaler tile holds the factor in row 0 of each face; REDUCE_SCALAR applies it twice.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

// Older kernels define these two before they include this header, and give no template arguments.
#if defined(REDUCE_OP) && defined(REDUCE_DIM)
#define SUNFLECK_REDUCTION PoolType kPool = REDUCE_OP, ReduceDim kDim = REDUCE_DIM, auto...
#else
#define SUNFLECK_REDUCTION PoolType kPool, ReduceDim kDim, auto...
#endif

/// From here to reduce_uninit, the packer writes 0 outside the results.
template <SUNFLECK_REDUCTION>
ALWI void reduce_init(uint32_t /*in*/, uint32_t /*scaler*/, uint32_t /*out*/,
                      uint32_t /*line*/ = 0) {
    using namespace sunfleck::device;
    static_assert(kPool != PoolType::MIN,
                  "the matrix unit has no minimum: negate, or use sfpu_reduce");
    select("reduce_init", reduce_mode(kPool, kDim));
    PACK((pack_unit().set_reduction(reduce_mode(kPool, kDim).reduction)));
}

template <SUNFLECK_REDUCTION>
ALWI void reduce_tile(uint32_t in, uint32_t scaler, uint32_t tile, uint32_t scaler_tile,
                      uint32_t dst) {
    using namespace sunfleck::device;
    on_two_tiles("reduce_tile", reduce_mode(kPool, kDim), in, scaler, tile, scaler_tile, dst);
}

template <SUNFLECK_REDUCTION>
ALWI void reduce_block(uint32_t in, uint32_t scaler, uint32_t first, uint32_t scaler_tile,
                       uint32_t dst, uint32_t tiles) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        reduce_tile<kPool, kDim>(in, scaler, first + tile, scaler_tile, dst + tile);
    }
}

/// Math's part of a reduction whose operands unpack_tilizeA_B_block delivers, with their shape.
template <SUNFLECK_REDUCTION>
ALWI void reduce_tile_math(uint32_t dst, uint32_t /*faces*/ = 4) {
    using namespace sunfleck::device;
    MATH((math_unit().matrix("reduce_tile_math", reduce_mode(kPool, kDim), dst)));
}
#undef SUNFLECK_REDUCTION

template <auto...>
ALWI void reduce_uninit(uint32_t /*in*/ = 0) {
    PACK((sunfleck::device::pack_unit().set_reduction(0)));
}

}  // namespace ckernel
