// The second half of split-K on the host.
#pragma once

#include "catlass/arch/host.hpp"

namespace Catlass::Gemm::Kernel {

template <class ArchTag, class ElementAccumulator, class ElementOut, uint32_t COMPUTE_LENGTH>
struct ReduceAdd;

/// The cores take turns at stretches of COMPUTE_LENGTH elements, and sum the planes in order.
template <class ElementAccumulator_, class ElementOut_, uint32_t COMPUTE_LENGTH>
struct ReduceAdd<Arch::Host, ElementAccumulator_, ElementOut_, COMPUTE_LENGTH> {
    using ArchTag = Arch::Host;
    using ElementAccumulator = ElementAccumulator_;
    using ElementOut = ElementOut_;
    static_assert(COMPUTE_LENGTH > 0, "COMPUTE_LENGTH must not be 0");

    explicit ReduceAdd(Arch::Resource<ArchTag>& /*resource*/) {}

    void operator()(const AscendC::GlobalTensor<ElementOut>& out,
                    const AscendC::GlobalTensor<ElementAccumulator>& planes, uint64_t elements,
                    uint32_t planeCount) const {
        using Platform = Arch::Platform<ArchTag>;
        // Unsigned, so that integer sums wrap as they do in the micro-kernels.
        using Sum = std::conditional_t<std::is_integral_v<ElementAccumulator>, uint32_t, float>;
        const ElementAccumulator* from = planes.GetPhyAddr();
        ElementOut* to = out.GetPhyAddr();
        const uint64_t step = uint64_t{COMPUTE_LENGTH} * Platform::CoreCount();
        for (uint64_t begin = uint64_t{COMPUTE_LENGTH} * Platform::CoreIndex(); begin < elements;
             begin += step) {
            for (uint64_t i = begin; i < Min(begin + COMPUTE_LENGTH, elements); ++i) {
                Sum sum = from[i];
                for (uint32_t plane = 1; plane < planeCount; ++plane) {
                    sum += from[plane * elements + i];
                }
                to[i] = static_cast<ElementOut>(static_cast<ElementAccumulator>(sum));
            }
        }
    }
};

}  // namespace Catlass::Gemm::Kernel
