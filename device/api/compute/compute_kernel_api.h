#pragma once

#include "sunfleck_device/compute_vector.h"
#include "sunfleck_device/vector_reductions.h"

namespace ckernel {

SUNFLECK_UNARY(PLAIN, heaviside_tile, kHeaviside, at_zero)
SUNFLECK_UNARY(PLAIN, signbit_tile, kSignBit)
SUNFLECK_UNARY(INT32, signbit_tile_int32, kLtInt)
SUNFLECK_ON_ONE(INT32, abs_tile_int32, abs_tile_init, kAbsInt)
SUNFLECK_UNARY(PLAIN, unary_max_tile, kMax, value)
SUNFLECK_UNARY(INT32, unary_max_int32_tile, kMaxInt, value)
SUNFLECK_UNARY(UINT32, unary_max_uint32_tile, kMaxInt, value)
SUNFLECK_UNARY(PLAIN, unary_min_tile, kMin, value)
SUNFLECK_UNARY(INT32, unary_min_int32_tile, kMinInt, value)
SUNFLECK_UNARY(UINT32, unary_min_uint32_tile, kMinInt, value)
SUNFLECK_UNARY_ON_PACK(silu_tile, kSilu)
SUNFLECK_INIT_ON_PACK(tanh_tile_init_pack)
SUNFLECK_INIT_ON_PACK(sigmoid_tile_init_pack)
SUNFLECK_INIT(log_with_base_tile_init)
SUNFLECK_INIT(power_iterative_tile_init)

template <bool kFast = false, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void tanh_tile_pack(uint32_t dst) {
    SUNFLECK_CALL(tanh_tile_pack, tanh_tile_init_pack, kTanh,
                  of_floats<kIs32Bit>(kFast, sunfleck::device::kIsPack))
        .in_place(dst)
        .apply();
}

template <VectorMode kFaces = VectorMode::RC, bool kFast = false, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void sigmoid_tile_pack(uint32_t dst) {
    SUNFLECK_CALL(sigmoid_tile_pack, sigmoid_tile_init_pack, kSigmoid,
                  of_floats<kIs32Bit>(kFast, sunfleck::device::kIsPack))
        .in_place(dst)
        .on(kFaces)
        .apply();
}

/// `scale` is 1 / ln(base), unless the base is 2.
template <bool kFast = false, bool kBaseIsTwo = false, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void log_with_base_tile(uint32_t dst, uint32_t scale) {
    SUNFLECK_CALL(log_with_base_tile, log_with_base_tile_init, kLogWithBase,
                  of_floats<kIs32Bit>(kFast))
        .in_place(dst)
        .with(kBaseIsTwo ? __builtin_bit_cast(uint32_t, 1.44269504F) : scale)
        .apply();
}

/// The exponent is a whole number.
ALWI void power_iterative_tile(uint32_t dst, uint32_t exponent) {
    SUNFLECK_CALL(power_iterative_tile, power_iterative_tile_init, kPowerByProducts, of_floats())
        .in_place(dst)
        .with(__builtin_bit_cast(uint32_t, static_cast<float>(exponent)))
        .apply();
}

}  // namespace ckernel
