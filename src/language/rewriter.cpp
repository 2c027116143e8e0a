#include "language/rewriter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "language/tokens.hpp"

namespace sunfleck::language {
namespace {

constexpr std::string_view kDetail = "::sunfleck::ascend::detail::";

bool is_among(const Token& token, std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), token.text) != words.end();
}

/// The cores of one block, as the arguments of `__mix__`.
using Cores = std::string;
constexpr const char* kCubeOnly = "1, 0";
constexpr const char* kVectorOnly = "0, 1";

/// The keywords that stood before a token.
struct Marks {
    bool is_kernel = false;
    bool is_device_code = false;
    Cores cores;
    Cores task_type;  ///< from a KERNEL_TASK_TYPE_DEFAULT
};

class Rewriter {
public:
    explicit Rewriter(std::string_view source)
        : source_(source), tokens_(tokens_of(source, Directives::kDropped)) {}

    Rewritten run() {
        take_keywords();
        rewrite_functions();
        for (size_t index = 0; index < tokens_.size(); ++index) {
            index = opens_launch(tokens_, index) ? rewrite_launch(index) : index;
        }
        result_.text = with_edits();
        return std::move(result_);
    }

private:
    struct Edit {
        const char* at;
        size_t removed;
        std::string inserted;
    };
    /// Indices of tokens. A declaration's body is 0.
    struct Function {
        size_t name;
        size_t parameters;
        size_t body;
    };

    /// Beyond either end, an empty token.
    const Token& at(size_t index) const { return index < tokens_.size() ? tokens_[index] : none_; }

    [[noreturn]] void fail(size_t index, std::string_view why) const {
        const char* place = tokens_[std::min(index, tokens_.size() - 1)].text.data();
        throw CompileError(fmt::format("{}: error: {}", place_of(source_, place), why));
    }

    void insert_before(size_t index, std::string text) {
        edits_.push_back({at(index).text.data(), 0, std::move(text)});
    }
    void insert_after(size_t index, std::string text) {
        edits_.push_back({at(index).text.data() + at(index).text.size(), 0, std::move(text)});
    }
    void erase(size_t begin, size_t end) {
        for (size_t index = begin; index < end; ++index) {
            const std::string_view text = at(index).text;
            std::string blank(text.size(), ' ');
            std::fill_n(blank.begin(), std::count(text.begin(), text.end(), '\n'), '\n');
            edits_.push_back({text.data(), text.size(), std::move(blank)});
        }
    }

    std::string with_edits() {
        // What is inserted at a place goes before what is removed there.
        std::stable_sort(edits_.begin(), edits_.end(), [](const Edit& a, const Edit& b) {
            return std::pair(a.at, a.removed) < std::pair(b.at, b.removed);
        });
        std::string text;
        const char* copied = source_.data();
        for (const Edit& edit : edits_) {
            if (edit.at >= copied) {
                text.append(copied, edit.at).append(edit.inserted);
                copied = edit.at + edit.removed;
            }
        }
        return text.append(copied, source_.data() + source_.size());
    }

    /// Those tokens, on one line.
    std::string joined(size_t begin, size_t end) const {
        std::string text;
        for (size_t index = begin; index < end; ++index) {
            if (at(index).text.find('\n') != std::string_view::npos) {
                fail(index, "a literal of several lines cannot stand here; give it a name first");
            }
            text.append(index > begin && !at(index - 1).touches(at(index)) ? " " : "")
                .append(at(index).text);
        }
        return text;
    }

    /// The partner of a bracket, looking forwards from an opening one and back from a closing one.
    size_t partner(size_t index) const {
        const bool forwards = is_among(at(index), {"(", "[", "{"});
        const std::string_view opening = forwards ? "([{" : ")]}";
        const std::string_view closing = forwards ? ")]}" : "([{";
        std::vector<size_t> open;
        for (size_t next = index; next < tokens_.size(); forwards ? ++next : --next) {
            const char letter = at(next).text[0];
            if (opening.find(letter) != std::string_view::npos) {
                open.push_back(next);
            } else if (const size_t kind = closing.find(letter); kind != std::string_view::npos) {
                if (open.empty() || at(open.back()).text[0] != opening[kind]) {
                    break;
                }
                open.pop_back();
                if (open.empty()) {
                    return next;
                }
            }
        }
        const size_t lonely = open.empty() ? index : open.back();
        fail(lonely, fmt::format("this '{}' has no partner", at(lonely).text));
    }
    /// The next token that is not inside the brackets which `index` may open.
    size_t after(size_t index) const {
        return (is_among(at(index), {"(", "[", "{"}) ? partner(index) : index) + 1;
    }

