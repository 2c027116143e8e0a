// C++ source as tokens, with as much preprocessing as can be done without a compiler.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace sunfleck::detail {

struct Token {
    std::string text;
    unsigned line = 0;
    /// Under an #if whose condition cannot be decided from this file.
    bool uncertain = false;
    /// 0 for the source itself, and otherwise one more than its place in `followed`.
    unsigned file = 0;

    bool is_name() const;
};

/// An object-like macro. It is defined before token number `position`.
struct Macro {
    Token name;
    std::vector<Token> body;
    size_t position = 0;
};

struct TokenizedSource {
    std::string path;
    std::vector<Token> tokens;
    std::vector<Macro> macros;
    /// What `#include "..."` names.
    std::vector<std::string> includes;
    /// The bodies of the macros that take arguments, which are not expanded.
    std::vector<Token> in_macro_functions;
    /// The included files whose tokens are here, and whether any other has been missed.
    std::vector<std::string> followed;
    bool lacks_an_include = false;

    /// "file:line"
    std::string place_of(const Token& token) const;

    /// The token's text; empty past the end.
    const std::string& at(size_t index) const;
};

/// What becomes of an `#include "..."` that names a file beside the one that has it.
enum class Includes { kListed, kFollowed };

/// Drops comments, directives and branches that are certainly off, and expands the macros that take
/// no arguments. Throws SourceNotFound, and abi::HeaderError for a file in UTF-16.
TokenizedSource tokenize_file(const std::filesystem::path& path,
                              Includes includes = Includes::kListed);

}  // namespace sunfleck::detail
