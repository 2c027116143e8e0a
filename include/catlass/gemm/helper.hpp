// What follows from the types of the operands.
#pragma once

#include "catlass/layout/layout.hpp"

namespace Catlass::detail {

template <class T, class... Choices>
inline constexpr bool IS_ONE_OF = (std::is_same_v<T, Choices> || ...);

/// Whether neighbours in a row are neighbours in memory.
template <class Layout>
inline constexpr bool ALONG_ROWS = IS_ONE_OF<Layout, layout::RowMajor, layout::zN, layout::zZ>;

}  // namespace Catlass::detail

namespace Catlass::Gemm::helper {

template <class ElementA, class ElementB>
struct ElementAccumulatorSelector {
    static_assert(std::is_same_v<ElementA, ElementB>, "A and B must have the same element type");
    static_assert(Catlass::detail::IS_ONE_OF<ElementA, half, bfloat16_t, float, int8_t,
                                             AscendC::int4b_t, int32_t>,
                  "A and B must be half, bfloat16_t, float, int8_t, int4b_t or int32_t");

    using ElementAccumulator =
        std::conditional_t<Catlass::detail::IS_ONE_OF<ElementA, half, bfloat16_t, float>, float,
                           int32_t>;
};

/// What a tile's extents are rounded up to in L1: M and K for A, K and N for B.
template <class Element, class Layout>
struct L1AlignHelper {
    static constexpr uint32_t ELE_NUM_PER_C0 = Catlass::detail::C0<Element>;
    static constexpr uint32_t M_ALIGNED =
        Catlass::detail::ALONG_ROWS<Layout> ? C0_NUM_PER_FRACTAL : ELE_NUM_PER_C0;
    static constexpr uint32_t K_ALIGNED = ELE_NUM_PER_C0;
    static constexpr uint32_t N_ALIGNED =
        Catlass::detail::ALONG_ROWS<Layout> ? ELE_NUM_PER_C0 : C0_NUM_PER_FRACTAL;
};

}  // namespace Catlass::Gemm::helper
