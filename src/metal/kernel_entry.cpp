#include "metal/kernel_entry.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/os/files.hpp"
#include "language/tokens.hpp"

namespace sunfleck::detail {
namespace {

/// A parameter's name is its last word.
std::string arguments_for(std::span<const std::string_view> parameters) {
    std::vector<std::string> arguments;
    for (size_t at = 0; at < parameters.size(); ++at) {
        if ((at + 1 == parameters.size() || parameters[at + 1] == ",") &&
            parameters[at] != "void") {
            arguments.push_back(fmt::format("experimental::get_arg(args::{})", parameters[at]));
        }
    }
    return fmt::to_string(fmt::join(arguments, ", "));
}

}  // namespace

std::string entry_for(const std::filesystem::path& source) {
    const std::string text = os::read_file(source).value_or("");
    if (text.find("TT_KERNEL") == std::string::npos) {
        return "";
    }
    std::vector<std::string_view> words;
    for (const language::Token& token : tokens_of(text, language::Directives::kDropped)) {
        words.push_back(token.text);
    }
    const std::vector<std::string_view> start{"TT_KERNEL", "void"};
    const auto mark = std::search(words.begin(), words.end(), start.begin(), start.end());
    const auto close = std::find(mark, words.end(), ")");
    if (close - mark < 4) {
        return "";
    }
    std::string call(mark[2]);
    auto open = mark;
    while (open != words.begin() && *open != "<") {
        --open;
    }
    if (open != words.begin() && open[-1] == "template" && mark[-1] == ">") {
        call += '<' + arguments_for({open + 1, mark - 1}) + '>';
    }
    return fmt::format("void kernel_main() {{ {}({}); }}\n", call,
                       arguments_for({mark + 4, close}));
}

}  // namespace sunfleck::detail
