// The syntax that the hosts have in common: statements, comments, labels, directives and values.
#include "jit/assembly.hpp"

#include <cctype>
#include <charconv>

#include "jit/assembly_syntax.hpp"

namespace sunfleck::jit {
namespace syntax {
namespace {

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

bool is_in_symbol(char letter) {
    const auto code = static_cast<unsigned char>(letter);
    return std::isalnum(code) != 0 || code >= 0x80 || letter == '_' || letter == '.' ||
           letter == '$';
}

Text leading_symbol(Text text) {
    return {text.begin(), std::find_if_not(text.begin(), text.end(), is_in_symbol)};
}

/// Where the next token starts: after a whole string or character constant, or else one further.
size_t step_over(Text text, size_t at) {
    if (text[at] == '"') {
        for (++at; at < text.size() && text[at] != '"'; ++at) {
            at += text[at] == '\\' ? 1 : 0;
        }
    } else if (text[at] == '\'' && at + 2 < text.size() && text[at + 2] == '\'') {
        at += 2;
    }
    return std::min(at + 1, text.size());
}

Directive parse_directive(Text text) {
    Directive directive{.name = take_word(text)};
    directive.arguments.reserve(text.empty() ? 0 : 4);
    for (size_t start = 0, at = 0; start < text.size();) {
        if (at < text.size() && text[at] != ',' && !is_blank(text[at])) {
            at = step_over(text, at);
            continue;
        }
        if (at > start) {
            directive.arguments.push_back(text.substr(start, at - start));
        }
        start = ++at;
    }
    return directive;
}

/// Cuts lines of text into statements. Compilers write one on a line; inline assembly need not.
class Splitter {
public:
    Splitter(HostIsa isa, std::vector<Line>& lines) : isa_(isa), lines_(lines) {}

    void add(Text line) {
        const size_t first = lines_.size();
        for (size_t at = skip_to_statement(line, 0); at < line.size();) {
            // Each statement's text runs up to the next one's, so that no comment is lost.
            const size_t start = lines_.size() == first ? 0 : at;
            Line statement = take_statement(line, at);
            at = skip_to_statement(line, at);
            statement.text = line.substr(start, at - start);
            lines_.push_back(std::move(statement));
        }
        if (lines_.size() == first) {
            lines_.push_back({.text = line});
        }
    }

private:
    bool starts_comment(Text line, size_t at) const {
        const char next = at + 1 < line.size() ? line[at + 1] : ' ';
        return line[at] == '/' ? next == '*' || (next == '/' && isa_ == HostIsa::kArm)
                               : line[at] == '#' && isa_ == HostIsa::kX86;
    }

    size_t skip_to_statement(Text line, size_t at) {
        while (at < line.size()) {
            const Text rest = line.substr(at);
            if (in_block_comment_ ? rest.starts_with("*/") : rest.starts_with("/*")) {
                in_block_comment_ = !in_block_comment_;
                at += 2;
            } else if (in_block_comment_ || rest[0] == ';' || is_blank(rest[0])) {
                ++at;
            } else {
                // Before a statement, both hosts take both marks for comments.
                return rest.starts_with('#') || rest.starts_with("//") ? line.size() : at;
            }
        }
        return at;
    }

    size_t end_of_statement(Text line, size_t at) const {
        while (at < line.size() && line[at] != ';' && !starts_comment(line, at)) {
            at = step_over(line, at);
        }
        return at;
    }

    /// Parses the statement at `at`, and moves `at` past it.
    Line take_statement(Text line, size_t& at) const {
        const size_t start = at;
        const Text name = line[at] == '"' ? line.substr(at, step_over(line, at) - at)
                                          : leading_symbol(line.substr(at));
        const Text after_name = trimmed(line.substr(at + name.size()));
        if (!name.empty() && line.substr(at + name.size()).starts_with(':')) {
            at += name.size() + 1;
            return {.statement = Label{name}};
        }
        at = end_of_statement(line, at);
        const Text text = trimmed(line.substr(start, at - start));
        if (after_name.starts_with('=')) {
            return {.statement =
                        Directive{".set", {name, trimmed(text.substr(text.find('=') + 1))}}};
        }
        if (text.starts_with('.')) {
            return {.statement = parse_directive(text)};
        }
        if (isa_ == HostIsa::kArm) {
            return {.statement = parse_arm(text)};
        }
        Instruction instruction = parse_x86(text);
        if (instruction.mnemonic.empty() && line.substr(at).starts_with(';')) {
            // The prefix of `rep; movsb` belongs to what follows it.
            at = end_of_statement(line, at + 1);
            instruction = parse_x86(trimmed(line.substr(start, at - start)));
        }
        return {.statement = std::move(instruction)};
    }

