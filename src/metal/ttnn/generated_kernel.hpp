// One CPU's kernel as ttnn has prepared it: the arguments that the stand-in saved, and the headers
// that ttnn generated beside them.
#pragma once

#include "host/kernel_recipe.hpp"

namespace sunfleck::ttnn {

struct GeneratedKernel {
    detail::KernelPlan plan;
    detail::BufferFacts buffers;
    ComputeOptions compute;
    bool is_the_wheels = false;
    /// The file that the generated one includes; for a kernel that was given as text, that itself.
    std::filesystem::path source{};
};

/// `folder` is where ttnn ran the stand-in. Throws an Error if its files are gone.
GeneratedKernel read_kernel(const std::filesystem::path& folder, blackhole::Role role);

}  // namespace sunfleck::ttnn
