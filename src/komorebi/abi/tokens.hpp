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

    /// The token's text; empty past the end.
    const std::string& at(size_t index) const;
};

/// Drops comments, directives and branches that are certainly off. Takes any bytes.
TokenizedSource tokenize(std::string_view text, std::string path);
/// Throws SourceNotFound.
TokenizedSource tokenize_file(const std::filesystem::path& path);

}  // namespace sunfleck::detail
