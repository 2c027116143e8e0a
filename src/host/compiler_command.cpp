// The command behind `sunfleck c++`.
#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "base/os/files.hpp"
#include "jit/compiler.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck {
namespace {

constexpr std::array<std::string_view, 4> kIncludeFlags{"-I", "-isystem", "-iquote", "-idirafter"};

std::vector<std::filesystem::path> include_folders(const std::vector<std::string>& arguments) {
    std::vector<std::filesystem::path> folders;
    for (size_t index = 0; index < arguments.size(); ++index) {
        for (const std::string_view flag : kIncludeFlags) {
            if (arguments[index] == flag && index + 1 < arguments.size()) {
                folders.emplace_back(arguments[index + 1]);
            } else if (arguments[index].starts_with(flag)) {
                folders.emplace_back(arguments[index].substr(flag.size()));
            }
        }
    }
    return folders;
}

/// Our templates have no header of this name, so a user's copies of some of them are not taken for
/// it.
bool holds_original_catlass(const std::filesystem::path& folder) {
    std::error_code unreadable;
    return exists(folder / "catlass/catlass.hpp", unreadable) &&
           exists(folder / "catlass/detail/macros.hpp", unreadable);
}

}  // namespace

std::vector<std::string> compiler_command(const std::vector<std::string>& arguments) {
    const std::filesystem::path& prefix = os::installation_prefix();
    const std::vector<std::filesystem::path> folders = include_folders(arguments);
    const bool original = std::any_of(folders.begin(), folders.end(), holds_original_catlass);

    std::vector<std::string> command = jit::Compiler::find().command();
    command.insert(command.end(), {"-std=c++20", "-O2", "-gdwarf-4", "-g1"});
    if (original) {
        // What CATLASS expects of the card's compiler. Without __NPU_ARCH__ it still builds, but
        // multiplies a column-major float matrix wrongly.
        command.insert(command.end(), {"-DCATLASS_ARCH=2201", "-D__NPU_ARCH__=2201", "-include",
                                       "kernel_operator.h"});
    }
    command.insert(command.end(), arguments.begin(), arguments.end());
    // Last, so that the user's own headers can stand in for ours. Our templates and the original
    // define the same names, so they must not fill each other's gaps.
    command.insert(command.end(),
                   {"-I", prefix / (original ? "include_without_catlass" : "include"), "-I",
                    prefix / "device"});
    const bool links =
        std::none_of(arguments.begin(), arguments.end(), [](const std::string& word) {
            return word == "-c" || word == "-S" || word == "-E" || word == "-fsyntax-only";
        });
    if (links) {
        command.insert(command.end(), {"-L", prefix / "lib", "-lsunfleck", "-pthread", "-Xlinker",
                                       "-rpath", "-Xlinker", prefix / "lib"});
    }
    return command;
}

}  // namespace sunfleck
