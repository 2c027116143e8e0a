// Where in Dst the vector unit's loads and stores go, and the replay of recorded instructions.
#pragma once

#include "ckernel_defs.h"
#include "ckernel_ops.h"

constexpr uint32_t DEST_TARGET_REG_CFG_MATH_Offset_ADDR32 = sunfleck::device::kDstOffsetRegister;

namespace lltt {

enum ExecBool : bool { NoExec, Exec };

template <ExecBool kRuns = NoExec>
FORCE_INLINE void record(uint32_t first, uint32_t count) {
    TT_REPLAY(first, count, kRuns, 1);
}
constexpr uint32_t replay_insn(uint32_t first, uint32_t count) {
    return TT_OP_REPLAY(first, count, 0, 0);
}
FORCE_INLINE void replay(uint32_t first, uint32_t count) { TT_INSN(replay_insn(first, count)); }

}  // namespace lltt

namespace ckernel {

using lltt::Exec, lltt::ExecBool, lltt::NoExec;

template <ExecBool kRuns = NoExec, class Function, class... Arguments>
FORCE_INLINE void load_replay_buf(uint32_t first, uint32_t count, Function&& issue,
                                  Arguments&&... arguments) {
    lltt::record<kRuns>(first, count);
    issue(arguments...);
}

constexpr uint8_t ADDR_MOD_0 = 0, ADDR_MOD_1 = 1, ADDR_MOD_2 = 2, ADDR_MOD_3 = 3, ADDR_MOD_4 = 4,
                  ADDR_MOD_5 = 5, ADDR_MOD_6 = 6, ADDR_MOD_7 = 7;

/// What a load or a store that names this mode then does to the counters. Only Dst's is modelled:
/// the others are the matrix unit's, whose calls here keep no counters.
struct addr_mod_t {
    struct Step {
        int16_t incr = 0;
        uint8_t clr = 0;
        uint8_t cr = 0;
        uint8_t c_to_cr = 0;
    };

    FORCE_INLINE void set(uint8_t mode) const {
        TT_SETC16(sunfleck::device::kFirstAddressModeRegister + mode,
                  (dest.incr & 0x3FF) | dest.cr << 10 | dest.clr << 11 | dest.c_to_cr << 12);
    }

    Step srca{};
    Step srcb{};
    Step dest{};
    Step fidelity{};
};

/// Rows count from the section that the CPU holds.
constexpr uint32_t get_dest_buffer_base() { return 0; }

template <DstSync kSync, DstTileShape kShape>
constexpr uint32_t get_dest_max_tiles_rt() {
    return get_dest_max_tiles<kSync, DST_ACCUM_MODE, kShape>();
}

FORCE_INLINE void init_prng_seed(uint32_t seed) { sunfleck::device::vector_unit().seed(seed); }

namespace math {

FORCE_INLINE void reset_counters(uint32_t which) { TT_SETRWC(0, 0, 0, 0, 0, which); }
FORCE_INLINE void clear_dst_reg_addr() { reset_counters(p_setrwc::SET_D); }

template <uint32_t kRows>
FORCE_INLINE void inc_dst_addr() {
    static_assert(kRows < 16, "one instruction moves at most 15 rows");
    TT_SETRWC(0, p_setrwc::CR_D, kRows, 0, 0, p_setrwc::SET_D);
}

template <DstTileShape kShape, UnpackDestination = SrcRegs>
FORCE_INLINE void set_dst_write_addr(uint32_t tile) {
    TT_SETC16(DEST_TARGET_REG_CFG_MATH_Offset_ADDR32, tile * 64 >> kShape);
}

}  // namespace math
}  // namespace ckernel
