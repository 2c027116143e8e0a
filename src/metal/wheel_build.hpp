// Building a kernel as tt-metal does, with the ttnn wheel's kernel library and vector functions.
#pragma once

#include "host/kernel_recipe.hpp"

namespace sunfleck::detail {

constexpr const char* kAsTtMetalBuilds = "#include \"sunfleck_device/as_ttnn_builds.h\"\n";

/// `root` is the folder of python/_sunfleck_ttnn/_root.py.
void build_with_wheel(KernelPlan& plan, const std::filesystem::path& root);

}  // namespace sunfleck::detail
