#include "komorebi/abi/expression.hpp"

#include <charconv>
#include <utility>

namespace sunfleck::detail {
namespace {

class Expression {
public:
    Expression(std::span<const Token> tokens, const abi::Constants& sizes,
               const ValueOfName& value_of)
        : tokens_(tokens), sizes_(sizes), value_of_(value_of) {}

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

    std::string qualified_name() {
        std::string name = take_if("::") ? "::" : "";
        name += take().text;
        while (take_if("::")) {
            name += "::" + take().text;
        }
        return name;
    }

    uint32_t size() {
        const std::string type = unqualified(qualified_name());
        if (!sizes_.contains(type)) {
            throw Unreadable{"'" + type + "' is not known; give its size in sizes="};
        }
        return closed(sizes_.at(type));
    }

    uint32_t operand() {
        if (take_if("(")) {
            return closed(binary(0));
        }
        if (take_if("sizeof") && take_if("(")) {
            return size();
        }
        if (tokens_.empty() || !(tokens_[0].is_name() || tokens_[0].text == "::")) {
            return literal(take().text);
        }
        const bool casts = take_if("static_cast") && take_if("<");
        const std::string name = qualified_name();
        if (unqualified(name) == "uint32_t" && (!casts || take_if(">")) && take_if("(")) {
            return closed(binary(0));
        }
        if (casts) {
            throw Unreadable{"it casts to another type than uint32_t"};
        }
        return value_of_(name);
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

    std::span<const Token> tokens_;
    const abi::Constants& sizes_;
    const ValueOfName& value_of_;
    int depth_ = 0;
};

}  // namespace

uint32_t evaluate(std::span<const Token> tokens, const abi::Constants& sizes,
                  const ValueOfName& value_of) {
    return Expression(tokens, sizes, value_of).value();
}

std::string unqualified(const std::string& name) { return name.substr(name.rfind(':') + 1); }

}  // namespace sunfleck::detail
