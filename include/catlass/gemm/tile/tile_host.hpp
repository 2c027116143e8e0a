// The host's tile layer: functors that call the micro-kernels of the running processor.
#pragma once

#include <cstring>
#include <span>

#include "catlass/arch/host.hpp"
#include "catlass/gemm/block/block_mmad_fwd.hpp"
#include "catlass/layout/host.hpp"

namespace Catlass::detail {

template <class Layout>
inline constexpr bool IS_HOST_LAYOUT =
    IS_ONE_OF<Layout, layout::RowMajor, layout::ColumnMajor, layout::Strided>;

template <class Element>
const micro::Kernels& HostKernels() {
    static_assert(IS_ONE_OF<Element, float, bfloat16_t, half, int8_t>,
                  "on the host, A and B must be float, bfloat16_t, half or int8_t");
    return micro::active_kernels(std::is_same_v<Element, float>        ? micro::Element::kFloat32
                                 : std::is_same_v<Element, bfloat16_t> ? micro::Element::kBfloat16
                                 : std::is_same_v<Element, half>       ? micro::Element::kHalf
                                                                       : micro::Element::kInt8);
}

template <class Element>
micro::Operand HostOperand(const AscendC::GlobalTensor<Element>& tensor, const Extents<2>& layout) {
    return {tensor.GetPhyAddr(), layout.stride(0), layout.stride(1)};
}

/// Packs and converts a tile with one of the two packing routines.
template <class Element, auto micro::Kernels::*PACK>
class HostPack {
public:
    void operator()(const Arch::HostTile& dst, const AscendC::GlobalTensor<Element>& src,
                    const layout::Packed& /*layoutDst*/, const Extents<2>& layoutSrc) const {
        (kernels_->*PACK)(dst.data, HostOperand(src, layoutSrc), layoutSrc.shape(0),
                          layoutSrc.shape(1));
    }

private:
    const micro::Kernels* kernels_ = &HostKernels<Element>();
};

/// Writes finished sums to C, rounding them to its element.
template <class Element, class Sum>
struct HostStore {
    void operator()(const AscendC::GlobalTensor<Element>& dst, const Arch::HostTile& src,
                    const Extents<2>& layoutDst, const layout::RowMajor& /*layoutSrc*/,
                    uint8_t /*unitFlag*/ = 0) const {
        const uint32_t rows = layoutDst.shape(0);
        const uint32_t columns = layoutDst.shape(1);
        const int64_t down = layoutDst.stride(0);
        const int64_t across = layoutDst.stride(1);
        Element* const to = dst.GetPhyAddr();
        const auto store = [=](uint32_t row, uint32_t column) {
            const Sum sum = __builtin_bit_cast(Sum, *src.From(row, column).data);
            to[row * down + column * across] = static_cast<Element>(sum);
        };
        if (across == 1) {
            for (uint32_t row = 0; row < rows; ++row) {
                if constexpr (std::is_same_v<Element, Sum>) {
                    std::memcpy(to + row * down, src.From(row, 0).data, columns * sizeof(Sum));
                } else {
                    for (uint32_t column = 0; column < columns; ++column) {
                        store(row, column);
                    }
                }
            }
            return;
        }
        // In bands, so that a column-major C is written whole cache lines at a time.
        for (uint32_t top = 0; top < rows; top += micro::kLineWords) {
            const uint32_t bottom = Min(top + micro::kLineWords, rows);
            for (uint32_t column = 0; column < columns; ++column) {
                for (uint32_t row = top; row < bottom; ++row) {
                    store(row, column);
                }
            }
        }
    }
};

}  // namespace Catlass::detail

namespace Catlass::Gemm::Tile {

/// There are no copies from L1 to L0: those are the loads of the tile multiplication.
template <class AType, class BType, class CType, class BiasType>
struct TileCopy<Arch::Host, AType, BType, CType, BiasType> {
    using ElementA = typename AType::Element;
    using ElementB = typename BType::Element;
    using ElementAccumulator =
        typename helper::ElementAccumulatorSelector<ElementA, ElementB>::ElementAccumulator;

    using CopyGmToL1A =
        Catlass::detail::HostPack<ElementA, &Catlass::detail::micro::Kernels::pack_a>;
    using CopyGmToL1B =
        Catlass::detail::HostPack<ElementB, &Catlass::detail::micro::Kernels::pack_b>;
    using CopyL0CToGm = Catlass::detail::HostStore<typename CType::Element, ElementAccumulator>;
};

template <class AType, class BType, class BiasType>
struct TileMmad<Arch::Host, AType, BType, BiasType> {
    using Tile = Arch::HostTile;
    using Prefetches = std::span<const Catlass::detail::micro::Prefetch>;

    /// One register block: c = a b, or without `initC`, c += a b.
    void operator()(const Tile& c, const Tile& a, const Tile& b, uint32_t m, uint32_t n, uint32_t k,
                    bool initC = true, Prefetches prefetches = {}) const {
        kernels_->multiply(Describe(c, a, b, initC ? Tile{} : c, m, n, k, prefetches));
    }

    /// The same, but `initC` starts each row from `bias`.
    void operator()(const Tile& c, const Tile& a, const Tile& b, const Tile& bias, uint32_t m,
                    uint32_t n, uint32_t k, bool initC = true, Prefetches prefetches = {}) const {
        kernels_->multiply(Describe(c, a, b, initC ? Tile{bias.data, 0} : c, m, n, k, prefetches));
    }

    /// The same for a whole register block, with `b` packed from global memory on the way.
    void PackAndMultiply(const Tile& c, const Tile& a, const Tile& b, const Tile& bias,
                         const Catlass::detail::micro::Operand& gmB, uint32_t k, bool initC,
                         Prefetches prefetches) const {
        kernels_->multiply_packing(
            Describe(c, a, b, initC ? Tile{bias.data, 0} : c, Arch::Host::L0_ROWS,
                     kernels_->panel_columns, k, prefetches),
            gmB);
    }

    /// For MmadHostVector: c += a b, with B read from global memory.
    void operator()(const Tile& c, const Tile& a,
                    const AscendC::GlobalTensor<typename BType::Element>& b,
                    const typename BType::Layout& layoutB, uint32_t m) const {
        kernels_->multiply_vectors({a.data, Catlass::detail::HostOperand(b, layoutB), c.data,
                                    c.stride, static_cast<int>(m),
                                    static_cast<int>(layoutB.shape(1)),
                                    static_cast<int>(layoutB.shape(0))});
    }

private:
    Catlass::detail::micro::Product Describe(const Tile& c, const Tile& a, const Tile& b,
                                             const Tile& start, int m, int n, int k,
                                             Prefetches prefetches) const {
        return {a.data,
                a.stride,
                b.data,
                b.stride,
                c.data,
                c.stride,
                start.data,
                start.stride,
                m,
                n,
                kernels_->words(k),
                prefetches.data(),
                static_cast<int>(prefetches.size())};
    }

    const Catlass::detail::micro::Kernels* kernels_ =
        &Catlass::detail::HostKernels<typename AType::Element>();
};

}  // namespace Catlass::Gemm::Tile
