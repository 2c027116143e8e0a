// What a build has depended on, beside its key: the files that the compiler read, the places where
// it looked for a header and found none, and its own programs.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jit/compiler.hpp"

namespace sunfleck::jit {

struct Input {
    enum class Kind : char {
        kFile = 'f',     ///< Its contents count, or that it is not there.
        kProgram = 'p',  ///< Too large to read, so any change counts.
        kWorkingFolder = 'w',
    };

    Kind kind = Kind::kFile;
    std::filesystem::path path;
    /// One word for what was there.
    std::string state;
    /// One word that changes whenever the file does. While it holds, the file need not be read.
    std::string stamp;

    bool is_unchanged() const;
};

/// What is known of a build that has just ended.
struct BuildRecord {
    std::filesystem::file_time_type start;
    Compiler::Setup setup;
    /// The make rule that the compiler wrote.
    std::string rule;
    /// Generated source, and the folder where it lay.
    std::string prelude;
    std::filesystem::path scratch;
};

/// Nothing if the inputs cannot be told, as when a file was saved during the build.
std::optional<std::vector<Input>> inputs_of(const BuildRecord& build);

}  // namespace sunfleck::jit
