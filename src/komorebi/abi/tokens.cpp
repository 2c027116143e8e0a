#include "komorebi/abi/tokens.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "base/os/files.hpp"
#include "sunfleck/errors.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::detail {
namespace {

bool is_word_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

struct Line {
    std::vector<Token> tokens;
    bool defines_function = false;  ///< A parenthesis touches the third token, as in #define F(.
};

/// Splits text into logical lines of tokens.
class Lexer {
public:
    explicit Lexer(std::string_view text)
        : text_(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0)) {}

    bool done() const { return text_.empty(); }

    Line next_line() {
        Line line;
        while (!text_.empty() && text_[0] != '\n') {
            if (skip_blank()) {
                continue;
            }
            line.tokens.push_back({std::string(text_.substr(0, token_length())), line_});
            take(line.tokens.back().text.size());
            line.defines_function |= line.tokens.size() == 3 && text_.starts_with('(');
        }
        take(1);
        return line;
    }

private:
    void take(size_t count) {
        count = std::min(count, text_.size());
        line_ += std::count(text_.begin(), text_.begin() + count, '\n');
        text_.remove_prefix(count);
    }

    bool skip_blank() {
        const size_t before = text_.size();
        if (text_.starts_with("//")) {
            take(text_.find('\n'));
        } else if (text_.starts_with("/*")) {
            take(std::min(text_.find("*/", 2), text_.size()) + 2);
        } else if (text_.starts_with("\\\n") || text_.starts_with("\\\r\n")) {
            take(text_.find('\n') + 1);
        } else if (std::isspace(static_cast<unsigned char>(text_[0])) != 0) {
            take(1);
        }
        return text_.size() != before;
    }

    size_t token_length() const {
        const char first = text_[0];
        size_t length = 1;
        if (first == '"' || first == '\'') {
            while (length < text_.size() && text_[length] != first && text_[length] != '\n') {
                length += text_[length] == '\\' ? 2 : 1;
            }
            return length + (length < text_.size() && text_[length] == first ? 1 : 0);
        }
        if (is_word_letter(first)) {
            const bool number = std::isdigit(first) != 0;
            while (length < text_.size() &&
                   (is_word_letter(text_[length]) ||
                    (number && (text_[length] == '\'' || text_[length] == '.')))) {
                ++length;
            }
            return length;
        }
        return text_.starts_with("<<") || text_.starts_with(">>") || text_.starts_with("::") ? 2
                                                                                             : 1;
    }

    std::string_view text_;
    unsigned line_ = 1;
};

class Preprocessor {
public:
    TokenizedSource run(std::string_view text, std::string path) {
        source_.path = std::move(path);
        std::vector<Line> lines;
        for (Lexer lexer(text); !lexer.done();) {
            if (Line line = lexer.next_line(); !line.tokens.empty()) {
                lines.push_back(std::move(line));
            }
        }
        lines.emplace_back();
        for (size_t index = 0; index + 1 < lines.size(); ++index) {
            Line& line = lines[index];
            for (Token& token : line.tokens) {
                token.uncertain = state() == Truth::kUnknown;
            }
            if (line.tokens[0].text == "#") {
                obey(line, lines[index + 1]);
            } else if (state() != Truth::kFalse) {
                source_.tokens.insert(source_.tokens.end(), line.tokens.begin(), line.tokens.end());
            }
        }
        return std::move(source_);
    }

private:
    enum class Truth { kFalse, kUnknown, kTrue };
    struct Branch {
        Truth outer;
        Truth own;
        Truth earlier;  ///< Whether an earlier branch of this #if was taken.
    };

    static Truth negated(Truth truth) { return static_cast<Truth>(2 - static_cast<int>(truth)); }
    static std::string word(const Line& line, size_t index) {
        return index < line.tokens.size() ? line.tokens[index].text : "";
    }

    Truth state() const {
        return branches_.empty() ? Truth::kTrue
                                 : std::min(branches_.back().outer, branches_.back().own);
    }

    Truth condition(const Line& line, const Line& next) const {
        const std::string directive = word(line, 1);
        std::string name = word(line, 2);
        bool wants_defined = directive == "ifdef";
        if (directive == "if" || directive == "elif") {
            if (line.tokens.size() == 3 && (name == "0" || name == "1")) {
                return name == "1" ? Truth::kTrue : Truth::kFalse;
            }
            wants_defined = name != "!";
            const size_t start = wants_defined ? 2 : 3;
            const bool bracketed = word(line, start + 1) == "(";
            if (word(line, start) != "defined" ||
                line.tokens.size() != start + (bracketed ? 4 : 2)) {
                return Truth::kUnknown;
            }
            name = word(line, start + (bracketed ? 2 : 1));
        }
        if (defined_.contains(name)) {
            return wants_defined ? Truth::kTrue : Truth::kFalse;
        }
        // Our own headers test these two. They are read as the host sees them.
        if (name == "SUNFLECK_KOMOREBI_0_6" || name == "SUNFLECK_HAS_CONTROL_BLOCK") {
            const bool is_defined = name == "SUNFLECK_KOMOREBI_0_6" && follows_later_release();
            return is_defined == wants_defined ? Truth::kTrue : Truth::kFalse;
        }
        const bool is_guard = !wants_defined && word(next, 1) == "define" &&
                              word(next, 2) == name && next.tokens.size() == 3;
        return is_guard ? Truth::kTrue : Truth::kUnknown;
    }

    void obey(const Line& line, const Line& next) {
        const std::string directive = word(line, 1);
        if (directive.starts_with("if")) {
            branches_.push_back({state(), condition(line, next), Truth::kFalse});
        } else if (directive.starts_with("el") && !branches_.empty()) {
            Branch& branch = branches_.back();
            branch.earlier = std::max(branch.earlier, branch.own);
            branch.own = std::min(negated(branch.earlier),
                                  directive == "else" ? Truth::kTrue : condition(line, next));
        } else if (directive == "endif" && !branches_.empty()) {
            branches_.pop_back();
        } else if (state() == Truth::kFalse || line.tokens.size() < 3) {
            return;
        } else if (directive == "define") {
            if (state() == Truth::kTrue) {
                defined_.insert(word(line, 2));
            }
            if (!line.defines_function) {
                source_.macros.push_back({line.tokens[2],
                                          {line.tokens.begin() + 3, line.tokens.end()},
                                          source_.tokens.size()});
            }
        } else if (const std::string file = word(line, 2);
                   directive == "include" && file.size() > 2 && file.starts_with('"')) {
            source_.includes.push_back(file.substr(1, file.size() - 2));
        }
    }

    TokenizedSource source_;
    std::vector<Branch> branches_;
    std::set<std::string> defined_{"__cplusplus"};
};

}  // namespace

bool Token::is_name() const { return is_word_letter(text[0]) && std::isdigit(text[0]) == 0; }

const std::string& TokenizedSource::at(size_t index) const {
    static const std::string kNothing;
    return index < tokens.size() ? tokens[index].text : kNothing;
}

TokenizedSource tokenize(std::string_view text, std::string path) {
    return Preprocessor().run(text, std::move(path));
}

TokenizedSource tokenize_file(const std::filesystem::path& path) {
    const std::optional<std::string> text = os::read_file(path);
    if (!text) {
        throw SourceNotFound("cannot read " + path.string());
    }
    return tokenize(*text, path);
}

}  // namespace sunfleck::detail
