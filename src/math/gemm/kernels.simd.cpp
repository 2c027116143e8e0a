// On AArch64, g++ would move the loads of a whole step to its top, and run out of registers.
#if defined(SUNFLECK_ISA_NEON) && !defined(__clang__)
#pragma GCC optimize("no-schedule-insns")
#endif

#include "math/gemm/kernels.hpp"

#include <type_traits>

#include "math/gemm/pack.hpp"
#include "math/gemm/register_block.hpp"
#include "math/gemm/vector_product.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {
namespace {

template <class Format>
constexpr Kernels kKernels{
    .group = Format::Math::kGroup,
    .lanes = kLanes,
    .panel_columns = kPanelColumns,
    .packing_copies = std::is_same_v<Format, Float32>,
    .pack_a = pack_a<Format>,
    .pack_b = pack_b<Format>,
    .multiply = multiply<typename Format::Math>,
    .multiply_packing = multiply_packing<Format>,
    .multiply_vectors = multiply_vectors<Format>,
};

}  // namespace

const Kernels& kernels(Element element, [[maybe_unused]] Extensions extensions) {
    switch (element) {
        case Element::kBfloat16:
#if defined(SUNFLECK_HAS_BFLOAT16_DOT)
            if (extensions.bfloat16_dot) {
                return kKernels<Grouped<std::uint16_t, Bfloat16Dot>>;
            }
#endif
            return kKernels<Bfloat16AsFloat>;
        case Element::kHalf:
            return kKernels<HalfAsFloat>;
        case Element::kInt8:
#if defined(SUNFLECK_HAS_INT8_DOT)
            if (extensions.int8_dot) {
                return kKernels<Grouped<std::uint8_t, Int8Dot>>;
            }
#endif
            return kKernels<Int8AsInt16>;
        case Element::kFloat32:
            break;
    }
    return kKernels<Float32>;
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
