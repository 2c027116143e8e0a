// Calls a function of the vector unit on the faces of a tile. Each call finds Dst's counter at the
// top of a face.
#pragma once

#include "ckernel.h"
#include "sfpi.h"

FORCE_INLINE void _llk_math_eltwise_sfpu_start_(uint32_t dst) {
    math::set_dst_write_addr<Tile32x32>(dst);
}
FORCE_INLINE void _llk_math_eltwise_sfpu_done_() { math::clear_dst_reg_addr(); }
FORCE_INLINE void _llk_math_eltwise_sfpu_inc_dst_face_addr_() {
    math::inc_dst_addr<8>();
    math::inc_dst_addr<8>();
}

template <class Function, class... Arguments>
inline void _llk_math_eltwise_unary_sfpu_params_(Function&& function, uint32_t dst,
                                                 VectorMode mode = VectorMode::RC,
                                                 Arguments&&... arguments) {
    const uint32_t faces = mode == VectorMode::RC  ? 0xF
                           : mode == VectorMode::R ? 0x3
                           : mode == VectorMode::C ? 0x5
                                                   : 0x1;
    _llk_math_eltwise_sfpu_start_(dst);
    // One copy of the function, which may be long.
#pragma GCC unroll 1
    for (uint32_t left = faces; left != 0; left >>= 1) {
        if (left % 2 != 0) {
            function(arguments...);
        }
        _llk_math_eltwise_sfpu_inc_dst_face_addr_();
    }
    _llk_math_eltwise_sfpu_done_();
}

// The functions of these two get the tiles' numbers, and count rows from tile 0.

template <class Function, class... Arguments>
FORCE_INLINE void _llk_math_eltwise_binary_sfpu_params_(Function&& function, uint32_t first,
                                                        uint32_t second, uint32_t out,
                                                        VectorMode mode = VectorMode::RC,
                                                        Arguments&&... arguments) {
    _llk_math_eltwise_unary_sfpu_params_(function, 0, mode, first, second, out, arguments...);
}

template <class Function, class... Arguments>
FORCE_INLINE void _llk_math_eltwise_ternary_sfpu_params_(Function&& function, uint32_t first,
                                                         uint32_t second, uint32_t third,
                                                         uint32_t out,
                                                         VectorMode mode = VectorMode::RC,
                                                         Arguments&&... arguments) {
    _llk_math_eltwise_unary_sfpu_params_(function, 0, mode, first, second, third, out,
                                         arguments...);
}

namespace sunfleck::device {

/// While it lives, the card knows whose constants the vector unit sets or uses.
struct VectorFunctionScope {
    FORCE_INLINE VectorFunctionScope(const char* name, const char* header) {
        kHostCalls.compute.vector.enter_function(name, header);
    }
    VectorFunctionScope(const VectorFunctionScope&) = delete;
    FORCE_INLINE ~VectorFunctionScope() {
        kHostCalls.compute.vector.enter_function(nullptr, nullptr);
    }
};

}  // namespace sunfleck::device

#define SUNFLECK_IN_SCOPE (void)::sunfleck::device::VectorFunctionScope(__func__, __FILE__)

// SFPU_KIND_CALL(sync, width, function, (template arguments), tiles..., mode, arguments...). The
// first two are for the vendor's test of the tiles' numbers, which each load and store makes here.
#define SUNFLECK_LIST(...) __VA_ARGS__
#define SUNFLECK_ON_FACES(KIND, FUNCTION, ...) \
    SUNFLECK_IN_SCOPE,                         \
        _llk_math_eltwise_##KIND##_sfpu_params_(::ckernel::sfpu::FUNCTION, __VA_ARGS__)
#define SUNFLECK_TEMPLATE_ON_FACES(KIND, FUNCTION, TEMPLATES, ...) \
    SUNFLECK_IN_SCOPE, _llk_math_eltwise_##KIND##_sfpu_params_(    \
                           ::ckernel::sfpu::FUNCTION<SUNFLECK_LIST TEMPLATES>, __VA_ARGS__)

