#pragma once

#include "jit/builder.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::detail {

/// Settings with the environment and the defaults filled in, and checked.
struct ResolvedSettings {
    /// Throws std::invalid_argument, naming the setting.
    explicit ResolvedSettings(const Settings& settings);

    unsigned threads;
    bool fast_numerics;
    double wall_limit;
    unsigned horizon;
    unsigned schedule;
    bool check;
    /// Only `sunfleck check` asks for it: see blackhole::CheckOptions.
    bool poison;
    jit::BuilderOptions builder;
};

/// Card seconds as cycles. Throws std::invalid_argument, naming `what`, unless it is 0 or more.
uint64_t cycles_of(double seconds, const char* what);

/// The same for a limit, where 0 means none and gives a time that no run reaches.
uint64_t limit_of(double seconds, const char* what);

/// A number as people write it: "0.05", not "0.050000".
std::string number_text(double value);

}  // namespace sunfleck::detail
