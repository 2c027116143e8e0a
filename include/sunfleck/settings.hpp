#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck {

/// How a run is carried out. What is unset comes from the environment variable of the same name,
/// such as SUNFLECK_THREADS, and then from the default.
struct Settings {
    /// Worker threads; by default one for each available CPU. Results and times do not depend on
    /// it.
    std::optional<unsigned> threads;
    /// "card" (the default) for the card's bits, or "fast" for plain float32 arithmetic.
    std::optional<std::string> numerics;
    /// The kernel cache's folder, and its limit in MiB.
    std::optional<std::filesystem::path> cache;
    std::optional<double> cache_mb;
    /// The compiler of kernels.
    std::optional<std::string> cxx;
    /// Wall-clock seconds after which a run is ended; 0, the default, for no limit.
    std::optional<double> wall_limit;
    /// The SIMD instruction set. It holds for the whole process.
    std::optional<std::string> isa;
    /// Cycles within which transfers of different cores may be timed out of order; 256.
    std::optional<unsigned> horizon;
    /// Also look for races, and for uses of memory that was never written: see docs/checks.md.
    std::optional<bool> check;
    /// If not 0, the seed of changes to the latency and order of a run, which is then checked.
    std::optional<unsigned> schedule;
    /// Levels for rules, such as "push-before-barrier=error,race=off".
    std::optional<std::string> rules{};
    /// Any setting of docs/settings.md that a session takes, written as its variable would be:
    /// `{{"wall_limit", "2.5"}}`.
    std::map<std::string, std::string> by_name{};
};

SUNFLECK_API const char* version();

/// Whether SUNFLECK_KOMOREBI is 0.6 now, and not 0.1: see docs/compatibility.md.
SUNFLECK_API bool follows_later_release();

/// Name and value rows about this installation: what `sunfleck doctor` prints. A value that starts
/// with "PROBLEM" says what is wrong.
SUNFLECK_API std::vector<std::pair<std::string, std::string>> describe_installation();

/// The command that compiles and links a C++ program against this installation.
SUNFLECK_API std::vector<std::string> compiler_command(const std::vector<std::string>& arguments);

}  // namespace sunfleck
