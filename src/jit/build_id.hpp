#pragma once

#include <string_view>

namespace sunfleck::jit {

/// The linker's digest of the library or program that this code is in, as raw bytes. It changes
/// whenever any of Sunfleck's compiled code does.
std::string_view own_build_id();

}  // namespace sunfleck::jit
