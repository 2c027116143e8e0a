// Transposes a tile in Dst.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

template <bool kIs32Bit = false, bool kFaces = true>
ALWI void transpose_dest_init(uint32_t /*in*/ = 0) {
    MATH((sunfleck::device::math_unit().init()));
}

/// Without `kFaces`, each face is transposed where it is.
template <bool kIs32Bit = false, bool kFaces = true>
ALWI void transpose_dest(uint32_t dst) {
    MATH((sunfleck::device::math_unit().transpose_dst(dst, kFaces)));
}

}  // namespace ckernel
