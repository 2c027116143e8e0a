// Building a kernel as tt-metal does, with the ttnn wheel's kernel library and vector functions.
#pragma once

#include "host/kernel_recipe.hpp"

namespace sunfleck::detail {

constexpr const char* kAsTtMetalBuilds = "#include \"sunfleck_device/as_ttnn_builds.h\"\n";

/// `root` is the folder of python/_sunfleck_ttnn/_root.py.
void build_with_wheel(KernelPlan& plan, const std::filesystem::path& root);

/// Compiles what all such kernels start with, unless that has been done. It saves each of them a
/// third of its time, and no more is lost if it fails.
void precompile_for_wheel(const std::filesystem::path& root, const Device& device) noexcept;

}  // namespace sunfleck::detail
