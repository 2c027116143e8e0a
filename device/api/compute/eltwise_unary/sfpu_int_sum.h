// The steps of a sum of int32 tiles. The writer adds up what they leave.
#pragma once

#include "sunfleck_device/compute_vector.h"
#include "sunfleck_device/vector_faces.h"

namespace sunfleck::device {

/// In each of those faces, `count` places of sfpi::dst_reg get the sum of those that lie at
/// `kDistance` from them.
template <int... kDistance>
ALWI void add_places(uint32_t dst, VectorMode faces, int count, int stride) {
    MATH((_llk_math_eltwise_unary_sfpu_params_(
        [=] {
            for (int place = 0; place < count * stride; place += stride) {
                sfpi::dst_reg[place] = (sfpi::vInt(sfpi::dst_reg[place + kDistance]) + ...);
            }
        },
        dst, faces)));
}

}  // namespace sunfleck::device

namespace ckernel {

SUNFLECK_INIT(sfpu_sum_int_init)

/// Rows 0 to 3 each get the sum of every fourth row.
ALWI void sfpu_sum_int_col(uint32_t dst) {
    sunfleck::device::add_places<0, 2, 4, 6, 16, 18, 20, 22>(dst, VectorMode::R, 2, 1);
}

/// Each even column below 16 gets the sum of itself, the next, and those two in the other face.
ALWI void sfpu_sum_int_row(uint32_t dst) {
    sunfleck::device::add_places<0, 1, 8, 9>(dst, VectorMode::C, 4, 2);
}

/// Adds the next tile. So does the card, whatever the last two arguments say.
ALWI void sfpu_add_int(uint32_t dst, uint32_t /*offset*/ = 2, int32_t /*iterations*/ = 8) {
    sunfleck::device::add_places<0, 32>(dst, VectorMode::RC, 8, 1);
}

}  // namespace ckernel