    bool spells(size_t index, std::initializer_list<std::string_view> texts) const {
        return std::all_of(texts.begin(), texts.end(),
                           [&](std::string_view text) { return at(index++) == text; });
    }

    Cores cores_of_task_type(size_t index) const {
        static const std::map<std::string_view, const char*> kTypes{
            {"KERNEL_TYPE_AIV_ONLY", kVectorOnly},    {"KERNEL_TYPE_AIC_ONLY", kCubeOnly},
            {"KERNEL_TYPE_MIX_AIV_1_0", kVectorOnly}, {"KERNEL_TYPE_MIX_AIC_1_0", kCubeOnly},
            {"KERNEL_TYPE_MIX_AIC_1_1", "1, 1"},      {"KERNEL_TYPE_MIX_AIC_1_2", "1, 2"}};
        const auto found = kTypes.find(at(index).text);
        if (found == kTypes.end()) {
            fail(index, fmt::format("the A2 has no kernel type '{}'", at(index).text));
        }
        return found->second;
    }

    /// Returns how many tokens the extension at `index` has, or 0.
    size_t read_keyword(size_t index, Marks& marks) const {
        const Token& token = at(index);
        if (is_among(token, {"__global__", "__aicore__"})) {
            marks.is_device_code = true;
            marks.is_kernel = marks.is_kernel || token == "__global__";
            return 1;
        }
        if (is_among(token, {"__vector__", "__cube__"})) {
            marks.cores = token == "__cube__" ? kCubeOnly : kVectorOnly;
            return 1;
        }
        if (spells(index, {"__attribute__", "(", "("}) && is_among(at(index + 3), {"aic", "aiv"}) &&
            spells(index + 4, {")", ")"})) {
            marks.cores = at(index + 3) == "aic" ? kCubeOnly : kVectorOnly;
            return 6;
        }
        if (spells(index, {"[", "[", "bisheng", "::", "core_ratio"})) {
            const size_t close = at(index + 5) == "(" ? partner(index + 5) : 0;
            if (close <= index + 6 || !spells(close + 1, {"]", "]"})) {
                fail(index,
                     "write [[bisheng::core_ratio(cubes, vectors)]], with no other attribute in "
                     "its brackets");
            }
            marks.cores = joined(index + 6, close);
            return close + 3 - index;
        }
        if (is_among(token, {"__mix__", "KERNEL_TASK_TYPE_DEFAULT"})) {
            if (at(index + 1) != "(" || at(index + 2) == ")") {
                fail(index, fmt::format("{} needs its arguments in parentheses", token.text));
            }
            const size_t close = partner(index + 1);
            if (token == "__mix__") {
                marks.cores = joined(index + 2, close);
            } else {
                marks.task_type = cores_of_task_type(close - 1);
            }
            return close + 1 - index;
        }
        if (token == "KERNEL_TASK_TYPE") {
            fail(index,
                 "KERNEL_TASK_TYPE needs tiling keys, which are not modelled; use "
                 "KERNEL_TASK_TYPE_DEFAULT");
        }
        if (spells(index, {"[", "host", ",", "aicore", "]"}) ||
            spells(index, {"[", "aicore", ",", "host", "]"})) {
            return 5;
        }
        return spells(index, {"[", "aicore", "]"}) && at(index + 3).is_word() ? 3 : 0;
    }

