// A compiler's errors, made short enough to read.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sunfleck::jit {

/// Decides which fixes are offered.
enum class Built : uint8_t { kKernel, kProgram };

/// What g++ or clang++ said as it failed. The first error leads, at the user's own line, with its
/// notes and a fix if one is known. The user's next few get a line each, since they often follow
/// from it. Warnings, and the way through Sunfleck's headers, are left out; any other text is kept.
/// A caller that knows the cause gives it as whole lines, which take the place of the fix.
std::string condensed_errors(std::string_view output, Built built, const std::string& cause = "");

}  // namespace sunfleck::jit
