#include "host/settings.hpp"

#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "base/os/process.hpp"
#include "blackhole/chip/costs.hpp"
#include "jit/instruction.hpp"
#include "math/isa.hpp"

namespace sunfleck::detail {
namespace {

std::optional<std::string> environment(const char* name) {
    const char* text = std::getenv(name);
    return text != nullptr && *text != '\0' ? std::optional<std::string>(text) : std::nullopt;
}

[[noreturn]] void refuse(const char* name, const std::string& value, const std::string& allowed) {
    throw std::invalid_argument("the setting " + std::string(name) + " is '" + value +
                                "'; it must be " + allowed);
}

template <class T>
T number(const std::optional<T>& given, const char* name, T fallback, T least, T most) {
    double value = given.value_or(fallback);
    std::string text = number_text(value);
    if (const std::optional<std::string> set = given ? std::nullopt : environment(name)) {
        char* end = nullptr;
        text = *set;
        value = std::strtod(text.c_str(), &end);
        value = *end == '\0' ? value : NAN;
    }
    if (!(value >= least && value <= most) || value != static_cast<T>(value)) {
        refuse(name, text,
               std::string(std::is_integral_v<T> ? "a whole number" : "a number") + " from " +
                   number_text(least) + " to " + number_text(most));
    }
    return static_cast<T>(value);
}

}  // namespace

std::string number_text(double value) {
    char text[32];
    std::snprintf(text, sizeof text, "%.10g", value);
    return text;
}

ResolvedSettings::ResolvedSettings(const Settings& settings)
    : threads(number(settings.threads, "SUNFLECK_THREADS", os::available_cpus(), 1U, 4096U)),
      wall_limit(number(settings.wall_limit, "SUNFLECK_WALL_LIMIT", 0.0, 0.0, 1e9)),
      horizon(number(settings.horizon, "SUNFLECK_HORIZON", 256U, 1U, 512U)),
      schedule(number(settings.schedule, "SUNFLECK_SCHEDULE", 0U, 0U, UINT32_MAX)),
      check(schedule != 0 || number<unsigned>(settings.check, "SUNFLECK_CHECK", 0, 0, 1) != 0),
      poison(environment("SUNFLECK_CHECK_POISON").has_value()),
      builder{settings.cxx.value_or(""), settings.cache.value_or("")} {
    const std::string numerics =
        settings.numerics.value_or(environment("SUNFLECK_NUMERICS").value_or("card"));
    if (numerics != "card" && numerics != "fast") {
        refuse("SUNFLECK_NUMERICS", numerics, "'card' or 'fast'");
    }
    fast_numerics = numerics == "fast";
    if (check && jit::kHostIsa != jit::HostIsa::kX86) {
        refuse("SUNFLECK_CHECK", "1", "0 on this host: kernels are probed on x86-64 only");
    }
    if (settings.cache_mb) {
        builder.cache_limit_bytes =
            number(settings.cache_mb, "SUNFLECK_CACHE_MB", 0.0, 0.0, 1e9) * (1 << 20);
    }
    if (settings.isa) {
        math::force_isa(math::isa_named(*settings.isa));
    }
    math::active_isa();  // Refuses a bad SUNFLECK_ISA here, and not inside a kernel.
}

uint64_t cycles_of(double seconds, const char* what) {
    constexpr double kLongestSeconds = 1e6;
    if (!(seconds >= 0)) {
        throw std::invalid_argument(std::string(what) + " is " + number_text(seconds) +
                                    "; it must be 0 or more seconds");
    }
    return static_cast<uint64_t>(std::ceil(std::min(seconds, kLongestSeconds) * 1e6 *
                                           blackhole::costs::kCyclesPerMicrosecond));
}

uint64_t limit_of(double seconds, const char* what) {
    return cycles_of(seconds == 0 ? INFINITY : seconds, what);
}

}  // namespace sunfleck::detail
