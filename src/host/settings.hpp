#pragma once

#include "base/settings.hpp"
#include "jit/builder.hpp"
#include "report/rules.hpp"
#include "sunfleck/settings.hpp"

namespace sunfleck::detail {

/// A Blackhole session's settings, checked when it opens.
struct ResolvedSettings {
    /// Throws std::invalid_argument, naming the setting.
    explicit ResolvedSettings(const Settings& given);

    /// Any row of the table is read from here. The fields below keep what must not change while
    /// the session is open.
    settings::Values values;
    unsigned threads;
    bool fast_numerics;
    double wall_limit;
    unsigned schedule;
    bool check;
    /// Only `sunfleck check` asks for it: see blackhole::CheckOptions.
    bool poison;
    jit::BuilderOptions builder;
    report::Severities severities;
};

jit::BuilderOptions builder_options(const settings::Values& values);
/// Makes a given `isa` that of the process.
void choose_isa(const settings::Values& values);

/// settings::check, and what only the layers above base/ can judge. For the flags of our commands,
/// which are refused before the script starts.
SUNFLECK_API void check_setting(std::string_view name, std::string_view text,
                                std::string_view spelling);

}  // namespace sunfleck::detail
