#include "komorebi/abi/constants.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "komorebi/abi/expression.hpp"

namespace sunfleck::detail {
namespace {

using abi::HeaderError;
using Takes = ConstantScan::Takes;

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

/// Reads declarations. Those that are not taken are noted too, since they may hide another.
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
            index = std::max(index + 1, read_from(index));
        }
    }

private:
    struct Scope {
        std::string path;
        /// It is a struct or a function, or inside one.
        bool is_inner = false;
    };

    static constexpr size_t kDeepestScope = 64;
    static constexpr size_t kLongestName = 64;

    const std::string& at(size_t index) const { return source_.at(index); }
    bool is_name(size_t index) const {
        return index < source_.tokens.size() && source_.tokens[index].is_name();
    }
    bool takes(Takes kind) const { return scan_.takes == kind; }
    const std::string& scope() const { return open_.back().path; }

    std::span<const Token> between(size_t first, size_t end) const {
        end = std::min(end, source_.tokens.size());
        first = std::min(first, end);
        return std::span(source_.tokens).subspan(first, end - first);
    }

    /// Moves `index` past a name such as `a::b`.
    std::string take_name(size_t& index) const {
        std::string name;
        for (const size_t end = index + kLongestName;
             index < end &&
             (at(index) == "::" || (is_name(index) && (name.empty() || name.ends_with(':'))));) {
            name += at(index++);
        }
        return name;
    }

    size_t past_attributes(size_t index) const {
        while (at(index) == "[" || at(index) == "__attribute__" || at(index) == "alignas") {
            index = at(index) == "[" ? find_outer(source_, index, "]") + 2
                                     : find_outer(source_, index + 2, ")") + 1;
        }
        return index;
    }

    uint32_t value_of(const std::string& name) const {
        if (const std::optional<std::string> path = scan_.scopes.resolve(scope(), name)) {
            if (const Scopes::Value value = scan_.scopes.value_at(*path)) {
                return *value;
            }
            if (!scan_.is_lenient) {
                throw Unreadable{"the value of '" + name + "' cannot be read without a compiler"};
            }
        }
        const abi::Constants& others = scan_.is_lenient ? scan_.known : scan_.given;
        if (const auto found = others.find(unqualified(name)); found != others.end()) {
            return found->second;
        }
        throw Unreadable{"'" + name + "' is not known; define it earlier, or give it in known="};
    }

    void require_certain(std::span<const Token> tokens) const {
        if (!scan_.is_lenient && std::ranges::any_of(tokens, &Token::uncertain)) {
            throw Unreadable{"it depends on an #if that cannot be decided"};
        }
    }

    uint32_t value_of(std::span<const Token> expression) const {
        require_certain(expression);
        return evaluate(expression, scan_.sizes,
                        [this](const std::string& name) { return value_of(name); });
    }

    template <class Evaluate>
    Scopes::Value define(const Token& name, bool is_taken, Evaluate evaluate) {
        is_taken = takes(Takes::kRequired) ? scan_.is_required(name.text)
                                           : is_taken || takes(Takes::kEverything);
        try {
            require_certain({&name, 1});
            const uint32_t value = evaluate();
            if (is_taken) {
                if (found_.try_emplace(name.text, value).first->second != value) {
                    throw Unreadable{"it is defined twice, with different values"};
                }
                scan_.known[name.text] = value;
            }
            return value;
        } catch (const Unreadable& unreadable) {
            if (is_taken && scan_.is_required(name.text)) {
                throw HeaderError(fmt::format("{}: cannot read {}: {}", source_.place_of(name),
                                              name.text, unreadable.why));
            }
            return std::nullopt;
        }
    }

    void read_macro(const Macro& macro) {
        const std::string& name = macro.name.text;
        const bool ours = name.starts_with("KM") && name.find('_') != std::string::npos;
        if (!macro.body.empty()) {
            const Scopes::Value value =
                define(macro.name, ours, [&] { return value_of(macro.body); });
            if (ours && takes(Takes::kPlain)) {
                scan_.scopes.declare("", name, value);  // For the next source, which lacks it.
            }
        }
    }

    /// Enters the braces that open at `index`.
    size_t enter(size_t index, Scope inner) {
        if (open_.size() > kDeepestScope) {
            return find_outer(source_, index + 1, "}") + 1;
        }
        open_.push_back(std::move(inner));
        return index + 1;
    }

    size_t read_from(size_t index) {
        const std::string& text = at(index);
        if (text == "constexpr" || text == "const" || text == "constinit") {
            return read_variables(index);
        }
        if (text == "enum") {
            return read_enum(index);
        }
        if (text == "namespace") {
            return read_namespace(index);
        }
        if (text == "struct" || text == "class" || text == "union") {
            return read_struct(index);
        }
        if (text == "using") {
            return read_using(index);
        }
        if (text == "extern" && at(index + 1).starts_with('"') && at(index + 2) == "{") {
            return enter(index + 2, open_.back());
        }
        if (text == "}" && open_.size() > 1) {
            open_.pop_back();
        } else if (text == "{" && takes(Takes::kEverything)) {
            return enter(index, {scan_.scopes.open(scope(), fmt::to_string(index)), true});
        } else if (!takes(Takes::kEverything) && (text == "{" || text == "(")) {
            return find_outer(source_, index + 1, text == "{" ? "}" : ")") + 1;
        } else if (text == "template" && !takes(Takes::kEverything)) {
            return find_outer(source_, index, "{;");
        }
        return index + 1;
    }

    size_t read_namespace(size_t index) {
        const bool is_inline = at(index - 1) == "inline";
        index = past_attributes(index + 1);
        std::string path = scope();
        for (const size_t end = index + kLongestName;
             index < end && (is_name(index) || at(index) == "::"); ++index) {
            path = is_name(index) ? scan_.scopes.open(path, at(index)) : path;
        }
        if (is_inline) {
            scan_.scopes.share(scope(), path);
        }
        if (at(index) == "=") {
            share(path, take_name(++index));
        }
        return at(index) == "{" ? enter(index, {path}) : index;
    }

    void share(const std::string& path, const std::string& name) {
        if (const std::optional<std::string> other = scan_.scopes.resolve(scope(), name)) {
            scan_.scopes.share(path, *other);
        }
    }

    size_t read_using(size_t index) {
        const bool is_certain = !source_.tokens[index++].uncertain;
        const bool takes_all = at(index) == "namespace" || at(index) == "enum";
        const std::string name = take_name(index += takes_all ? 1 : 0);
        if (takes_all && is_certain) {
            share(scope(), name);
        } else if (at(index) == "=" && is_certain) {
            share(scan_.scopes.open(scope(), name), take_name(++index));
        } else if (const std::optional<std::string> path = scan_.scopes.resolve(scope(), name)) {
            scan_.scopes.declare(scope(), unqualified(name),
                                 is_certain ? scan_.scopes.value_at(*path) : std::nullopt);
        }
        return index;
    }

    size_t read_struct(size_t index) {
        index = past_attributes(index + 1);
        const std::string name = is_name(index) ? at(index) : fmt::to_string(index);
        index += is_name(index) ? 1 : 0;
        index += at(index) == "final" ? 1 : 0;
        const size_t open = at(index) == ":" ? find_outer(source_, index, "{;") : index;
        if (at(open) != "{") {
            return index;
        }
        const std::string path = scan_.scopes.open(scope(), name);
        while (++index < open) {
            index += at(index) == "public" || at(index) == "protected" ? 1 : 0;
            share(path, take_name(index));
        }
        return enter(open, {path, true});
    }

    size_t read_variables(size_t index) {
        size_t mark = find_outer(source_, index, "={(;[),");
        size_t first = index;
        while (first > 0 && is_name(first - 1) && index - first < kLongestName) {
            --first;
        }
        std::string type;
        std::set<std::string> specifiers;
        for (const Token& token : between(first, mark - 1)) {
            if (token.text == "const" || token.text == "constexpr" || token.text == "static" ||
                token.text == "inline") {
                specifiers.insert(token.text);
            } else {
                type += token.text;
            }
        }
        if (type.empty() || !is_name(mark - 1) || mark == index + 1 ||
            (at(mark) != "=" && at(mark) != "{" && at(mark) != "[" && at(mark) != "(")) {
            return index + 1;  // A parameter, or `if constexpr`.
        }
        if (at(mark) == "(" && !is_initialiser(mark)) {
            scan_.scopes.declare(scope(), at(mark - 1), std::nullopt);
            return index + 1;
        }
        const bool is_plain = unqualified(type) == "uint32_t" || takes(Takes::kEverything);
        const bool is_offered = specifiers.contains("constexpr") && !open_.back().is_inner;
        for (;;) {
            const Token& name = source_.tokens[mark - 1];
            const size_t end = find_outer(source_, mark, ",;");
            const size_t start = at(mark) == "=" ? mark + 1 : mark;
            const size_t braces = at(start) == "{" ? 1 : 0;
            const bool is_taken = is_offered && name.text.starts_with('k') && at(mark) != "(";
            scan_.scopes.declare(scope(), name.text, define(name, is_taken, [&] {
                                     if (!is_plain || at(mark) == "[") {
                                         throw Unreadable{"it is not a plain constexpr uint32_t"};
                                     }
                                     return value_of(between(start + braces, end - braces));
                                 }));
            mark = end + 2;
            if (at(end) != "," || mark >= source_.tokens.size()) {
                return end + 1;
            }
        }
    }

    /// Whether the parenthesis at `index` holds a variable's value, and not parameters.
    bool is_initialiser(size_t index) const {
        const size_t close = find_outer(source_, index + 1, ")");
        size_t first = index + 1;
        const std::optional<std::string> path = scan_.scopes.resolve(scope(), take_name(first));
        return (at(close + 1) == ";" || at(close + 1) == ",") && close > index + 1 &&
               (!is_name(index + 1) || (path && scan_.scopes.value_at(*path)));
    }

    size_t read_enum(size_t index) {
        const bool is_scoped = at(index + 1) == "class" || at(index + 1) == "struct";
        index = past_attributes(index + (is_scoped ? 2 : 1));
        const std::string name = take_name(index);
        index = at(index) == ":" ? find_outer(source_, index, "{;") : index;
        if (at(index) != "{") {
            return index;
        }
        const bool is_taken = name.empty() && !open_.back().is_inner;
        const std::string outer = scope();
        open_.push_back({name.empty() ? outer : scan_.scopes.open(outer, unqualified(name))});
        const size_t close = find_outer(source_, index + 1, "}");
        Scopes::Value next = 0;
        for (++index; index < close;) {
            const Token& enumerator = source_.tokens[index];
            const size_t mark = past_attributes(index + 1);
            const size_t end = find_outer(source_, index, ",}");
            next = define(enumerator, is_taken, [&] {
                if (mark < end && at(mark) != "=") {
                    throw Unreadable{"it is no plain enumerator, and macros are not called"};
                }
                if (mark >= end && !next) {
                    throw Unreadable{"the value before it is not known"};
                }
                return mark >= end ? *next : value_of(between(mark + 1, end));
            });
            scan_.scopes.declare(scope(), enumerator.text, next);
            if (!is_scoped) {
                scan_.scopes.declare(outer, enumerator.text, next);
            }
            next = next && *next != UINT32_MAX ? std::optional(*next + 1) : std::nullopt;
            index = end + 1;
        }
        open_.pop_back();
        return close + 1;
    }

    const TokenizedSource& source_;
    ConstantScan& scan_;
    std::vector<Scope> open_{Scope{}};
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
