#include "jit/compiler.hpp"

#include <fmt/format.h>

#include <iterator>
#include <sstream>

#include "base/os/process.hpp"
#include "base/settings.hpp"
#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace {

constexpr const char* kFix =
    ". Install one (on Debian or Ubuntu: apt install g++), or set SUNFLECK_CXX to g++ 12, "
    "clang++ 14 or a later version";

std::vector<std::string> command_of(const std::string& name, std::string_view origin) {
    if (const auto whole = os::find_program(name)) {
        return {*whole};
    }
    std::istringstream text(name);
    std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
    const auto program = words.empty() ? std::nullopt : os::find_program(words[0]);
    if (!program) {
        throw BuildError(fmt::format("no C++ compiler: {} names '{}', which is not a program{}",
                                     origin, name, kFix));
    }
    words[0] = *program;
    return words;
}

std::vector<std::string> default_command() {
    const settings::Values values;
    if (const std::optional<std::string> name = values.find<"cxx">()) {
        return command_of(*name, values.spelling<"cxx">());
    }
    for (const char* name : {"g++", "clang++", "c++"}) {
        if (const auto program = os::find_program(name)) {
            return {*program};
        }
    }
    throw BuildError(
        fmt::format("no C++ compiler: none of g++, clang++ and c++ is on PATH{}", kFix));
}

}  // namespace

Compiler Compiler::find(const std::string& name) {
    Compiler compiler;
    compiler.command_ = name.empty() ? default_command() : command_of(name, "the setting");
    return compiler;
}

std::string Compiler::identity() const {
    std::string identity;
    for (const std::string& word : command_) {
        identity += word + "\n";
        if (const auto program = os::find_program(word)) {
            const auto changed = std::filesystem::last_write_time(*program).time_since_epoch();
            identity += fmt::format("{} {} {}\n", std::filesystem::canonical(*program).string(),
                                    std::filesystem::file_size(*program), changed.count());
        }
    }
    return identity;
}

std::string Compiler::version() const {
    std::vector<std::string> command = command_;
    command.emplace_back("--version");
    const std::string output = os::run_process(command).output;
    return output.substr(0, output.find('\n'));
}

}  // namespace sunfleck::jit
