#include "komorebi/abi/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include "base/os/files.hpp"
#include "base/spelling.hpp"
#include "sunfleck/abi.hpp"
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
            size_t end = text_.find('\n');
            while (end != text_.npos && text_[end - 1] == '\\') {
                end = text_.find('\n', end + 1);
            }
            take(end);
        } else if (text_.starts_with("/*")) {
            take(std::min(text_.find("*/", 2), text_.size()) + 2);
        } else if (text_.starts_with("\\\n")) {
            take(text_.find('\n') + 1);
        } else if (std::isspace(static_cast<unsigned char>(text_[0])) != 0) {
            take(1);
        }
        return text_.size() != before;
    }

    size_t token_length() const {
        const char first = text_[0];
        size_t length = 1;
        if (text_.starts_with("R\"")) {
            const std::string end = fmt::format("){}\"", text_.substr(2, text_.find('(') - 2));
            return std::min(text_.find(end), text_.size()) + end.size();
        }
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

/// With one kind of line end.
std::string text_of_source(const std::filesystem::path& path) {
    const std::optional<std::string> bytes = os::read_file(path);
    if (!bytes) {
        throw SourceNotFound("cannot read " + path.string() + advice_on_missing(path));
    }
    if (bytes->starts_with("\xFF\xFE") || bytes->starts_with("\xFE\xFF") || bytes->find('\0') < 4) {
        throw abi::HeaderError(path.string() +
                               " is in UTF-16, or is no text, and no compiler reads it; save it "
                               "as UTF-8");
    }
    std::string text;
    for (size_t index = 0; index < bytes->size(); ++index) {
        if ((*bytes)[index] != '\r') {
            text += (*bytes)[index];
        } else if ((*bytes)[index + 1] != '\n') {
            text += '\n';
        }
    }
    return text;
}

class Preprocessor {
public:
    explicit Preprocessor(Includes includes) : includes_(includes) {}

    TokenizedSource run(const std::filesystem::path& path) {
        source_.path = path;
        read(path, 0);
        return std::move(source_);
    }

private:
    enum class Truth { kFalse, kUnknown, kTrue };
    struct Branch {
        Truth outer;
        Truth own;
        Truth earlier;  ///< Whether an earlier branch of this #if was taken.
    };

    /// A macro that the source has defined or undefined.
    struct Definition {
        Truth is_defined;
        std::vector<Token> body{};
        bool takes_arguments = false;
    };

    /// Macros may multiply each other without end.
    static constexpr size_t kDeepestMacro = 64;
    static constexpr size_t kMostExpandedTokens = 1 << 18;

    void read(const std::filesystem::path& path, unsigned file) {
        const std::string text = text_of_source(path);
        std::error_code error;
        files_read_.insert(canonical(path, error));
        std::vector<Line> lines;
        for (Lexer lexer(text); !lexer.done();) {
            if (Line line = lexer.next_line(); !line.tokens.empty()) {
                lines.push_back(std::move(line));
            }
        }
        for (size_t index = 0; index < lines.size(); ++index) {
            for (Token& token : lines[index].tokens) {
                token.uncertain = state() == Truth::kUnknown;
                token.file = file;
            }
            if (lines[index].tokens[0].text == "#") {
                obey(lines, index, path.parent_path());
            } else if (state() != Truth::kFalse) {
                expand(lines[index].tokens, nullptr, source_.tokens);
            }
        }
    }

    /// What a macro gives has the place of its `use`.
    void expand(const std::vector<Token>& tokens, const Token* use, std::vector<Token>& out) {
        for (Token token : tokens) {
            if (use != nullptr) {
                token = {token.text, use->line, use->uncertain, use->file};
                ++expanded_tokens_;
            }
            const auto macro = macros_.find(token.text);
            if (macro == macros_.end() || macro->second.is_defined == Truth::kFalse ||
                macro->second.takes_arguments || std::ranges::count(expanding_, token.text) != 0) {
                out.push_back(std::move(token));
            } else if (macro->second.is_defined == Truth::kUnknown ||
                       expanding_.size() > kDeepestMacro ||
                       expanded_tokens_ > kMostExpandedTokens) {
                token.uncertain = true;
                out.push_back(std::move(token));
            } else {
                expanding_.push_back(token.text);
                expand(macro->second.body, &token, out);
                expanding_.pop_back();
            }
        }
    }

    static Truth negated(Truth truth) { return static_cast<Truth>(2 - static_cast<int>(truth)); }
    static std::string word(const Line& line, size_t index) {
        return index < line.tokens.size() ? line.tokens[index].text : "";
    }

    Truth state() const {
        return branches_.empty() ? Truth::kTrue
                                 : std::min(branches_.back().outer, branches_.back().own);
    }

    /// Whether `lines[index]`, which asks that `name` be undefined, only keeps a second copy out.
    static bool is_guard(const std::vector<Line>& lines, size_t index, const std::string& name) {
        if (index + 1 == lines.size() || word(lines[index + 1], 1) != "define" ||
            word(lines[index + 1], 2) != name) {
            return false;
        }
        int depth = 0;
        for (size_t end = index; end < lines.size(); ++end) {
            const std::string directive = word(lines[end], 0) == "#" ? word(lines[end], 1) : "";
            depth += directive.starts_with("if") ? 1 : directive == "endif" ? -1 : 0;
            if (depth == 1 && directive.starts_with("el")) {
                return false;
            }
            if (depth == 0) {
                // With a value it is a default, unless the whole file depends on it.
                return lines[index + 1].tokens.size() == 3 ||
                       (index == 0 && end + 1 == lines.size() && end > 2);
            }
        }
        return true;
    }

    Truth condition(const std::vector<Line>& lines, size_t index) const {
        const Line& line = lines[index];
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
        } else if (directive != "ifdef" && directive != "ifndef") {
            return Truth::kUnknown;
        }
        if (const auto macro = macros_.find(name); macro != macros_.end()) {
            return wants_defined ? macro->second.is_defined : negated(macro->second.is_defined);
        }
        // Our own headers test the last two. They are read as the host sees them.
        if (name == "__cplusplus" || name == "SUNFLECK_KOMOREBI_0_6" ||
            name == "SUNFLECK_HAS_CONTROL_BLOCK") {
            const bool is_defined = name == "__cplusplus" ||
                                    (name == "SUNFLECK_KOMOREBI_0_6" && follows_later_release());
            return is_defined == wants_defined ? Truth::kTrue : Truth::kFalse;
        }
        return !wants_defined && is_guard(lines, index, name) ? Truth::kTrue : Truth::kUnknown;
    }

    void obey(const std::vector<Line>& lines, size_t index, const std::filesystem::path& folder) {
        const Line& line = lines[index];
        const std::string directive = word(line, 1);
        const std::string argument = word(line, 2);
        if (directive.starts_with("if")) {
            branches_.push_back({state(), condition(lines, index), Truth::kFalse});
        } else if (directive.starts_with("el") && !branches_.empty()) {
            Branch& branch = branches_.back();
            branch.earlier = std::max(branch.earlier, branch.own);
            branch.own = std::min(negated(branch.earlier),
                                  directive == "else" ? Truth::kTrue : condition(lines, index));
        } else if (directive == "endif" && !branches_.empty()) {
            branches_.pop_back();
        } else if (state() == Truth::kFalse || argument.empty()) {
            return;
        } else if (directive == "define") {
            define(line);
        } else if (directive == "undef") {
            macros_[argument] = {negated(state())};
        } else if (const std::string name = word(line, 4);
                   directive == "pragma" && argument == "pop_macro" && name.size() > 2) {
            macros_[name.substr(1, name.size() - 2)] = {Truth::kUnknown};
        } else if (directive == "include" && argument.size() > 2 && argument.starts_with('"')) {
            include(argument.substr(1, argument.size() - 2), folder);
        }
    }

    void define(const Line& line) {
        const std::vector<Token> body(line.tokens.begin() + 3, line.tokens.end());
        macros_[word(line, 2)] = {state(), body, line.defines_function};
        if (line.defines_function) {
            std::ranges::copy(body, std::back_inserter(source_.in_macro_functions));
        } else {
            source_.macros.push_back({line.tokens[2], {}, source_.tokens.size()});
            expand(body, nullptr, source_.macros.back().body);
        }
    }

    void include(const std::string& name, const std::filesystem::path& folder) {
        source_.includes.push_back(name);
        if (includes_ == Includes::kListed) {
            return;
        }
        const std::filesystem::path path = folder / name;
        if (std::error_code error; !is_regular_file(path, error)) {
            source_.lacks_an_include |= !exists(os::installation_prefix() / "device" / name, error);
        } else if (!files_read_.contains(canonical(path, error))) {
            source_.followed.push_back(path);
            read(path, source_.followed.size());
        }
    }

    const Includes includes_;
    TokenizedSource source_;
    std::vector<Branch> branches_;
    std::map<std::string, Definition> macros_;
    std::vector<std::string> expanding_;
    size_t expanded_tokens_ = 0;
    std::set<std::filesystem::path> files_read_;
};

}  // namespace

bool Token::is_name() const {
    return is_word_letter(text[0]) && std::isdigit(text[0]) == 0 && !text.ends_with('"');
}

const std::string& TokenizedSource::at(size_t index) const {
    static const std::string kNothing;
    return index < tokens.size() ? tokens[index].text : kNothing;
}

std::string TokenizedSource::place_of(const Token& token) const {
    return token.file == 0
               ? fmt::format("{}:{}", path, token.line)
               : fmt::format("{}, through {}:{}", path, followed[token.file - 1], token.line);
}

TokenizedSource tokenize_file(const std::filesystem::path& path, Includes includes) {
    return Preprocessor(includes).run(path);
}

}  // namespace sunfleck::detail
