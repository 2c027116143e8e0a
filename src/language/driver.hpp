// Builds AscendC with the host's compiler. It is the program sunfleck-ascendc, which `sunfleck c++`
// and the CMake package run.
//
// A source with kernels is preprocessed, rewritten and compiled twice: as the host and the cube,
// and as the vector side. All symbols of the second are then made local and its constructors
// dropped, so the two halves of one inline function never meet. Together they make one ordinary
// object file.
#pragma once

#include <string>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::language {

/// Takes a compiler's arguments. `--launcher COMPILER` may come first, as CMake would give it.
/// Returns the exit status, with the messages on stderr.
SUNFLECK_API int run_driver(std::vector<std::string> arguments);

}  // namespace sunfleck::language
