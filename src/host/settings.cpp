#include "host/settings.hpp"

#include <stdexcept>

#include "jit/assembly.hpp"
#include "math/isa.hpp"
#include "report/rules.hpp"

namespace sunfleck::detail {

ResolvedSettings::ResolvedSettings(const Settings& given)
    : values(given, settings::kBlackhole),
      threads(values.get<"threads">()),
      fast_numerics(values.get<"numerics">() == "fast"),
      wall_limit(values.get<"wall_limit">()),
      schedule(values.get<"schedule">()),
      check(schedule != 0 || values.get<"check">()),
      poison(values.get<"check_poison">()),
      builder(builder_options(values)),
      severities(report::Machine::kBlackhole, values.get<"rules">()) {
    if (check && jit::kHostIsa != jit::HostIsa::kX86) {
        throw std::invalid_argument(
            "the setting check must be 0 on this host: kernels are probed on x86-64 only");
    }
    choose_isa(values);
}

jit::BuilderOptions builder_options(const settings::Values& values) {
    return {values.spelling<"cxx">() == "cxx" ? values.get<"cxx">() : "", values.get<"cache">(),
            static_cast<uint64_t>(values.get<"cache_mb">() * (1 << 20))};
}

void choose_isa(const settings::Values& values) {
    if (values.spelling<"isa">() == "isa") {
        math::force_isa(math::isa_named(values.get<"isa">()));
    }
    math::active_isa();  // Refuses a set that this processor lacks here, and not inside a kernel.
}

void check_setting(std::string_view name, std::string_view text, std::string_view spelling) {
    settings::check(name, text, spelling);
    if (name == "rules") {
        report::Severities::for_any_machine(text);
    } else if (name == "isa") {
        math::isa_named(text);
    }
}

}  // namespace sunfleck::detail

bool sunfleck::follows_later_release() { return settings::Values().get<"komorebi">() == "0.6"; }
