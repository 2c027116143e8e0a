// C++ text as tokens, just finely enough to find launches, keywords and includes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sunfleck::language {

/// A word, a number, a literal, `::`, `->`, `...`, or any other one character. So `<<<` is three.
struct Token {
    std::string_view text;  ///< within the source

    bool is_word() const;
    bool operator==(std::string_view other) const { return text == other; }
    bool touches(const Token& next) const { return text.data() + text.size() == next.text.data(); }
};

enum class Directives : bool { kKept, kDropped };

/// Leaves out comments and a byte order mark. Any bytes give some tokens.
std::vector<Token> tokens_of(std::string_view source, Directives directives);

/// Whether `<<<` starts at that index.
bool opens_launch(const std::vector<Token>& tokens, size_t index);

/// "file:line" of a place in preprocessed text, by its line markers.
std::string place_of(std::string_view source, const char* at);

}  // namespace sunfleck::language
