// Which SIMD instruction set the arithmetic runs on.
//
// A file named *.simd.cpp is compiled once for each set, with SUNFLECK_ISA defined as its name
// (baseline, avx2, avx512, neon) and SUNFLECK_ISA_<NAME> defined. It must keep everything inside
// `namespace SUNFLECK_ISA`: a template shared between two sets is an illegal instruction waiting
// for the linker to pick the wrong copy.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace sunfleck::math {

enum class Isa { kBaseline, kAvx2, kAvx512, kNeon };

std::string_view isa_name(Isa isa);

/// The sets that this processor can run, slowest first. Never empty.
std::vector<Isa> supported_isas();

/// The supported set of that name. Throws std::invalid_argument, listing them, for any other.
Isa isa_named(std::string_view name);

/// The set to use: the forced one, else the one that SUNFLECK_ISA names, else the fastest.
Isa active_isa();

/// Overrides the choice for the whole process; `std::nullopt` ends the override.
void force_isa(std::optional<Isa> isa);

}  // namespace sunfleck::math

// SUNFLECK_FOR_EACH_ISA(declaration) declares something in each set's namespace, and
// SUNFLECK_FOR_ISA(isa, name) is that name in the namespace of `isa`.
#define SUNFLECK_IN_NAMESPACE(name, ...) \
    namespace name {                     \
    __VA_ARGS__;                         \
    }
#if defined(__x86_64__)
#define SUNFLECK_FOR_EACH_ISA(...)               \
    SUNFLECK_IN_NAMESPACE(baseline, __VA_ARGS__) \
    SUNFLECK_IN_NAMESPACE(avx2, __VA_ARGS__) SUNFLECK_IN_NAMESPACE(avx512, __VA_ARGS__)
#define SUNFLECK_FOR_ISA(isa, name)                         \
    ((isa) == ::sunfleck::math::Isa::kAvx512 ? avx512::name \
     : (isa) == ::sunfleck::math::Isa::kAvx2 ? avx2::name   \
                                             : baseline::name)
#else
#define SUNFLECK_FOR_EACH_ISA(...) \
    SUNFLECK_IN_NAMESPACE(baseline, __VA_ARGS__) SUNFLECK_IN_NAMESPACE(neon, __VA_ARGS__)
#define SUNFLECK_FOR_ISA(isa, name) \
    ((isa) == ::sunfleck::math::Isa::kNeon ? neon::name : baseline::name)
#endif
