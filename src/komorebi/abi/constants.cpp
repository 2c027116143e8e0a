#include "komorebi/abi/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <utility>

namespace sunfleck::detail {
namespace {

using abi::HeaderError;
using Tokens = std::span<const Token>;

struct Unreadable {
    std::string why;
};

/// Unsigned arithmetic that must stay within 32 bits.
class Expression {
public:
    Expression(Tokens tokens, const ConstantScan& scan) : tokens_(tokens), scan_(scan) {}

    uint32_t value() {
        const uint32_t result = binary(0);
        if (!tokens_.empty()) {
            throw Unreadable{"'" + tokens_[0].text + "' is not supported in an expression"};
        }
        return result;
    }

private:
    static constexpr int kDeepest = 200;

    static int precedence(const std::string& text) {
        return text == "|"                    ? 1
               : text == "&"                  ? 2
               : text == "<<" || text == ">>" ? 3
               : text == "+" || text == "-"   ? 4
               : text == "*" || text == "/"   ? 5
                                              : 0;
    }

    static uint32_t in_range(uint64_t value) {
        if (value > UINT32_MAX) {
            throw Unreadable{"it does not stay within 32 unsigned bits"};
        }
        return value;
    }

    static uint32_t apply(char operation, uint64_t left, uint64_t right) {
        if ((operation == '/' && right == 0) ||
            ((operation == '<' || operation == '>') && right > 31)) {
            throw Unreadable{"it divides by zero or shifts by more than 31"};
        }
        return in_range(operation == '|'   ? left | right
                        : operation == '&' ? left & right
                        : operation == '<' ? left << right
                        : operation == '>' ? left >> right
                        : operation == '+' ? left + right
                        : operation == '-' ? left - right
                        : operation == '*' ? left * right
                                           : left / right);
    }

    static uint32_t literal(std::string text) {
        std::erase(text, '\'');
        text.erase(text.find_last_not_of("uUlL") + 1);
        const char mark = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : '\0';
        const int base = mark == 'x' ? 16 : mark == 'b' ? 2 : mark != '\0' ? 8 : 10;
        const char* end = text.data() + text.size();
        uint64_t value = 0;
        const auto [rest, error] =
            std::from_chars(text.data() + (base == 16 || base == 2 ? 2 : 0), end, value, base);
        if (error != std::errc{} || rest != end) {
            throw Unreadable{"'" + text + "' is not a whole number or a known name"};
        }
        return in_range(value);
    }

    const Token& take() {
        if (tokens_.empty()) {
            throw Unreadable{"its expression ends too soon"};
        }
        return std::exchange(tokens_, tokens_.subspan(1))[0];
    }

    bool take_if(const char* text) {
        return !tokens_.empty() && tokens_[0].text == text && (take(), true);
    }

    uint32_t closed(uint32_t value) {
        if (!take_if(")")) {
            throw Unreadable{"a parenthesis is not closed, or holds an unsupported operator"};
        }
        return value;
    }

    uint32_t named(const abi::Constants& table, const char* advice) {
        std::string name = take().text;
        while (take_if("::")) {
            name = take().text;
        }
        const auto found = table.find(name);
        if (found == table.end()) {
            throw Unreadable{"'" + name + "' is not known; " + advice};
        }
        return found->second;
    }

    uint32_t operand() {
        if (take_if("(")) {
            return closed(binary(0));
        }
        if (take_if("sizeof") && take_if("(")) {
            return closed(named(scan_.sizes, "give its size in sizes="));
        }
        return !tokens_.empty() && tokens_[0].is_name()
                   ? named(scan_.known, "define it earlier, or give it in known=")
                   : literal(take().text);
    }

    uint32_t binary(int above) {
        if (++depth_ > kDeepest) {
            throw Unreadable{"its expression is nested too deeply"};
        }
        uint32_t left = operand();
        while (!tokens_.empty() && precedence(tokens_[0].text) > above) {
            const std::string& operation = take().text;
            left = apply(operation[0], left, binary(precedence(operation)));
        }
        --depth_;
        return left;
    }

    Tokens tokens_;
    const ConstantScan& scan_;
    int depth_ = 0;
};

/// The index of the first of `stops` from `index` on that is not inside brackets.
size_t find_outer(const TokenizedSource& source, size_t index, std::string_view stops) {
    for (int depth = 0; index < source.tokens.size(); ++index) {
        const std::string& text = source.at(index);
        if (depth <= 0 && text.size() == 1 && stops.find(text[0]) != std::string_view::npos) {
            break;
        }
        depth += text == "(" || text == "{" ? 1 : text == ")" || text == "}" ? -1 : 0;
    }
    return std::min(index, source.tokens.size());
}

class Scanner {
public:
    Scanner(const TokenizedSource& source, ConstantScan& scan) : source_(source), scan_(scan) {}

    abi::Constants run() {
        auto macro = source_.macros.begin();
        for (size_t index = 0;;) {
            for (; macro != source_.macros.end() && macro->position <= index; ++macro) {
                read_macro(*macro);
            }
            if (index >= source_.tokens.size()) {
                return std::move(found_);
            }
            index = read_from(index);
        }
    }

private:
    Tokens between(size_t first, size_t end) const {
        first = std::min(first, end);
        return Tokens(source_.tokens).subspan(first, end - first);
    }

