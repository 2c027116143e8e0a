// The software Atlas A2: its settings, and the report of a launch. docs/ascend.md is the reference.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sunfleck/errors.hpp"

namespace sunfleck::ascend {

struct Settings {
    /// "910B1" to "910B4". If empty, SUNFLECK_ASCEND_CHIP, or else the 910B3, which has 20 cube
    /// cores, and the 910B2 for a launch on more.
    std::string chip;
    /// The most host threads. With 0, SUNFLECK_THREADS, or else one for each available CPU. Neither
    /// results nor times depend on it.
    int threads = 0;
    /// Without it no data moves, so the outputs are not written and unwritten data is not noticed.
    /// The times and the other checks are the same, and come much sooner.
    bool arithmetic = true;
    /// An integer division by zero only warns, and the kernel goes on with a meaningless value, as
    /// on the card. That is the default; this keeps it so under SUNFLECK_ASCEND_ZERO_DIVISOR=error.
    bool survive_zero_divisor = false;
    /// The most entries to keep in the report's timeline.
    std::size_t timeline_limit = 0;
    /// Called now and then on the launching thread. What it throws ends the launch.
    std::function<void()> poll;
    /// Severities for rules, such as "race=warn,unwritten-data=off": see docs/rules.md. If unset,
    /// SUNFLECK_RULES.
    std::optional<std::string> rules{};
    /// Wall seconds after which a launch throws WallLimitExceeded; 0 for no limit. If unset,
    /// SUNFLECK_WALL_LIMIT. A loop that calls no instruction cannot be stopped.
    std::optional<double> wall_limit{};
    /// Any setting of docs/settings.md that is for Ascend, written as its variable would be.
    std::map<std::string, std::string> by_name{};
};

/// An instruction at work, or a pipe held up by a wait. Times are from the start of the launch.
struct Span {
    std::uint32_t core;  ///< the cube core, or the one that the vector core belongs to
    int vector_core;     ///< 0 or 1; -1 on the cube core
    std::string pipe;    ///< "S" is the scalar unit
    std::string name;    ///< "Mmad", "WaitFlag MTE2_MTE1 id 1"
    bool waits;
    std::string file;
    std::uint32_t line;
    double start_microseconds;
    double end_microseconds;
};

/// All times are modelled microseconds of the card.
struct Report {
    std::string chip;
    /// The whole launch: starting the cores, and the slowest one's work.
    double microseconds = 0;
    /// Each cube core's own time, with its wait for all the cores to start.
    std::vector<double> core_microseconds;
    /// The time that a pipe had work in flight, as the mean over the launched cores: "M", "MTE1",
    /// "MTE2" and "FIX" of the cube cores, and "V", "VECTOR_MTE2" and "MTE3" of the vector cores.
    /// As in the card's profiler, "FIX" includes its waits for the unit flag.
    std::map<std::string, double> busy;
    std::uint64_t bytes_read = 0;  ///< from GM
    std::uint64_t bytes_read_from_l2 = 0;
    std::uint64_t bytes_written = 0;
    /// Each was also printed to stderr, if it was the first from its line.
    std::vector<std::string> warnings;
    /// About the earliest `timeline_limit` spans, in order of their start.
    std::vector<Span> timeline;
    std::size_t timeline_left_out = 0;

    /// A few lines for a person to read.
    SUNFLECK_API std::string text() const;
};

/// The settings of this thread's launches.
SUNFLECK_API Settings& settings();

/// The report of this thread's latest launch, by DeviceGemm or `launch`. Throws std::logic_error if
/// there was none or it failed.
SUNFLECK_API const Report& last_report();

/// Runs `cube` on each of `cores` cube cores, and `vector` on each of their vector cores. Either
/// may be empty. They may touch memory from aclrtMalloc. Throws KernelFailed with the findings,
/// WallLimitExceeded, and std::invalid_argument for a bad setting or a number of cores that the
/// chip lacks.
SUNFLECK_API Report launch(std::uint32_t cores, const std::function<void()>& cube,
                           const std::function<void()>& vector = {});

}  // namespace sunfleck::ascend
