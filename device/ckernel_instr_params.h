// Names for the fields of the instructions in ckernel_ops.h.
#pragma once

#include <stdint.h>

namespace ckernel {

// clang-format off
struct p_sfpu {
    static constexpr uint32_t LREG0 = 0, LREG1 = 1, LREG2 = 2, LREG3 = 3, LREG4 = 4, LREG5 = 5,
        LREG6 = 6, LREG7 = 7, LCONST_0_8373 = 8, LCONST_0 = 9, LCONST_1 = 10, LCONST_neg1 = 11,
        LREG11 = 11, LREG12 = 12, LREG13 = 13, LREG14 = 14, LTILEID = 15;
    static constexpr uint32_t kCONST_0 = 0, kCONST_1_FP16A = 0x3C00, kCONST_1_FP16B = 0x3F80;
};

struct p_sfpswap {
    static constexpr uint32_t UNCONDITIONALLY = 0, ALL_ROWS_MAX = 1, ROWS_01_MAX = 2,
        ROWS_02_MAX = 3, ROWS_03_MAX = 4, ROW_0_MAX = 5, ROW_1_MAX = 6, ROW_2_MAX = 7, ROW_3_MAX = 8;
};

struct p_exp {
    static constexpr uint32_t FRAC_BITS = 3, C23_73 = 0x4340, ADJ_EXP = 0xBD3F;
};

struct p_setrwc {
    static constexpr uint32_t CLR_NONE = 0, CLR_AB = 3, CR_D = 4, C_TO_CR_MODE = 8;
    static constexpr uint32_t SET_D = 4, SET_ABD = 7, SET_D_F = 12, SET_ABD_F = 15;
};

struct p_stall {
    static constexpr uint32_t STALL_ON_ZERO = 1, NONE = 0;
    static constexpr uint32_t STALL_TDMA = 0x1, STALL_SYNC = 0x2, STALL_PACK = 0x4, STALL_UNPACK = 0x8,
        STALL_THCON = 0x20, STALL_MATH = 0x40, STALL_CFG = 0x80, STALL_SFPU = 0x100;
    static constexpr uint32_t PACK = 0x8, MATH = 0x10, SRCA_VLD = 0x80, SRCB_VLD = 0x100,
        WAIT_SFPU = 0x800;
};
// clang-format on

}  // namespace ckernel