    template <class Evaluate>
    std::optional<uint32_t> define(const Token& name, Evaluate evaluate) {
        try {
            if (name.uncertain && scan_.is_required(name.text)) {
                throw Unreadable{"it is under an #if that cannot be decided"};
            }
            const uint32_t value = evaluate();
            if (found_.try_emplace(name.text, value).first->second != value) {
                throw Unreadable{"it is defined twice, with different values"};
            }
            return scan_.known[name.text] = value;
        } catch (const Unreadable& unreadable) {
            if (scan_.is_required(name.text)) {
                throw HeaderError(fmt::format("{}:{}: cannot read {}: {}", source_.path, name.line,
                                              name.text, unreadable.why));
            }
            found_.erase(name.text);
            return std::nullopt;
        }
    }

    void read_macro(const Macro& macro) {
        const std::string& name = macro.name.text;
        const bool ours = name.starts_with("KM") && name.find('_') != std::string::npos;
        if ((ours || scan_.takes_everything) && !macro.body.empty()) {
            define(macro.name, [&] { return Expression(macro.body, scan_).value(); });
        }
    }

    size_t read_from(size_t index) {
        const std::string& text = source_.at(index);
        if (text == "constexpr") {
            return read_constexpr(index);
        }
        if (text == "enum" && (source_.at(index + 1) == "{" || source_.at(index + 1) == ":")) {
            return read_enum(find_outer(source_, index, "{;") + 1);
        }
        if (text == "namespace" || (text == "extern" && source_.at(index + 1).starts_with('"'))) {
            return std::min(find_outer(source_, index, "{;("), index + 16) + 1;
        }
        const bool skips_body = text == "{" && !scan_.takes_everything;
        return (skips_body ? find_outer(source_, index + 1, "}") : index) + 1;
    }

    size_t read_constexpr(size_t index) {
        size_t mark = find_outer(source_, index, "={(;[");
        std::string type;
        for (const Token& token : between(index + 1, mark - 1)) {
            type += token.text == "const" || token.text == "static" || token.text == "inline"
                        ? ""
                        : token.text;
        }
        if (source_.at(mark) == "(" || mark < index + 3) {
            return index + 1;  // A function, or `if constexpr`.
        }
        const bool plain = type == "uint32_t" || type == "std::uint32_t" || scan_.takes_everything;
        for (;;) {
            const Token& name = source_.tokens[mark - 1];
            const size_t end = find_outer(source_, mark, ",;");
            const size_t start = source_.at(mark) == "=" ? mark + 1 : mark;
            const size_t braces = source_.at(start) == "{" ? 1 : 0;
            if (name.text.starts_with('k') || scan_.takes_everything) {
                define(name, [&] {
                    if (!plain || source_.at(mark) == "[") {
                        throw Unreadable{"it is not a plain constexpr uint32_t"};
                    }
                    return Expression(between(start + braces, end - braces), scan_).value();
                });
            }
            mark = end + 2;
            if (source_.at(end) != "," || mark >= source_.tokens.size()) {
                return end + 1;
            }
        }
    }

    size_t read_enum(size_t index) {
        for (std::optional<uint32_t> next = 0;
             index < source_.tokens.size() && source_.tokens[index].is_name();) {
            const size_t end = find_outer(source_, index, ",}");
            next = define(source_.tokens[index], [&] {
                if (end == index + 1 && !next) {
                    throw Unreadable{"the value before it is not known"};
                }
                return end == index + 1 ? *next
                                        : Expression(between(index + 2, end), scan_).value();
            });
            next = next && *next != UINT32_MAX ? std::optional(*next + 1) : std::nullopt;
            index = source_.at(end) == "," ? end + 1 : end;
        }
        return index + 1;
    }

    const TokenizedSource& source_;
    ConstantScan& scan_;
    abi::Constants found_;
};

}  // namespace

abi::Constants ConstantScan::read(const TokenizedSource& source) {
    return Scanner(source, *this).run();
}

std::vector<std::string> fields_of(const TokenizedSource& source, const std::string& name) {
    std::vector<size_t> bodies;
    for (size_t index = 0; index < source.tokens.size(); ++index) {
        if (source.at(index) != "struct") {
            continue;
        }
        const size_t open = source.at(index + 1) == "{" ? index + 1 : index + 2;
        if (source.at(open) == "{" &&
            (source.at(index + 1) == name ||
             (source.at(index - 1) == "typedef" &&
              source.at(find_outer(source, open + 1, "}") + 1) == name))) {
            bodies.push_back(open + 1);
        }
    }
    if (bodies.size() != 1) {
        throw HeaderError(source.path + " defines struct " + name +
                          (bodies.empty() ? " nowhere" : " more than once"));
    }
    std::vector<std::string> fields;
    for (size_t index = bodies[0]; source.at(index) != "}"; ++index) {
        if (const size_t open = find_outer(source, index, "{;=");
            source.at(open) == "{" &&
            (source.at(open - 1) == ")" || source.at(open - 1) == "const")) {
            index = find_outer(source, open + 1, "}");  // A member function.
            continue;
        }
        index += source.at(index) == "std" ? 2 : 0;
        bool plain = source.at(index) == "uint32_t";
        while (plain && source.at(index) != ";") {
            const std::string& after = source.at(index + 2);
            plain = after == ";" || after == "," || after == "=" || after == "{";
            fields.push_back(source.at(index + 1));
            index = find_outer(source, index + 1, ",;");
        }
        if (!plain) {
            throw HeaderError(source.path + ": struct " + name + " is not all plain uint32_t");
        }
    }
    return fields;
}

}  // namespace sunfleck::detail
