// Every setting of Sunfleck, once. A row gives the variable SUNFLECK_NAME, the flag --name, the
// keyword of `Session`, the key of `Settings::by_name`, the line of `sunfleck doctor` and the row
// of docs/settings.md. To add a setting, add its row and read it with `Values::get`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sunfleck::settings {

enum class Kind : uint8_t {
    kWhole,   ///< Read as uint32_t.
    kNumber,  ///< Read as double.
    kSwitch,  ///< 0 or 1, read as bool.
    kText,    ///< Read as std::string.
    kPath,    ///< Likewise.
};

/// What heeds a setting. A row can have several.
enum Machine : uint8_t { kBlackhole = 1, kAscend = 2, kHost = 4 };

enum class Reach : uint8_t {
    kEveryWay,     ///< A program can give it, too.
    kEnvironment,  ///< Only the variable and the flag: it is about the process, not one device.
    kPrivate,      ///< How one of our commands talks to its child. Never shown.
};

struct Row {
    std::string_view name;
    Kind kind;
    /// The range of a number.
    double least = 0;
    double most = 0;
    /// What a text may be, separated by spaces. If empty, anything.
    std::string_view choices;
    /// Somebody else's variable, which is read if ours is not set.
    const char* second_variable = nullptr;
    /// The default, as a user would write it. If it is empty, `find_default` gives it. If there is
    /// neither, the setting reads as an empty text, and its user decides.
    std::string_view otherwise;
    std::string (*find_default)() = nullptr;
    /// What to tell a reader about a default that `otherwise` does not state.
    std::string_view default_help;
    unsigned machines = kBlackhole;
    Reach reach = Reach::kEveryWay;
    /// Markdown, in one line.
    std::string_view help;
};

std::string default_threads();
std::string default_cache();

