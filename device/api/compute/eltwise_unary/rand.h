#pragma once

#include "sunfleck_device/compute_vector.h"
#include "sunfleck_device/vector_faces.h"

namespace ckernel {

ALWI void rand_tile_init(uint32_t seed = 0, uint32_t stream = 0) {
    MATH((sunfleck::device::math_unit().vector_init("rand_tile_init")));
    MATH((init_prng_seed(seed + stream * 0x9E37'79B9U)));
}

/// Even values from `from` to `from + scale`. They are not the numbers that the card draws.
ALWI void rand_tile(uint32_t dst, uint32_t from, uint32_t scale) {
    MATH((_llk_math_eltwise_unary_sfpu_params_(
        [=] {
            for (uint32_t step = 0; step < sunfleck::device::kStepsOfAFace; ++step) {
                // The generator's lanes repeat each other's words a few steps later.
                sfpi::vInt bits = sfpi::rand() + (sfpi::vInt(sfpi::vConstTileId) << 14);
                for (int round = 0; round < 2; ++round) {
                    bits = sfpi::fractional_mul(bits ^ (bits >> 11), sfpi::vInt(0x4F1BBD));
                }
                const sfpi::vFloat unit = sfpi::setman(sfpi::vFloat(1.0F), bits) - 1.0F;
                sfpi::dst_reg[0] =
                    unit * __builtin_bit_cast(float, scale) + __builtin_bit_cast(float, from);
                sfpi::dst_reg++;
            }
        },
        dst)));
}

}  // namespace ckernel
