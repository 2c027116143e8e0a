// Attention's matmuls. They give what those of matmul.h do, and are timed like them.
#pragma once

#include "api/compute/matmul.h"

namespace ckernel {

/// Until the next init.
ALWI void matmul_set_in1_column_stride(uint32_t /*in1*/, uint32_t tiles) {
    UNPACK((sunfleck::device::unpacker().set_in1_step(tiles)));
}

#define SUNFLECK_SAME_AS(NAME, OTHER)                                                  \
    template <class... Arguments>                                                      \
    ALWI void NAME(Arguments... arguments) {                                           \
        OTHER(arguments...);                                                           \
    }                                                                                  \
    template <MathFidelity kFidelity, class... Arguments>                              \
    ALWI void NAME##_fidelity(Arguments... arguments) {                                \
        if constexpr (kFidelity != MATH_FIDELITY) {                                    \
            sunfleck::device::fail("not-modelled",                                     \
                                   {"Sunfleck multiplies at the program's fidelity"}); \
        }                                                                              \
        OTHER(arguments...);                                                           \
    }
SUNFLECK_SAME_AS(mm_no_mop_init_short, matmul_block_init)
SUNFLECK_SAME_AS(mm_no_mop_reinit_short, matmul_block_init)
SUNFLECK_SAME_AS(matmul_block_no_mop, matmul_block)
#undef SUNFLECK_SAME_AS

}  // namespace ckernel
