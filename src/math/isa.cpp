#include "math/isa.hpp"

#include <fmt/format.h>

#include <atomic>
#include <stdexcept>
#include <string>

#include "base/settings.hpp"

namespace sunfleck::math {
namespace {

constexpr int kNotForced = -1;
std::atomic<int> forced_isa{kNotForced};

Isa default_isa() {
    const std::optional<std::string> name = settings::Values().find<"isa">();
    return name ? isa_named(*name) : supported_isas().back();
}

}  // namespace

std::string_view isa_name(Isa isa) {
    constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512", "neon"};
    return kNames[static_cast<int>(isa)];
}

std::vector<Isa> supported_isas() {
    std::vector<Isa> sets{Isa::kBaseline};
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi2")) {
        sets.push_back(Isa::kAvx2);
        if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
            __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
            sets.push_back(Isa::kAvx512);
        }
    }
#else
    sets.push_back(Isa::kNeon);
#endif
    return sets;
}

Isa isa_named(std::string_view name) {
    std::string choices;
    for (const Isa isa : supported_isas()) {
        if (isa_name(isa) == name) {
            return isa;
        }
        choices += choices.empty() ? "" : ", ";
        choices += isa_name(isa);
    }
    throw std::invalid_argument(
        fmt::format("SUNFLECK_ISA: this processor has no instruction set '{}'; choose one of {}",
                    name, choices));
}

Isa active_isa() {
    if (const int forced = forced_isa.load(std::memory_order_relaxed); forced != kNotForced) {
        return static_cast<Isa>(forced);
    }
    // Not a guarded static, whose lock a forked child could inherit.
    static std::atomic<int> chosen{kNotForced};
    if (chosen.load(std::memory_order_relaxed) == kNotForced) {
        chosen.store(static_cast<int>(default_isa()), std::memory_order_relaxed);
    }
    return static_cast<Isa>(chosen.load(std::memory_order_relaxed));
}

void force_isa(std::optional<Isa> isa) {
    forced_isa.store(isa ? static_cast<int>(*isa) : kNotForced);
}

}  // namespace sunfleck::math