// clang-format off
#define SFPU_UNARY_CALL(SYNC, WIDTH, ...) SUNFLECK_TEMPLATE_ON_FACES(unary, __VA_ARGS__)
#define SFPU_UNARY_CALL_NO_TEMPLATE_ARGS(SYNC, WIDTH, ...) SUNFLECK_ON_FACES(unary, __VA_ARGS__)
#define SFPU_BINARY_CALL(SYNC, WIDTH, ...) SUNFLECK_TEMPLATE_ON_FACES(binary, __VA_ARGS__)
#define SFPU_BINARY_CALL_NO_TEMPLATE_ARGS(SYNC, WIDTH, ...) SUNFLECK_ON_FACES(binary, __VA_ARGS__)
#define SFPU_TERNARY_CALL(SYNC, WIDTH, ...) SUNFLECK_TEMPLATE_ON_FACES(ternary, __VA_ARGS__)
#define SFPU_TERNARY_CALL_NO_TEMPLATE_ARGS(SYNC, WIDTH, ...) SUNFLECK_ON_FACES(ternary, __VA_ARGS__)

// The inits set up the wheel's own functions, and come from it.
#ifdef SUNFLECK_WITH_WHEEL
#include "sfpu/ckernel_sfpu_load_config.h"
#include "llk_math_eltwise_binary_sfpu_init.h"
#include "llk_math_eltwise_ternary_sfpu_init.h"
#include "llk_math_eltwise_unary_sfpu_init.h"

#define SUNFLECK_INIT_OF(KIND, ...) \
    SUNFLECK_IN_SCOPE, ::ckernel::llk_math_eltwise_##KIND##_sfpu_init<::SfpuType::__VA_ARGS__>
#define SFPU_UNARY_INIT(OP) SUNFLECK_INIT_OF(unary, OP, DST_ACCUM_MODE)()
#define SFPU_BINARY_INIT(OP) SUNFLECK_INIT_OF(binary, OP)()
#define SFPU_TERNARY_INIT(OP) SUNFLECK_INIT_OF(ternary, OP)()
#define SFPU_UNARY_INIT_FN_NO_ARGS(OP, FUNCTION) SUNFLECK_INIT_OF(unary, OP)(FUNCTION)
#define SFPU_UNARY_INIT_FN(OP, FUNCTION, TEMPLATES) SUNFLECK_INIT_OF(unary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES>)
#define SFPU_UNARY_INIT_FN_ARGS(OP, FUNCTION, TEMPLATES, ...) \
    SUNFLECK_INIT_OF(unary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES> __VA_OPT__(,) __VA_ARGS__)
#define SFPU_BINARY_INIT_FN_NO_ARGS(OP, FUNCTION) SUNFLECK_INIT_OF(binary, OP)(FUNCTION)
#define SFPU_BINARY_INIT_FN(OP, FUNCTION, TEMPLATES) SUNFLECK_INIT_OF(binary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES>)
#define SFPU_BINARY_INIT_FN_ARGS(OP, FUNCTION, TEMPLATES, ...) \
    SUNFLECK_INIT_OF(binary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES> __VA_OPT__(,) __VA_ARGS__)
#define SFPU_TERNARY_INIT_FN_NO_ARGS(OP, FUNCTION) SUNFLECK_INIT_OF(ternary, OP)(FUNCTION)
#define SFPU_TERNARY_INIT_FN(OP, FUNCTION, TEMPLATES) SUNFLECK_INIT_OF(ternary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES>)
#define SFPU_TERNARY_INIT_FN_ARGS(OP, FUNCTION, TEMPLATES, ...) \
    SUNFLECK_INIT_OF(ternary, OP)(FUNCTION<SUNFLECK_LIST TEMPLATES> __VA_OPT__(,) __VA_ARGS__)
#endif
// clang-format on
