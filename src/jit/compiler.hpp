#pragma once

#include <string>
#include <vector>

namespace sunfleck::jit {

/// The host's C++ compiler.
class Compiler {
public:
    /// `name`, else the setting `cxx`, else the first of g++, clang++ and c++ on PATH. A name
    /// may carry arguments, as in "ccache g++". Throws BuildError if there is no such program.
    static Compiler find(const std::string& name = "");

    const std::vector<std::string>& command() const { return command_; }
    /// Changes when the compiler does. Runs nothing.
    std::string identity() const;
    /// The first line of `--version`.
    std::string version() const;

private:
    std::vector<std::string> command_;
};

}  // namespace sunfleck::jit