    HostIsa isa_;
    std::vector<Line>& lines_;
    bool in_block_comment_ = false;
};

}  // namespace

Text trimmed(Text text) {
    while (!text.empty() && is_blank(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_blank(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::string lower_case(Text text) {
    std::string lowered(text);
    for (char& letter : lowered) {
        letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    }
    return lowered;
}

std::string unquoted(Text text) {
    std::string plain;
    for (size_t at = 1; at + 1 < text.size(); ++at) {
        uint8_t code = text[at];
        if (code == '\\') {
            const Text digits = text.substr(++at, 3);
            code = digits[0];
            const char* end = std::from_chars(digits.begin(), digits.end(), code, 8).ptr;
            at += std::max<size_t>(end - digits.begin(), 1) - 1;
        }
        plain += static_cast<char>(code);
    }
    return plain;
}

Text take_word(Text& text) {
    const auto is_gap = [](char letter) { return is_blank(letter) || letter == ';'; };
    const Text word(text.begin(), std::find_if(text.begin(), text.end(), is_gap));
    text = {std::find_if_not(word.end(), text.end(), is_gap), text.end()};
    return word;
}

std::vector<Text> split_at_commas(Text text) {
    std::vector<Text> parts;
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < text.size(); at = step_over(text, at)) {
        const char letter = text[at];
        depth += letter == '(' || letter == '[' || letter == '{' ? 1 : 0;
        depth -= letter == ')' || letter == ']' || letter == '}' ? 1 : 0;
        if (letter == ',' && depth == 0) {
            parts.push_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        }
    }
    if (!text.empty()) {
        parts.push_back(trimmed(text.substr(start)));
    }
    return parts;
}

bool is_listed(Text word, Text list) {
    for (size_t at = 0; !word.empty() && (at = list.find(word, at)) != Text::npos; ++at) {
        const size_t end = at + word.size();
        if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) {
            return true;
        }
    }
    return false;
}

std::optional<int64_t> parse_number(Text text) {
    const bool negative = text.starts_with('-');
    text.remove_prefix(negative ? 1 : 0);
    const bool hexadecimal = text.starts_with("0x");
    text.remove_prefix(hexadecimal ? 2 : 0);
    const int base = hexadecimal ? 16 : text.starts_with('0') ? 8 : 10;
    uint64_t magnitude = 0;
    const char* const end = text.data() + text.size();
    if (const auto read = std::from_chars(text.data(), end, magnitude, base);
        read.ec != std::errc() || read.ptr != end) {
        return std::nullopt;
    }
    return static_cast<int64_t>(negative ? -magnitude : magnitude);
}

std::optional<uint8_t> number_after(Text prefix, Text text, unsigned count) {
    const std::optional<int64_t> number =
        text.starts_with(prefix) ? parse_number(text.substr(prefix.size())) : std::nullopt;
    if (!number || *number < 0 || *number >= count) {
        return std::nullopt;
    }
    return static_cast<uint8_t>(*number);
}

Value parse_value(Text text) {
    Value value{.text = text, .number = parse_number(text)};
    if (text.starts_with(':')) {
        value.relocation = leading_symbol(text.substr(1));
        text.remove_prefix(value.relocation.size() + 1);
    } else if (const size_t mark = text.find('@'); mark != Text::npos) {
        value.relocation = leading_symbol(text.substr(mark + 1));
    }
    // g++ writes the number first: `8+table`.
    while (!text.empty() && value.symbol.empty()) {
        const Text word = leading_symbol(text);
        value.symbol = parse_number(word) ? Text() : word;
        text.remove_prefix(std::max<size_t>(word.size(), 1));
    }
    return value;
}

}  // namespace syntax

const Operand* Instruction::memory_operand() const {
    for (const Operand& operand : operands) {
        if (operand.as<Memory>() != nullptr) {
            return &operand;
        }
    }
    return nullptr;
}

std::string_view Instruction::target() const {
    const Target* target =
        changes_flow() && !operands.empty() ? operands.back().as<Target>() : nullptr;
    return target != nullptr ? target->symbol : std::string_view();
}

bool Instruction::may_touch_memory() const {
    if (known) {
        return access != Access::kNone || has_implied_address;
    }
    return std::any_of(operands.begin(), operands.end(), [](const Operand& operand) {
        return operand.as<Memory>() != nullptr || operand.as<Unreadable>() != nullptr;
    });
}

const Directive* Line::directive(std::string_view name, size_t arguments) const {
    const Directive* found = as<Directive>();
    return found != nullptr && found->name == name && found->arguments.size() >= arguments
               ? found
               : nullptr;
}

std::vector<Line> parse_assembly(std::string_view text, HostIsa isa) {
    std::vector<Line> lines;
    lines.reserve(std::count(text.begin(), text.end(), '\n') + 1);
    syntax::Splitter splitter(isa, lines);
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
        end = std::min(text.find('\n', start), text.size());
        splitter.add(text.substr(start, end - start));
    }
    return lines;
}

}  // namespace sunfleck::jit
