// The processor that runs the program, as an architecture. Nothing here is modelled: a core is a
// task on a thread, and its memories are that thread's scratch area, sized to stay in the caches.
#pragma once

#include <stdexcept>

#include "catlass/arch/platform.hpp"
#include "catlass/arch/resource.hpp"
#include "sunfleck/detail/gemm_kernels.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace Catlass::detail {

namespace micro = sunfleck::detail::gemm;
namespace host = sunfleck::detail::host;

/// The core that the calling thread is running.
struct HostCore {
    uint32_t index = 0;
    uint32_t count = 1;
    uint32_t threads = 1;  ///< that the `count` cores share
};
inline thread_local HostCore currentHostCore;

/// Calls `function` once as each of `cores` cores, which share `threads` threads.
template <class Function>
void OnHostCores(uint32_t cores, uint32_t threads, const Function& function) {
    struct Restore {
        HostCore outer = currentHostCore;
        ~Restore() { currentHostCore = outer; }
    };
    host::for_each_index(threads, cores, [&](int64_t index) {
        const Restore restore;
        currentHostCore = {static_cast<uint32_t>(index), cores, threads};
        function();
    });
}

}  // namespace Catlass::detail

namespace Catlass::Arch {

struct Host {
    /// For the packed tiles of A and B.
    static constexpr uint32_t L1_SIZE = 4 << 20;
    /// For the sums of a block, when they cannot be kept in C itself.
    static constexpr uint32_t L0C_SIZE = 8 << 20;
    /// The largest register block.
    static constexpr uint32_t L0_ROWS = Catlass::detail::micro::kRegisterRows;
    static constexpr uint32_t L0_COLUMNS = Catlass::detail::micro::kMaxPanelColumns;
};
static_assert(Host::L1_SIZE + Host::L0C_SIZE <= Catlass::detail::host::kScratchBytes);

/// The host's local tensor: rows of 32-bit words, `stride` words apart. A word is a sum, or as many
/// elements along K as the processor multiplies at once.
struct HostTile {
    Catlass::detail::micro::Word* data = nullptr;
    int64_t stride = 0;

    HostTile From(int64_t row, int64_t column) const {
        return {data + row * stride + column, stride};
    }
};

struct HostBuffer {
    uint8_t* base;

    template <class Element>
    Element* GetBufferByByte(uint32_t offset) const {
        return reinterpret_cast<Element*>(base + offset);
    }
};

template <>
struct Resource<Host> {
    HostBuffer l1Buf{static_cast<uint8_t*>(Catlass::detail::host::thread_scratch())};
    HostBuffer l0CBuf{l1Buf.base + Host::L1_SIZE};
};

template <>
struct Platform<Host> {
    static uint32_t CoreIndex() { return Catlass::detail::currentHostCore.index; }
    static uint32_t CoreCount() { return Catlass::detail::currentHostCore.count; }

    template <class Element>
    static Element Read(const AscendC::GlobalTensor<Element>& tensor, uint64_t index) {
        return *tensor.GetPhyAddr(index);
    }

    // Work is done when its call returns, and Launch orders the two parts of a kernel.
    static void Drain() {}
    static void PublishProducts() {}
    static void AwaitProducts() {}

    /// The cores share SUNFLECK_THREADS threads, by default one for each CPU. A kernel's vector
    /// part starts when its cube part has ended on every core.
    template <class Kernel>
    static void Launch(const typename Kernel::Params& params, uint32_t cores) {
        using Catlass::detail::OnHostCores;
        if (cores == 0) {
            throw std::invalid_argument("a kernel needs at least one core: blockDim is 0");
        }
        const uint32_t threads = Catlass::detail::host::thread_count(0, cores);
        if constexpr (requires(Kernel kernel) {
                          kernel.template operator()<AscendC::AIV>(params);
                      }) {
            OnHostCores(cores, threads,
                        [&] { Kernel().template operator()<AscendC::AIC>(params); });
            OnHostCores(cores, threads,
                        [&] { Kernel().template operator()<AscendC::AIV>(params); });
        } else {
            OnHostCores(cores, threads, [&] { Kernel()(params); });
        }
    }
};

}  // namespace Catlass::Arch
