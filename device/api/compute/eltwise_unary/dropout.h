#pragma once

#include "sunfleck_device/compute_vector.h"
#include "sunfleck_device/vector_faces.h"

namespace ckernel {

ALWI void dropout_kernel_init(uint32_t seed = 0) {
    MATH((sunfleck::device::math_unit().vector_init("dropout_kernel_init")));
    MATH((init_prng_seed(seed)));
}

/// A cell becomes 0 with a chance of `probability` in 2^31, by the card's own generator. The others
/// are scaled.
ALWI void dropout_tile(uint32_t dst, uint32_t probability, uint32_t scale) {
    MATH((_llk_math_eltwise_unary_sfpu_params_(
        [=] {
            for (uint32_t step = 0; step < sunfleck::device::kStepsOfAFace; ++step) {
                sfpi::vFloat x = sfpi::dst_reg[0];
                x *= __builtin_bit_cast(float, scale);
                v_if((sfpi::rand() & 0x7FFF'FFFF) <= static_cast<int32_t>(probability)) {
                    x = 0.0F;
                }
                v_endif;
                sfpi::dst_reg[0] = x;
                sfpi::dst_reg++;
            }
        },
        dst)));
}

}  // namespace ckernel
