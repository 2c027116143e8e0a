#include "blackhole/kernel_loader.hpp"

#include "blackhole/chip/cpu_calls.hpp"
#include "blackhole/compute/compute_engine.hpp"
#include "blackhole/tensix/calls.hpp"

namespace sunfleck::blackhole {

KernelCode KernelLoader::load(const jit::Binary& binary) {
    std::erase_if(shared_, [](const Shared& entry) { return entry.library.expired(); });
    const auto same = std::find_if(shared_.begin(), shared_.end(), [&](const Shared& entry) {
        return entry.image == binary.image || *entry.image == *binary.image;
    });
    const size_t writable_bytes = binary.writable_bytes();
    std::shared_ptr<const jit::Library> library;
    if (same != shared_.end()) {
        library = same->library.lock();
        same->image = binary.image;  // The next core most likely has this very copy.
    } else {
        library = open(binary);
        if (writable_bytes == 0) {
            shared_.push_back({binary.image, library});
        }
    }
    return {library, binary, binary.image->size() + writable_bytes};
}

std::shared_ptr<const jit::Library> KernelLoader::open(const jit::Binary& binary) const {
    auto library = std::make_shared<const jit::Library>(binary);
    *library->symbol<jit::MeterHooks>("sunfleck_meter") = meter_hooks();
    *library->symbol<device::HostCalls>("sunfleck_host") = {
        sim::running_clock_offset(), &common_calls(), &dataflow_calls(), compute_calls()};
    if (probed_) {
        *library->symbol<jit::ProbeHook>("sunfleck_probe") = probe_hook();
    }
    return library;
}

}  // namespace sunfleck::blackhole
