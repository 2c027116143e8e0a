// From a thread's C sources to its image.
#pragma once

#include "host/device.hpp"
#include "jit/binary.hpp"
#include "sunfleck/program.hpp"

namespace sunfleck::detail {

/// One for each thread of `placed[owner]`. Throws BuildError, SourceNotFound and
/// std::invalid_argument.
std::vector<jit::Binary> build_threads(const Device& device, std::span<const PlacedProgram> placed,
                                       size_t owner);

}  // namespace sunfleck::detail
