#include "jit/warnings.hpp"

#include <algorithm>
#include <sstream>

namespace sunfleck::jit {
namespace {

/// What g++ has no flag to leave out.
bool is_harmless(std::string_view message) {
    if (message.ends_with("[-Wfloat-conversion]")) {
        // Only a constant that loses its fraction is kept, as clang++ does. It is often a float
        // where a call takes a float's bits.
        return message.find("changes value from") == message.npos ||
               message.find("int", message.find(" to ")) == message.npos;
    }
    return message.ends_with("loses precision [-fpermissive]");  // A pointer in a uint32_t.
}

}  // namespace

std::vector<std::string> warning_flags(bool clang, bool pointers_have_32_bits) {
    // Kernels are written in C++17, and with attributes of the card's compiler.
    std::vector<std::string> flags{"-Wno-attributes", "-Wno-deprecated",
                                   "-Wno-deprecated-enum-enum-conversion"};
    if (clang) {
        flags.emplace_back("-Wno-deprecated-volatile");
    } else {
        flags.insert(flags.end(), {"-Wno-volatile", "-Wno-psabi", "-Wfloat-conversion"});
    }
    if (pointers_have_32_bits) {
        flags.emplace_back("-Wno-int-to-pointer-cast");
        if (clang) {
            flags.insert(flags.end(), {"-Wno-pointer-to-int-cast", "-Wno-microsoft-cast"});
        }
    }
    return flags;
}

std::vector<std::string> warnings_in(const std::string& output,
                                     const std::vector<std::filesystem::path>& foreign_folders) {
    std::vector<std::string> warnings;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        const size_t mark = line.find(": warning: ");
        // The lines that quote the source begin with a space, and those of "cc1" have no place.
        if (mark == std::string::npos || line.starts_with(' ') || line.find(':') == mark) {
            continue;
        }
        const auto is_under = [&](const std::filesystem::path& folder) {
            return !folder.empty() && line.starts_with((folder / "").native());
        };
        if (std::ranges::none_of(foreign_folders, is_under) &&
            !is_harmless(std::string_view(line).substr(mark))) {
            warnings.push_back(line);
        }
    }
    return warnings;
}

}  // namespace sunfleck::jit