    /// Erases the keywords, and leaves each as a mark on the token that follows it.
    void take_keywords() {
        std::vector<Token> kept;
        kept.reserve(tokens_.size());
        for (size_t index = 0; index < tokens_.size(); ++index) {
            const char first = at(index).text[0];
            if (first == '_' || first == '[' || first == 'K') {
                const auto known = marks_.find(kept.size());
                Marks marks = known != marks_.end() ? known->second : Marks{};
                if (const size_t length = read_keyword(index, marks)) {
                    if (index + length == tokens_.size()) {
                        fail(index, fmt::format("nothing follows '{}'", at(index).text));
                    }
                    marks_[kept.size()] = marks;
                    erase(index, index + length);
                    index += length - 1;
                    continue;
                }
            }
            kept.push_back(at(index));
        }
        tokens_ = std::move(kept);
    }

    /// Nothing if the declaration that goes on at `index` is not a function's.
    std::optional<Function> function_from(size_t index) const {
        Function function{0, 0, 0};
        int64_t angles = 0;
        for (; function.parameters == 0; index = after(index)) {
            if (index >= tokens_.size() || is_among(at(index), {";", "{", "}"})) {
                return std::nullopt;
            }
            if (at(index) == "operator") {
                function.name = index;
                for (index += at(index + 1) == "(" ? 3 : 1;
                     index < tokens_.size() && at(index) != "(";) {
                    ++index;
                }
                function.parameters = index;
            } else if (angles == 0 && at(index) == "(" && function.name != 0 &&
                       !is_among(at(index - 1), {"__attribute__", "decltype", "alignas"})) {
                function.parameters = index;
            } else if (angles == 0 && at(index).is_word()) {
                function.name = index;
            }
            angles += at(index) == "<" ? 1 : at(index) == ">" ? -1 : 0;
        }
        while (index < tokens_.size() && !is_among(at(index), {";", "{", "}"})) {
            index = after(index);
        }
        function.body = at(index) == "{" ? index : 0;
        return function;
    }

    void rewrite_functions() {
        std::vector<Function> bodies;
        Cores default_cores;
        size_t kernel_end = 0;
        for (auto mark = marks_.begin(); mark != marks_.end();) {
            const size_t start = mark->first;
            Marks marks = mark->second;
            default_cores =
                marks.task_type.empty() || start <= kernel_end ? default_cores : marks.task_type;
            const bool declares = marks.is_device_code || !marks.cores.empty();
            const std::optional<Function> function = declares ? function_from(start) : std::nullopt;
            // The keywords of one declaration may be spread over it.
            for (++mark; function && mark != marks_.end() &&
                         mark->first <= std::max(function->parameters, function->body);
                 ++mark) {
                marks.is_kernel = marks.is_kernel || mark->second.is_kernel;
                marks.cores = mark->second.cores.empty() ? marks.cores : mark->second.cores;
            }
            if (marks.is_kernel && (!function || at(function->name) == "operator")) {
                fail(start, "__global__ must be followed by a function's name and parameters");
            }
            if (!function) {
                continue;
            }
            if (!marks.is_kernel) {
                note_device_function(*function);
            }
            Cores& stated = cores_by_name_[at(function->name).text];
            if (function->body == 0) {
                stated = marks.cores;
                continue;
            }
            bodies.push_back(*function);
            if (marks.is_kernel) {
                kernel_end = partner(function->body);
                for (auto inner = mark; inner != marks_.end() && inner->first <= kernel_end;
                     ++inner) {
                    marks.cores = marks.cores.empty() ? inner->second.task_type : marks.cores;
                }
                rewrite_kernel(*function, !marks.cores.empty() ? marks.cores
                                          : !stated.empty()    ? stated
                                                               : default_cores);
            }
        }
        size_t done = 0;
        for (const Function& function : bodies) {
            if (function.body > done) {
                done = partner(function.body);
                rewrite_device_code(function.body, done);
            }
        }
    }

    void note_device_function(const Function& function) {
        for (size_t index = function.name;
             index < tokens_.size() && !is_among(at(index), {";", "{", "}"}); --index) {
            if (is_among(at(index), {"inline", "__inline__", "__inline", "constexpr"})) {
                return;
            }
        }
        const bool is_operator = at(function.name) == "operator";
        std::string name =
            joined(function.name, is_operator ? function.parameters : function.name + 1);
        std::erase(name, ' ');
        DeviceFunctions& functions = result_.device_functions;
        (function.body != 0 ? functions.defined : functions.declared).insert(std::move(name));
    }

