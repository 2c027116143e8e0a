#pragma once

#include <string>
#include <string_view>

#include "jit/diagnostics.hpp"

namespace sunfleck::jit {

/// A line that says what to do about that error of a compiler or linker. Empty where the error says
/// as much itself, or is not known.
std::string fix_for(std::string_view error, Built built);

}  // namespace sunfleck::jit
