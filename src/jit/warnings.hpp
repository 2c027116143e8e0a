// Which of the host compiler's warnings the author of a kernel should see.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sunfleck::jit {

/// For C++: the compiler's own choice, but for what is sound on the card.
std::vector<std::string> warning_flags(bool clang, bool pointers_have_32_bits);

/// The "file:line:column: warning: ..." lines of a compiler's output, but for those about the files
/// under `foreign_folders`.
std::vector<std::string> warnings_in(const std::string& output,
                                     const std::vector<std::filesystem::path>& foreign_folders);

}  // namespace sunfleck::jit
