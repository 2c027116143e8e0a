#include "language/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

namespace sunfleck::language {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Bytes beyond ASCII are parts of letters.
bool is_in_word(char letter) {
    const auto lower = static_cast<char>(letter | 0x20);
    return is_digit(letter) || (lower >= 'a' && lower <= 'z') || letter == '_' || letter == '$' ||
           (letter & 0x80) != 0;
}

/// Up to the newline that no backslash continues.
size_t line_length(std::string_view rest) {
    for (size_t end = rest.find('\n'); end != kNowhere; end = rest.find('\n', end + 1)) {
        const std::string_view line = rest.substr(0, end);
        if (!line.ends_with('\\') && !line.ends_with("\\\r")) {
            return end;
        }
    }
    return rest.size();
}

size_t length_through(std::string_view rest, std::string_view end, size_t from) {
    const size_t found = rest.find(end, from);
    return found == kNowhere ? rest.size() : found + end.size();
}

/// A literal that is not closed ends with its line, as an apostrophe in skipped text does.
size_t literal_length(std::string_view rest) {
    size_t at = 1;
    while (at < rest.size() && rest[at] != rest[0] && rest[at] != '\n') {
        at += rest[at] != '\\' ? 1 : rest.substr(at).starts_with("\\\r\n") ? 3 : 2;
    }
    return std::min(at < rest.size() && rest[at] == rest[0] ? at + 1 : at, rest.size());
}

size_t word_length(std::string_view rest) {
    constexpr size_t kLongestDelimiter = 16;
    const bool is_number = is_digit(rest[0]);
    size_t at = 1;
    const auto has_separator = [&] {
        return rest[at] == '\'' && at + 1 < rest.size() && is_in_word(rest[at + 1]);
    };
    while (at < rest.size() &&
           (is_in_word(rest[at]) || (is_number && (rest[at] == '.' || has_separator())))) {
        ++at;
    }
    const std::string_view word = rest.substr(0, at);
    const bool is_raw =
        word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
    if (is_raw && rest.substr(at).starts_with('"')) {
        if (const size_t length = rest.substr(at + 1, kLongestDelimiter + 1).find('(');
            length != kNowhere) {
            return length_through(rest, fmt::format("){}\"", rest.substr(at + 1, length)),
                                  at + length + 2);
        }
    }
    return at;
}

size_t token_length(std::string_view rest) {
    if (is_in_word(rest[0])) {
        return word_length(rest);
    }
    if (rest[0] == '"' || rest[0] == '\'') {
        return literal_length(rest);
    }
    return rest.starts_with("...") ? 3 : rest.starts_with("::") || rest.starts_with("->") ? 2 : 1;
}

}  // namespace

bool Token::is_word() const {
    return !text.empty() && is_in_word(text[0]) && !is_digit(text[0]) && !text.ends_with('"');
}

std::vector<Token> tokens_of(std::string_view source, Directives directives) {
    std::vector<Token> tokens;
    bool starts_line = true;
    std::string_view rest = source.substr(source.starts_with("\xef\xbb\xbf") ? 3 : 0);
    while (!rest.empty()) {
        size_t length = 1;
        if (rest[0] == '\n') {
            starts_line = true;
        } else if (rest.starts_with("//") ||
                   (rest[0] == '#' && starts_line && directives == Directives::kDropped)) {
            length = line_length(rest);
        } else if (rest.starts_with("/*")) {
            length = length_through(rest, "*/", 2);
        } else if (std::string_view(" \t\r\f\v\\").find(rest[0]) == kNowhere) {
            length = token_length(rest);
            tokens.push_back({rest.substr(0, length)});
            starts_line = false;
        }
        rest.remove_prefix(length);
    }
    return tokens;
}

bool opens_launch(const std::vector<Token>& tokens, size_t index) {
    // `operator<<<T>` names a template.
    return index + 2 < tokens.size() && tokens[index] == "<" && tokens[index + 1] == "<" &&
           tokens[index + 2] == "<" && tokens[index].touches(tokens[index + 1]) &&
           (index == 0 || tokens[index - 1] != "operator");
}

std::string place_of(std::string_view source, const char* at) {
    std::string file = "the source";
    uint64_t number = 1;
    std::string_view before = source.substr(0, at - source.data());
    for (size_t end = before.find('\n'); end != kNowhere; end = before.find('\n')) {
        const std::string_view line = before.substr(0, end);
        const size_t open = line.find('"');
        ++number;
        if (line.starts_with("# ") && open != kNowhere && is_digit(line[2])) {
            std::from_chars(line.data() + 2, line.data() + open, number);
            const std::string_view quoted = line.substr(open + 1, line.rfind('"') - open - 1);
            file.clear();
            for (size_t next = 0; next < quoted.size(); ++next) {
                unsigned char byte = quoted[next];
                if (byte == '\\' && next + 3 < quoted.size() && is_digit(quoted[next + 1])) {
                    std::from_chars(&quoted[next + 1], &quoted[next + 3] + 1, byte, 8);
                    next += 3;
                } else if (byte == '\\' && next + 1 < quoted.size()) {
                    byte = quoted[++next];
                }
                file += static_cast<char>(byte);
            }
        }
        before.remove_prefix(end + 1);
    }
    return fmt::format("{}:{}", file, number);
}

}  // namespace sunfleck::language
