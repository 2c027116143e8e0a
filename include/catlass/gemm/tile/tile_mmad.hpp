// The default multiplication of two tiles in L0.
#pragma once

#include "catlass/gemm/block/block_mmad_fwd.hpp"

namespace Catlass::detail {

/// The hardware orders only a large Mmad before the next one into the same place.
inline void OrderSmallMmad(uint32_t m, uint32_t n) {
    constexpr uint32_t SELF_ORDERING_FRACTALS = 10;
    if (m / C0_NUM_PER_FRACTAL * (n / C0_NUM_PER_FRACTAL) < SELF_ORDERING_FRACTALS) {
        AscendC::PipeBarrier<PIPE_M>();
    }
}

}  // namespace Catlass::detail

namespace Catlass::Gemm::Tile {

template <class ArchTag, class AType, class BType, class BiasType>
struct TileMmad {
    using ElementA = typename AType::Element;
    using ElementB = typename BType::Element;
    using ElementAccumulator =
        typename helper::ElementAccumulatorSelector<ElementA, ElementB>::ElementAccumulator;

    /// c = a b, or without `initC` c += a b.
    void operator()(const AscendC::LocalTensor<ElementAccumulator>& c,
                    const AscendC::LocalTensor<ElementA>& a,
                    const AscendC::LocalTensor<ElementB>& b, uint32_t m, uint32_t n, uint32_t k,
                    bool initC = true, uint8_t unitFlag = 0,
                    detail::Site site = detail::Site::here()) const {
        AscendC::Mmad(c, a, b, MakeParams(m, n, k, initC, unitFlag), site);
        detail::OrderSmallMmad(m, n);
    }

    /// c = a b + bias, whatever `initC` is.
    void operator()(const AscendC::LocalTensor<ElementAccumulator>& c,
                    const AscendC::LocalTensor<ElementA>& a,
                    const AscendC::LocalTensor<ElementB>& b,
                    const AscendC::LocalTensor<ElementAccumulator>& bias, uint32_t m, uint32_t n,
                    uint32_t k, bool /*initC*/ = true, uint8_t unitFlag = 0,
                    detail::Site site = detail::Site::here()) const {
        AscendC::Mmad(c, a, b, bias, MakeParams(m, n, k, false, unitFlag), site);
        detail::OrderSmallMmad(m, n);
    }

private:
    static AscendC::MmadParams MakeParams(uint32_t m, uint32_t n, uint32_t k, bool initC,
                                          uint8_t unitFlag) {
        AscendC::MmadParams params(m, n, k, unitFlag, false, initC);
        params.kDirectionAlign =
            std::is_same_v<ElementA, float> && !detail::ALONG_ROWS<typename AType::Layout>;
        return params;
    }
};

}  // namespace Catlass::Gemm::Tile