    /// The name of the parameter in those tokens, which is given one if it has none.
    std::string argument_for(size_t begin, size_t end) {
        const size_t whole_end = end;
        bool is_pack = false;
        for (size_t index = begin; index < whole_end && end == whole_end; index = after(index)) {
            is_pack = is_pack || (at(index) == "..." && index + 2 >= whole_end);
            const bool is_suffix = at(index) == "=" || (at(index) == "[" && at(index + 1) != "[") ||
                                   (at(index) == "__attribute__" && after(index + 1) == whole_end);
            end = is_suffix ? index : end;
            if (at(index) == "(" && is_among(at(index + 1), {"*", "&"})) {
                fail(index,
                     "a kernel's parameter cannot point to a function or an array like this; name "
                     "its type first");
            }
        }
        size_t type = begin;
        while (type < end &&
               (at(type) == "[" || is_among(at(type), {"const", "volatile", "struct", "class",
                                                       "enum", "union", "typename"}))) {
            type = after(type);
        }
        const bool is_named =
            end > type + 1 && at(end - 1).is_word() && at(end - 2) != "::" &&
            !is_among(at(end - 1), {"const", "volatile", "__restrict__", "__restrict", "int",
                                    "long", "short", "char", "double", "signed", "unsigned"});
        const std::string name =
            is_named ? std::string(at(end - 1).text) : fmt::format("sunfleck_argument_{}", begin);
        if (!is_named) {
            insert_before(end, " " + name);
        }
        return is_pack ? name + "..." : name;
    }

    void rewrite_kernel(const Function& function, const Cores& cores) {
        const size_t first = function.parameters + 1;
        const size_t close = partner(function.parameters);
        const bool has_none = close == first || (close == first + 1 && at(first) == "void");
        std::string arguments;
        int64_t angles = 0;
        for (size_t begin = first, index = first; !has_none && index <= close;
             index = after(index)) {
            if (index == close || (angles <= 0 && at(index) == ",")) {
                arguments += ", " + argument_for(begin, index);
                begin = index + 1;
                angles = 0;
            }
            const bool shifts = at(index + 1) == "<" || at(index - 1) == "<";
            angles += at(index) == "<" && !shifts ? 1 : at(index) == ">" ? -1 : 0;
        }
        const std::string_view name = at(function.name).text;
        insert_after(function.body, fmt::format(" struct sunfleck_body {{ static void {}({}) {{",
                                                name, joined(first, close)));
        insert_before(
            partner(function.body),
            fmt::format(
                "}} static constexpr auto sunfleck_function() {{ return &{1}; }} }}; "
                "{0}enter_kernel<sunfleck_body>({0}{2}, {0}Site::here(){3}); ",
                kDetail, name,
                cores.empty() ? "BlockShape::kUnstated" : fmt::format("stated_shape<{}>()", cores),
                arguments));
        result_.needs_cube = result_.needs_cube || cores != kVectorOnly;
        result_.needs_vector = result_.needs_vector || cores != kCubeOnly;
    }

    /// Gives device code the card's printf, sqrt and abs, and refuses what only the host has.
    void rewrite_device_code(size_t begin, size_t end) {
        for (size_t index = begin; index < end; ++index) {
            if (at(index) == "thread_local") {
                fail(index, "a kernel has no thread_local");
            }
            if (at(index + 1) != "(" || is_among(at(index - 1), {".", "->"}) ||
                cores_by_name_.contains(at(index).text)) {
                continue;
            }
            const bool is_qualified = at(index - 1) == "::";
            const bool is_standard = is_qualified && at(index - 2) == "std";
            const size_t start = index - (is_standard ? 2 : is_qualified ? 1 : 0);
            // Otherwise it is in some other scope, or is being declared.
            const bool is_called =
                !at(start - 1).is_word() || is_among(at(start - 1), {"return", "else", "do"});
            if (!is_called || (is_qualified && is_among(at(start - 1), {">", "::"}))) {
                continue;
            }
            if (at(index) == "printf") {
                erase(start, index);
                insert_before(index, "::AscendC::");
            } else if (is_among(at(index), {"sqrt", "abs"}) && !is_standard) {
                erase(start, index);
                insert_before(index, "::AscendC::Std::");
            } else if (is_among(at(index),
                                {"exit", "_exit", "_Exit", "quick_exit", "malloc", "calloc",
                                 "realloc", "rand", "srand", "sleep", "usleep", "fopen"})) {
                fail(index, fmt::format("a kernel cannot call {}, which only the host has",
                                        at(index).text));
            }
        }
    }

