#include "komorebi/source_scan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/os/files.hpp"
#include "komorebi/abi/tokens.hpp"

namespace sunfleck::detail {
namespace {

/// It looks into the files beside it that it includes, too.
bool mentions_function(const std::filesystem::path& path, std::string_view name,
                       unsigned depth = 0) {
    const TokenizedSource source = tokenize_file(path);
    for (size_t index = 0; index < source.tokens.size(); ++index) {
        if (source.at(index) == name && source.at(index + 1) == "(") {
            return true;
        }
    }
    return depth < 2 && std::ranges::any_of(source.includes, [&](const std::string& header) {
               std::error_code error;
               return is_regular_file(path.parent_path() / header, error) &&
                      mentions_function(path.parent_path() / header, name, depth + 1);
           });
}

}  // namespace

bool is_in_runtimes_form(const Program& program,
                         const std::array<std::filesystem::path, 3>& sources, bool wanted) {
    const auto count = std::ranges::count_if(sources, [&](const std::filesystem::path& source) {
        return mentions_function(source, "km_program") &&
               (wanted || !mentions_function(source, "kernel_main"));
    });
    if (count != 0 && count != std::ssize(sources)) {
        throw ProgramError(
            program.name +
            ": some sources define km_program and others kernel_main; give all three one form");
    }
    return count != 0;
}

void check_own_island_calls(const std::filesystem::path& source, Device& device, unsigned depth) {
    std::vector<std::string> lines;
    std::istringstream text(os::read_file(source).value_or(""));
    for (std::string line; std::getline(text, line);) {
        lines.push_back(line);
    }
    const TokenizedSource tokenized = tokenize_file(source);
    for (const std::string& header : tokenized.includes) {
        if (std::error_code error;
            depth < 2 && is_regular_file(source.parent_path() / header, error)) {
            check_own_island_calls(source.parent_path() / header, device, depth + 1);
        }
    }
    for (const Token& token : tokenized.tokens) {
        const bool is_own = token.text == "TensorAccessor" || token.text == "noc_async_read_page" ||
                            token.text == "noc_async_write_page";
        if (!is_own || token.uncertain || token.line - 1 >= lines.size() ||
            lines[token.line - 1].find("km: own island") != std::string::npos) {
            continue;
        }
        const std::string message = token.text + " sees only its own island's pages";
        const std::string fix =
            "use km::Tensor with km::read_pages and km::write_pages, or end the line with // km: "
            "own island";
        if (follows_later_release()) {
            throw ProgramError(
                fmt::format("{}:{}: {}; {}. With SUNFLECK_KOMOREBI=0.1 this is a warning",
                            source.string(), token.line, message, fix));
        }
        device.sink.add({.rule = "crosses-island",
                         .message = message,
                         .fix = fix,
                         .sites = {{"a kernel", {absolute(source), token.line}}}});
    }
}

}  // namespace sunfleck::detail
