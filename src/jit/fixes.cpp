#include "jit/fixes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

#include "base/os/files.hpp"
#include "base/spelling.hpp"

namespace sunfleck::jit {
namespace {

constexpr const char* kSmallLetters = "abcdefghijklmnopqrstuvwxyz";

bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

/// What stands between the first `before` and the next `after`; empty if either is missing.
std::string_view between(std::string_view text, std::string_view before, std::string_view after) {
    const size_t found = text.find(before);
    const size_t start = found == text.npos ? found : found + before.size();
    const size_t end = text.find(after, start);
    return end == text.npos ? "" : text.substr(start, end - start);
}

/// g++ may use ‘these’ quotes.
std::string_view first_quoted(std::string_view error) {
    return mentions(error, "‘") ? between(error, "‘", "’") : between(error, "'", "'");
}

std::string fix_for_header(std::string_view header, Built built) {
    if (header.starts_with("tt-metalium/") || header.starts_with("ttnn/")) {
        return built == Built::kKernel
                   ? "a kernel cannot include the host's headers; those of ttnn's kernels come "
                     "with launch(ttnn=True)"
                   : "Sunfleck has tt-metal's kernel API, and not its host API. Start the kernels "
                     "with sunfleck.launch, as `sunfleck new NAME --kind metal` shows";
    }
    if (header.starts_with("catlass/") || header.starts_with("tla/") || header == "helper.hpp" ||
        header == "golden.hpp") {
        return "if it is CATLASS's, name a checkout: -I CATLASS/include -I CATLASS/examples/common";
    }
    if (built == Built::kKernel) {
        return header.starts_with("api/") ? ""
                                          : "correct its name, or put it beside the kernel, or "
                                            "give its path from there";
    }
    return "correct its name, or name its folder with -I";
}

/// The calls that a line of a header defines, plainly or through one of its macros.
std::vector<std::string> calls_in(const std::string& line) {
    const bool is_macro = line.starts_with("SUNFLECK_");
    const size_t after = is_macro ? line.find('(') : line.find("void ");
    const size_t start =
        after == line.npos ? after : line.find_first_of(kSmallLetters, after + (is_macro ? 1 : 5));
    if (start == line.npos || line.starts_with(' ') || line.starts_with("//")) {
        return {};
    }
    const std::string name = line.substr(start, line.find_first_of("(,) ", start) - start);
    if (line.starts_with("SUNFLECK_CELL_BY_CELL(")) {
        return {name + "_tiles", name + "_init", name + "_tiles_init"};
    }
    // The other macros that are given only a stem are not followed.
    return mentions(name, "_") ? std::vector{name} : std::vector<std::string>{};
}

/// The calls of tt-metal's API, each with its header as a kernel includes it.
std::set<std::pair<std::string, std::string>> kernel_calls() {
    const std::filesystem::path device = os::installation_prefix() / "device";
    std::set<std::pair<std::string, std::string>> calls;
    std::error_code error;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(device / "api", error)) {
        std::istringstream lines(entry.is_regular_file() ? os::read_file(entry).value_or("") : "");
        for (std::string line; std::getline(lines, line);) {
            for (const std::string& call : calls_in(line)) {
                calls.emplace(call, entry.path().lexically_relative(device));
            }
        }
    }
    return calls;
}

std::string fix_for_name(std::string_view error, Built built) {
    const std::string_view name = first_quoted(error);
    std::pair<size_t, std::string> nearest{3, ""};
    if (built == Built::kKernel) {
        for (const auto& [call, header] : kernel_calls()) {
            if (call == name) {
                return fmt::format("#include \"{}\", which is for {}", header,
                                   header.starts_with("api/compute/")    ? "compute kernels"
                                   : header.starts_with("api/dataflow/") ? "readers and writers"
                                                                         : "any kernel");
            }
            nearest = std::min(nearest, {edit_distance(name, call), call});
        }
    }
    if (mentions(error, "did you mean")) {
        return "";
    }
    return nearest.second.empty()
               ? fmt::format("correct the name {}, or include the header that has it", name)
               : fmt::format("did you mean {}?", nearest.second);
}

std::string advice_on(std::string_view error, Built built) {
    if (error.starts_with("fatal error: ") && error.ends_with("' file not found")) {
        return fix_for_header(first_quoted(error), built);
    }
    if (error.starts_with("fatal error: ") && error.ends_with(": No such file or directory")) {
        return fix_for_header(between(error, "error: ", ": No such"), built);
    }
    if (mentions(error, "was not declared in this scope") ||
        mentions(error, "use of undeclared identifier")) {
        return fix_for_name(error, built);
    }
    if (mentions(error, "no matching function") || mentions(error, "no matching member")) {
        return "give the call the number and types of arguments that a candidate takes";
    }
    if (mentions(error, "undefined reference to `main'")) {
        return "no source has main(); add the one that does, or pass -c for an object file";
    }
    if (mentions(error, "the_program_gives_this_kernel_too_few_compile_args")) {
        return "give the kernel more compile_args; each TensorAccessorArgs takes a tensor's "
               "accessor_args()";
    }
    if (built == Built::kKernel && mentions(error, "main") && mentions(error, "must return")) {
        return "a kernel begins at void kernel_main()";
    }
    if (mentions(error, "file format not recognized")) {
        return "name only sources (.asc or .cpp), object files and libraries";
    }
    if (mentions(error, "unsupported option") || mentions(error, "unrecognized command-line")) {
        return mentions(error, "npu") ? "the flag is --npu-arch=dav-2201"
                                      : "correct the flag, or leave it out";
    }
    if (mentions(error, "UTF-16")) {
        return "save the file as UTF-8";
    }
    return "";
}

}  // namespace

std::string fix_for(std::string_view error, Built built) {
    const std::string advice = advice_on(error, built);
    return advice.empty() ? "" : fmt::format("  fix: {}\n", advice);
}

}  // namespace sunfleck::jit