inline constexpr Row kTable[] = {
    {.name = "threads",
     .kind = Kind::kWhole,
     .least = 1,
     .most = 4096,
     .find_default = default_threads,
     .default_help = "one for each available CPU",
     .machines = kBlackhole | kAscend | kHost,
     .help = "The most worker threads. Results and card times do not depend on it."},
    {.name = "numerics",
     .kind = Kind::kText,
     .choices = "card fast",
     .otherwise = "card",
     .help = "`card` gives the card's bits. `fast` uses float32 arithmetic, with the same formats "
             "and times."},
    {.name = "wall_limit",
     .kind = Kind::kNumber,
     .most = 1e9,
     .otherwise = "0",
     .machines = kBlackhole | kAscend,
     .help = "Wall seconds that one run may take, or 0 for no limit. Past it, `WallLimitExceeded` "
             "says where each kernel is."},
    {.name = "rules",
     .kind = Kind::kText,
     .default_help = "each rule's own level",
     .machines = kBlackhole | kAscend,
     .help = "Sets rules to `error`, `warn` or `off`, as in `push-before-barrier=error,race=off`."},
    {.name = "cxx",
     .kind = Kind::kText,
     .second_variable = "CXX",
     .default_help = "the first of `g++`, `clang++` and `c++`",
     .machines = kBlackhole | kAscend,
     .help = "The compiler of kernels: g++ 12, clang++ 14 or later."},
    {.name = "cache",
     .kind = Kind::kPath,
     .second_variable = "KMR_CACHE",
     .find_default = default_cache,
     .default_help = "`sunfleck` in `$XDG_CACHE_HOME` or `~/.cache`",
     .machines = kBlackhole | kAscend,
     .help = "The folder where built kernels are kept."},
    {.name = "cache_mb",
     .kind = Kind::kNumber,
     .most = 1e12,
     .otherwise = "1024",
     .machines = kBlackhole | kAscend,
     .help = "Above this many MiB, the least recently used kernels are dropped."},
    {.name = "isa",
     .kind = Kind::kText,
     .choices = "baseline avx2 avx512 neon",
     .default_help = "the fastest",
     .machines = kBlackhole | kAscend | kHost,
     .help = "The SIMD instruction set. It holds for the whole process."},
    {.name = "timing",
     .kind = Kind::kText,
     .choices = "card lockstep off",
     .otherwise = "card",
     .help =
         "`card` lets kernels run ahead of the card's time, which follows. `lockstep` does not, "
         "and is slower. `off` is quickest, and its times are not the card's: see "
         "[timing.md](timing.md#running-ahead)."},
    {.name = "horizon",
     .kind = Kind::kWhole,
     .least = 1,
     .most = 512,
     .otherwise = "256",
     .help =
         "Cycles within which transfers may be timed out of order: see [timing.md](timing.md)."},
    {.name = "check",
     .kind = Kind::kSwitch,
     .otherwise = "0",
     .machines = kBlackhole | kAscend,
     .help = "Also looks for races and other hidden mistakes: see [checks.md](checks.md)."},
    {.name = "schedule",
     .kind = Kind::kWhole,
     .most = UINT32_MAX,
     .otherwise = "0",
     .help = "If not 0, the seed of changes to latency and order, as `sunfleck check` prints it. "
             "The run is checked."},
    {.name = "l1_cache",
     .kind = Kind::kSwitch,
     .otherwise = "0",
     .help = "A checked run takes the CPUs' data caches to be on, and finds a missing "
             "`invalidate_l1_cache()`."},
    {.name = "ascend_chip",
     .kind = Kind::kText,
     .choices = "910B1 910B2 910B3 910B4",
     .default_help = "the 910B3, or the 910B2 for more than 20 cores",
     .machines = kAscend,
     .help = "The Atlas A2 chip: see [ascend.md](ascend.md)."},
    {.name = "ascend_zero_divisor",
     .kind = Kind::kText,
     .choices = "error warn",
     .otherwise = "warn",
     .machines = kAscend,
     .help = "With `warn`, a kernel goes on after an integer division by zero, as on the card."},
    {.name = "ascend_auto_sync",
     .kind = Kind::kText,
     .choices = "on off",
     .otherwise = "on",
     .machines = kAscend,
     .help = "With `off`, vector cores lack the orderings that the card's compiler inserts: see "
             "[ascend.md](ascend.md)."},
    {.name = "komorebi",
     .kind = Kind::kText,
     .choices = "0.1 0.6",
     .otherwise = "0.1",
     .reach = Reach::kEnvironment,
     .help = "The release of Komorebi to follow where its releases disagree: see "
             "[compatibility.md](compatibility.md#releases-of-komorebi)."},
    {.name = "profile",
     .kind = Kind::kPath,
     .default_help = "none",
     .machines = kBlackhole | kAscend,
     .reach = Reach::kEnvironment,
     .help = "A file to which each run's profile is appended: see [profiling.md](profiling.md)."},
    {.name = "profile_events",
     .kind = Kind::kWhole,
     .most = 2'000'000,
     .otherwise = "50000",
     .machines = kBlackhole | kAscend,
     .reach = Reach::kEnvironment,
     .help = "The most spans and transfers in a run's timeline."},
    {.name = "profile_from",
     .kind = Kind::kNumber,
     .most = 1e12,
     .otherwise = "0",
     .machines = kBlackhole | kAscend,
     .reach = Reach::kEnvironment,
     .help = "The timeline begins this many microseconds into each run."},
    {.name = "what_if",
     .kind = Kind::kText,
     .machines = kBlackhole | kAscend,
     .reach = Reach::kPrivate,
     .help = "The one change that `sunfleck profile --what-if` is trying."},
    {.name = "trial_costs",
     .kind = Kind::kText,
     .machines = kBlackhole | kAscend,
     .reach = Reach::kPrivate,
     .help = "Other values for fitted constants, as in `kHop 9 kBarrier 12`: see base/fitted.hpp."},
    {.name = "check_journal",
     .kind = Kind::kPath,
     .machines = kBlackhole | kAscend,
     .reach = Reach::kPrivate,
     .help = "The file to which findings go, for `sunfleck check` to read."},
    {.name = "check_tallies",
     .kind = Kind::kText,
     .machines = kBlackhole | kAscend,
     .reach = Reach::kPrivate,
     .help = "Where a process counts what it has checked and found: see report/tally.hpp."},
    {.name = "check_poison",
     .kind = Kind::kSwitch,
     .otherwise = "0",
     .reach = Reach::kPrivate,
     .help = "Fills unwritten memory with other bytes, to see whether they matter."},
};

}  // namespace sunfleck::settings
