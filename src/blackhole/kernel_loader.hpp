#pragma once

#include <memory>
#include <vector>

#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {

/// Turns built kernels into code that a Tensix CPU can run. A kernel with globals needs a copy for
/// each CPU. Any other is loaded once, for as long as some CPU has a binary with the same contents.
class KernelLoader {
public:
    /// `probed` says whether the kernels are built with probes.
    explicit KernelLoader(bool probed) : probed_(probed) {}

    /// Throws jit::BuildError if the system cannot load it.
    KernelCode load(const jit::Binary& binary);

private:
    struct Shared {
        std::shared_ptr<const std::string> image;
        std::weak_ptr<const jit::Library> library;
    };

    std::shared_ptr<const jit::Library> open(const jit::Binary& binary) const;

    const bool probed_;
    std::vector<Shared> shared_;
};

}  // namespace sunfleck::blackhole
