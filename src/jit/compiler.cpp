#include "jit/compiler.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/os/files.hpp"
#include "base/settings.hpp"
#include "jit/errors.hpp"

namespace sunfleck::jit {
namespace {

constexpr int kOldestGcc = 12;
constexpr int kOldestClang = 14;
constexpr int kNewestClangSought = 30;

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

std::string stamp_of(const std::filesystem::path& path) {
    return os::status_of(path).value_or(os::FileStatus{}).stamp + '\n';
}

/// Changes when the program does, or the one that it may hand its work to.
std::string identity_of(const std::filesystem::path& program) {
    std::string identity = stamp_of(program);
    if (std::ifstream(program).get() == '#') {
        return identity + os::foreign_variable("PATH");  // A script may call anything there.
    }
    // A link called g++ that leads to ccache runs the next g++ on PATH.
    if (canonical(program).filename().string().find("++") == std::string::npos) {
        for (const std::filesystem::path& namesake : os::find_programs(program.filename())) {
            identity +=
                identity.find(stamp_of(namesake)) == std::string::npos ? stamp_of(namesake) : "";
        }
    }
    return identity;
}

/// The first word of a command that a compiler shows, which clang puts in quotes.
std::string program_in(const std::string& line) {
    return line.starts_with(" \"") ? line.substr(2, line.find('"', 2) - 2)
                                   : line.substr(1, line.find(' ', 1) - 1);
}

/// A macro's number in the output of `-dM`, or 0 if it is not defined.
int number_of(const std::string& macro, const std::string& definitions) {
    const std::string start = "#define " + macro + ' ';
    const size_t place = definitions.find(start);
    return place == std::string::npos ? 0 : std::atoi(&definitions[place + start.size()]);
}

}  // namespace

Compiler Compiler::find(const std::string& name) {
    Compiler compiler;
    compiler.command_ = name.empty() ? default_command() : command_of(name, "the setting");
    return compiler;
}

std::optional<Compiler> Compiler::find_clang() {
    if (settings::Values().find<"cxx">() && find().is_clang()) {
        return find();
    }
    std::optional<std::filesystem::path> program = os::find_program("clang++");
    for (int version = kNewestClangSought; !program && version >= kOldestClang; --version) {
        program = os::find_program(fmt::format("clang++-{}", version));
    }
    return program ? std::optional(find(*program)) : std::nullopt;
}

std::string Compiler::identity() const {
    std::string identity;
    for (const std::string& word : command_) {
        identity += word + "\n";
        if (word.starts_with('@')) {  // A file of more flags.
            identity += os::read_file(word.substr(1)).value_or("");
        } else if (const auto program = os::find_program(word)) {
            identity += identity_of(*program);
        }
    }
    for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX",
                             "COMPILER_PATH", "CCC_OVERRIDE_OPTIONS"}) {
        identity += os::foreign_variable(name) + '\n';
    }
    return identity;
}

os::ProcessResult Compiler::run(const std::vector<std::string>& arguments,
                                const std::filesystem::path& scratch) const {
    std::vector<std::string> command = command_;
    command.insert(command.end(), arguments.begin(), arguments.end());
    std::vector<std::string> environment{"LANGUAGE=C"};
    if (!scratch.empty()) {
        environment.push_back("TMPDIR=" + scratch.string());
    }
    return os::run_process(command, environment);
}

Compiler::Setup Compiler::setup_for(const std::vector<std::string>& flags,
                                    const char* language) const {
    constexpr std::string_view kMissing = "ignoring nonexistent directory \"";
    constexpr std::string_view kDriver = "COLLECT_GCC=";
    std::vector<std::string> arguments = flags;
    arguments.insert(arguments.end(), {"-E", "-v", "-x", language, "/dev/null"});
    Setup setup;
    std::vector<std::filesystem::path>* list = nullptr;
    std::istringstream lines(run(arguments).output);
    for (std::string line; std::getline(lines, line) && line != "End of search list.";) {
        if (line.ends_with("search starts here:")) {
            list = line.starts_with("#include <") ? &setup.folders : &setup.quote_folders;
        } else if (line.starts_with(kMissing)) {
            setup.missing_folders.emplace_back(
                line.substr(kMissing.size(), line.size() - kMissing.size() - 1));
        } else if (line.starts_with(kDriver)) {
            setup.programs.push_back(os::find_program(line.substr(kDriver.size())).value_or(""));
        } else if (line.starts_with(' ') && list != nullptr) {
            list->emplace_back(line.substr(1));
        } else if (line.starts_with(' ')) {
            setup.programs.emplace_back(program_in(line));
        }
    }
    return setup;
}

std::string Compiler::version() const {
    const std::string output = run({"--version"}).output;
    return output.substr(0, output.find('\n'));
}

std::string Compiler::shortcoming() const {
    const std::string name = fmt::format("{}", fmt::join(command_, " "));
    const std::string macros = run({"-dM", "-E", "-x", "c++", "/dev/null"}).output;
    const int clang = number_of("__clang_major__", macros);
    const int gcc = number_of("__GNUC__", macros);
    if (gcc == 0) {  // clang defines it too.
        return fmt::format("no C++ compiler: {} does not compile C++{}", name, kFix);
    }
    if (!run({"-E", "-x", "c++", "-include", "cstddef", "/dev/null"}).succeeded) {
        return fmt::format(
            "{} does not find the C++ library's headers. Install them (on Debian or Ubuntu: apt "
            "install libstdc++-N-dev, for the newest N in /usr/lib/gcc/*/)",
            name);
    }
    // clang has an assembler of its own.
    for (const std::string tool : {"ld", clang != 0 ? "ld" : "as"}) {
        const std::string path = run({"-print-prog-name=" + tool}).output;
        if (!os::find_program(path.substr(0, path.find('\n')))) {
            return fmt::format(
                "{} does not find the program {}. Install binutils (on Debian or Ubuntu: apt "
                "install binutils), and have it on PATH",
                name, tool);
        }
    }
    // Last, and with doubt, since an older one builds many kernels.
    const bool is_gcc = clang == 0;
    const int oldest = is_gcc ? kOldestGcc : kOldestClang;
    if (const int release = is_gcc ? gcc : clang; release < oldest) {
        return fmt::format(
            "the C++ compiler may be too old: {0} is {1} {2}, and Sunfleck is made for {3} or "
            "later. Install "
            "one (on Debian or Ubuntu: apt install {1}-{3}), and set SUNFLECK_CXX={4}-{3}",
            name, is_gcc ? "g++" : "clang", release, oldest, is_gcc ? "g++" : "clang++");
    }
    return "";
}

}  // namespace sunfleck::jit
