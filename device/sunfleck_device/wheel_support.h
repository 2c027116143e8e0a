// The rest of what the vector unit's functions in the ttnn wheel name.
#pragma once

#include "ckernel.h"
#include "sunfleck_device/buffer_tables.h"

namespace ckernel {

/// Between two's complement, and sign and magnitude. `scratch` is overwritten.
FORCE_INLINE void apply_sign_magnitude_conversion(uint32_t value, uint32_t scratch,
                                                  InstrModCast mode) {
    TT_SFPCAST(value, scratch, mode);
    TT_SFPSETSGN(0, scratch, value, 0);
}

/// Each load and store tests its own place in Dst.
template <DstSync kSync>
FORCE_INLINE void _sfpu_binary_check_(uint32_t /*first*/, uint32_t /*second*/, uint32_t /*out*/,
                                      VectorMode /*mode*/) {}

// Its headers define calls on top of these, which end the run if they are made.
#define SUNFLECK_REFUSED(NAME)                                                      \
    template <auto... kOptions, class... Arguments>                                 \
    FORCE_INLINE uint32_t NAME(Arguments...) {                                      \
        sunfleck::device::fail("not-modelled", {"Sunfleck does not model " #NAME}); \
    }
SUNFLECK_REFUSED(dbg_thread_halt)
SUNFLECK_REFUSED(dbg_thread_unhalt)
SUNFLECK_REFUSED(dbg_get_array_row)
SUNFLECK_REFUSED(llk_math_get_compute_special_value_flags)
SUNFLECK_REFUSED(llk_math_extract_compute_special_value_flags)
SUNFLECK_REFUSED(llk_math_clear_compute_special_value_flags)
SUNFLECK_REFUSED(eltwise_unary_configure_addrmod)
SUNFLECK_REFUSED(eltwise_unary_configure_mop)
SUNFLECK_REFUSED(state_configure)
#undef SUNFLECK_REFUSED

enum class dbg_array_id { DEST };
enum class p_mova2d { MOV_8_ROWS };
constexpr uint32_t CLR_DVALID_SrcA_Disable_ADDR32 = 7;

constexpr uint32_t get_operand_id(uint32_t cb) { return cb; }
constexpr uint32_t get_operand_num_faces(uint32_t cb) { return unpack_tile_num_faces[cb]; }
constexpr uint32_t get_operand_face_r_dim(uint32_t cb) { return unpack_tile_face_r_dim[cb]; }
constexpr uint32_t get_operand_src_format(uint32_t cb) { return unpack_src_format[cb]; }
constexpr uint32_t get_operand_dst_format(uint32_t cb) { return unpack_dst_format[cb]; }

}  // namespace ckernel
