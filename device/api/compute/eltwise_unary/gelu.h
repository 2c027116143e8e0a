#pragma once

#include "sunfleck_device/compute_vector.h"

namespace ckernel {

SUNFLECK_UNARY(FAST, gelu_derivative_tile, kGeluSlope)
SUNFLECK_INIT(gelu_tanh_tile_init)
SUNFLECK_INIT_ON_PACK(gelu_tanh_tile_init_pack)
SUNFLECK_INIT_ON_PACK(gelu_tile_init_pack)

template <bool kIs32Bit = DST_ACCUM_MODE, bool kFast = false>
ALWI void gelu_tanh_tile(uint32_t dst) {
    SUNFLECK_CALL(gelu_tanh_tile, gelu_tanh_tile_init, kGeluTanh, of_floats<kIs32Bit>(kFast))
        .in_place(dst)
        .apply();
}

template <bool kIs32Bit = DST_ACCUM_MODE, bool kFast = false>
ALWI void gelu_tanh_tile_pack(uint32_t dst) {
    SUNFLECK_CALL(gelu_tanh_tile_pack, gelu_tanh_tile_init_pack, kGeluTanh,
                  of_floats<kIs32Bit>(kFast, sunfleck::device::kIsPack))
        .in_place(dst)
        .apply();
}

template <bool kFast = true, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void gelu_tile_pack(uint32_t dst) {
    SUNFLECK_CALL(gelu_tile_pack, gelu_tile_init_pack, kGelu,
                  of_floats<kIs32Bit>(kFast, sunfleck::device::kIsPack))
        .in_place(dst)
        .apply();
}

}  // namespace ckernel
