// All that the kernels and DeviceGemm ask of an architecture.
#pragma once

#include <utility>

#include "ascendc/launch.h"
#include "catlass/arch/arch.hpp"
#include "kernel_operator.h"

namespace Catlass::Arch {

/// This is the Ascend form. Another architecture specialises it.
template <class ArchTag>
struct Platform {
    /// The core that runs the caller, among those that run the same part of the kernel.
    static uint32_t CoreIndex() { return static_cast<uint32_t>(AscendC::GetBlockIdx()); }
    /// The cores that multiply.
    static uint32_t CoreCount() { return static_cast<uint32_t>(AscendC::GetBlockNum()); }

    /// One element of global memory, for a kernel's control flow.
    template <class Element>
    static Element Read(const AscendC::GlobalTensor<Element>& tensor, uint64_t index) {
        return tensor.GetValue(index);
    }

    /// Waits for all that this core has started.
    static void Drain() { AscendC::PipeBarrier<PIPE_ALL>(); }

    /// A pair: once every cube core has called the first, the second returns on the vector cores,
    /// which may then read all that was stored.
    static void PublishProducts() {
        AscendC::CrossCoreSetFlag<0, PIPE_FIX>(ALL_CUBES_FLAG);
        AscendC::CrossCoreWaitFlag(ALL_CUBES_FLAG);
        AscendC::CrossCoreSetFlag<2, PIPE_FIX>(PRODUCTS_FLAG);
    }
    static void AwaitProducts() { AscendC::CrossCoreWaitFlag(PRODUCTS_FLAG); }

    /// Constructs a Kernel on each core and calls it: as `operator()<AIC>` on `cores` cube cores
    /// and, if it is such a template, as `operator()<AIV>` on their vector cores.
    template <class Kernel>
    static void Launch(const typename Kernel::Params& params, uint32_t cores) {
        using Params = typename Kernel::Params;
        AscendC::detail::KernelEntry entry{nullptr, nullptr, &params};
        if constexpr (HasParts<Kernel>(0)) {
            entry.cube = &Enter<Kernel, AscendC::AIC>;
            entry.vector = &Enter<Kernel, AscendC::AIV>;
        } else {
            entry.cube = [](const void* argument) {
                Kernel()(*static_cast<const Params*>(argument));
            };
        }
        AscendC::detail::launch_kernel(entry, cores);
    }

private:
    static constexpr uint16_t ALL_CUBES_FLAG = 8;
    static constexpr uint16_t PRODUCTS_FLAG = 9;

    // Written without concepts, so that kernels of other libraries can be launched from C++17.
    template <class Kernel,
              class = decltype(std::declval<Kernel&>().template operator()<AscendC::AIV>(
                  std::declval<const typename Kernel::Params&>()))>
    static constexpr bool HasParts(int /*preferred*/) {
        return true;
    }
    template <class Kernel>
    static constexpr bool HasParts(long /*otherwise*/) {
        return false;
    }

    template <class Kernel, int32_t CORE_TYPE>
    static void Enter(const void* params) {
        Kernel kernel;
        kernel.template operator()<CORE_TYPE>(*static_cast<const typename Kernel::Params*>(params));
    }
};

}  // namespace Catlass::Arch
