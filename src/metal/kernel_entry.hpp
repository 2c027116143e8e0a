#pragma once

#include <filesystem>
#include <string>

namespace sunfleck::detail {

/// A `kernel_main` that calls the source's TT_KERNEL function with the arguments of its parameters'
/// names. Empty if it has no such function.
std::string entry_for(const std::filesystem::path& source);

}  // namespace sunfleck::detail
