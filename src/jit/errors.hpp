#pragma once

#include <stdexcept>

namespace sunfleck::jit {

/// A kernel could not be built. The text is the compiler's, or says that there is no compiler.
struct BuildError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// A metered kernel holds an instruction that the modelled CPU lacks.
struct InstructionError : BuildError {
    using BuildError::BuildError;
};

/// The cache cannot be used. The text names the folder and the fix.
struct CacheError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

}  // namespace sunfleck::jit
