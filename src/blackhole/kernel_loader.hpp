#pragma once

#include <memory>
#include <vector>

#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {

/// Turns built kernels into code that a Tensix CPU can run. Each is loaded once for each role, for
/// as long as some CPU has a binary with the same contents.
class KernelLoader {
public:
    /// `probed` says whether the kernels are built with probes.
    explicit KernelLoader(bool probed) : probed_(probed) {}

    /// Throws jit::BuildError if the system cannot load it.
    KernelCode load(const jit::Binary& binary, unsigned role);
    /// The same for a part of an overlay, which is not shared.
    KernelCode load_part(const jit::Binary& binary, unsigned role, unsigned overlay) const {
        return {open(binary, AddressSpace::home_of(role, overlay)), binary};
    }

private:
    struct Shared {
        std::shared_ptr<const std::string> image;
        unsigned role;
        std::weak_ptr<const jit::MeteredLibrary> library;
    };

    std::shared_ptr<const jit::MeteredLibrary> open(const jit::Binary& binary, uint32_t home) const;

    const bool probed_;
    std::vector<Shared> shared_;
};

}  // namespace sunfleck::blackhole
