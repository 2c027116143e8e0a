#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/os/process.hpp"

namespace sunfleck::jit {

/// The host's C++ compiler.
class Compiler {
public:
    /// `name`, else the setting `cxx`, else the first of g++, clang++ and c++ on PATH. A name
    /// may carry arguments, as in "ccache g++". Throws BuildError if there is no such program.
    static Compiler find(const std::string& name = "");
    /// The setting `cxx` if that is a clang, else clang++ or the newest clang++-N on PATH.
    static std::optional<Compiler> find_clang();

    const std::vector<std::string>& command() const { return command_; }
    /// Changes when the command does, or a variable that steers a compiler. Runs nothing.
    std::string identity() const;

    /// What a compiler says that it uses.
    struct Setup {
        /// Where it looks for `#include "..."`, and then for any header. Empty if it did not say.
        std::vector<std::filesystem::path> quote_folders;
        std::vector<std::filesystem::path> folders;
        /// Where it would look too, if they were there.
        std::vector<std::filesystem::path> missing_folders;
        /// Those that do the work, which the command may only wrap.
        std::vector<std::filesystem::path> programs;
    };
    Setup setup_for(const std::vector<std::string>& flags, const char* language) const;

    /// Its words are in English, since we read them. Temporary files go in `scratch`, if given.
    os::ProcessResult run(const std::vector<std::string>& arguments,
                          const std::filesystem::path& scratch = {}) const;

    /// The first line of `--version`.
    std::string version() const;
    bool is_clang() const { return version().find("clang") != std::string::npos; }

    /// What to install, if the compiler is too old or lacks a part. Otherwise empty.
    std::string shortcoming() const;

private:
    std::vector<std::string> command_;
};

}  // namespace sunfleck::jit
