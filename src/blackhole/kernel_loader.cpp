#include "blackhole/kernel_loader.hpp"

#include "blackhole/chip/c_library.hpp"
#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/tensix/calls.hpp"

namespace sunfleck::blackhole {

KernelCode KernelLoader::load(const jit::Binary& binary, unsigned role) {
    std::erase_if(shared_, [](const Shared& entry) { return entry.library.expired(); });
    const auto same = std::find_if(shared_.begin(), shared_.end(), [&](const Shared& entry) {
        return entry.role == role && (entry.image == binary.image || *entry.image == *binary.image);
    });
    if (same != shared_.end()) {
        same->image = binary.image;  // The next core most likely has this very copy.
        return {same->library.lock(), binary};
    }
    KernelCode code{open(binary, AddressSpace::home_of(role)), binary};
    shared_.push_back({binary.image, role, code.library});
    return code;
}

std::shared_ptr<const jit::MeteredLibrary> KernelLoader::open(const jit::Binary& binary,
                                                              uint32_t home) const {
    static_assert(sizeof(device::HostCalls) <= jit::kMostHostCalls * sizeof(void (*)()));
    auto kernel =
        std::make_shared<const jit::MeteredLibrary>(binary, home, meter_hooks(), c_library());
    *kernel->library().symbol<device::HostCalls>("sunfleck_host") = {
        common_calls(), dataflow_calls(), *compute_calls(), runtime_calls()};
    if (probed_) {
        *kernel->library().symbol<jit::ProbeHook>("sunfleck_probe") = probe_hook();
    }
    return kernel;
}

}  // namespace sunfleck::blackhole