    /// The first token of the expression that ends before `end`.
    size_t start_of_callee(size_t end) const {
        for (size_t index = end;;) {
            const size_t last = index - 1;
            if (is_among(at(last), {")", "]"})) {
                index = partner(last);
                // `if (x) (*p)<<<...>>>` has two such groups, and only the second is the callee's.
                const bool is_applied =
                    at(last) == "]" || is_among(at(index - 1), {"]", ">"}) || is_name(index - 1);
                if (!is_applied) {
                    return index;
                }
            } else if (at(last) == ">") {
                index = start_of_template_arguments(last);
            } else if (is_name(last)) {
                index = at(last - 1) == "template" ? last - 1 : last;
                if (!is_among(at(index - 1), {"::", ".", "->"})) {
                    return index;
                }
                --index;
                if (at(index) == "::" && !is_name(index - 1) && at(index - 1) != ">") {
                    return index;
                }
            } else {
                fail(end, "'<<<' must follow the name of a kernel");
            }
        }
    }

    bool is_name(size_t index) const {
        return at(index).is_word() && !is_among(at(index), {"return", "else", "do", "if", "while",
                                                            "for", "switch", "constexpr"});
    }

    size_t start_of_template_arguments(size_t close) const {
        int64_t depth = 0;
        for (size_t index = close;
             index < tokens_.size() && !is_among(at(index), {";", "{", "(", "["}); --index) {
            index = is_among(at(index), {")", "]", "}"}) ? partner(index) : index;
            const bool doubled = at(index - 1) == "<" && at(index - 1).touches(at(index));
            if (at(index) == "<" && doubled) {
                --index;  // a shift
            } else if (at(index + 1) != "=") {
                depth += at(index) == ">" ? 1 : at(index) == "<" ? -1 : 0;
            }
            if (depth == 0) {
                return index;
            }
        }
        fail(close,
             "the template arguments before '<<<' have no start; put comparisons among them in "
             "parentheses");
    }

    /// Returns the index of the last `>`.
    size_t rewrite_launch(size_t open) {
        // The numbers may end in template arguments of their own, as in `count<A<B<C>>>()`.
        std::optional<size_t> close;
        int64_t angles = 0;
        for (size_t index = open + 3;
             index < tokens_.size() && !is_among(at(index), {";", ")", "]", "}"});
             index = after(index)) {
            if (spells(index, {">", ">", ">", "("})) {
                close = index;
                if (angles < 3) {
                    break;
                }
            }
            angles += at(index) == "<" && at(index - 1).is_word() && at(index + 1) != "<" ? 1
                      : at(index) == ">" && angles > 0                                    ? -1
                                                                                          : 0;
        }
        if (!close) {
            fail(open,
                 "this launch lacks its '>>>' and arguments; write kernel<<<blocks, 0, "
                 "stream>>>(arguments)");
        }
        if (*close == open + 3) {
            fail(open, "this launch lacks its number of blocks");
        }
        insert_before(start_of_callee(open),
                      fmt::format("({0}LaunchConfiguration({0}Site::here(), {1}), ", kDetail,
                                  joined(open + 3, *close)));
        erase(open, *close + 3);
        insert_after(partner(*close + 3), ")");
        return *close + 2;
    }

    const std::string_view source_;
    std::vector<Token> tokens_;
    const Token none_{};
    std::map<size_t, Marks> marks_;
    /// Every function of device code, with the cores that its declaration states.
    std::map<std::string_view, Cores> cores_by_name_;
    std::vector<Edit> edits_;
    Rewritten result_;
};

}  // namespace

Rewritten rewrite(std::string_view preprocessed) { return Rewriter(preprocessed).run(); }

}  // namespace sunfleck::language
