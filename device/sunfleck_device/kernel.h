// The root of every kernel header: decorations, and the way to the software card.
//
// The builder defines, before any source: COMPILE_FOR_BRISC, COMPILE_FOR_NCRISC or
// COMPILE_FOR_TRISC (with TRISC_UNPACK, TRISC_MATH or TRISC_PACK); NOC_INDEX; SUNFLECK_COLUMNS and
// SUNFLECK_ROWS; the lists SUNFLECK_COMPILE_ARGS, SUNFLECK_NAMED_ARGS and SUNFLECK_BUFFER_FORMATS;
// and SUNFLECK_FIDELITY (1 to 4), SUNFLECK_DST_32BIT, SUNFLECK_DST_FULL_SYNC and SUNFLECK_APPROX.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "sunfleck_device/host_calls.h"
#include "sunfleck_device/l1_map.h"

#define FORCE_INLINE inline __attribute__((always_inline))
#define ALWI inline __attribute__((always_inline))
#define tt_l1_ptr
#define tt_reg_ptr

// Kernels say std::uint32_t without including <cstdint>, which the vendor's headers do for them.
namespace std {
using ::int16_t, ::int32_t, ::int64_t, ::int8_t, ::size_t, ::uintptr_t;
using ::uint16_t, ::uint32_t, ::uint64_t, ::uint8_t;
}  // namespace std
using uint = unsigned int;

/// Stands for the host's function of that number. The builder defines it: see jit/gates.hpp.
template <int kNumber, class Result, class... Parameters>
__attribute__((visibility("hidden"))) Result sunfleck_gate(Parameters...);

extern "C" sunfleck::device::CpuView sunfleck_cpu __attribute__((visibility("hidden")));

namespace sunfleck::device {

template <int kNumber>
struct AnyGate {
    template <class Result, class... Parameters>
    using Function = Result (*)(Parameters...);
    template <class Result, class... Parameters>
    constexpr operator Function<Result, Parameters...>() const {
        return &sunfleck_gate<kNumber, Result, Parameters...>;
    }
};

template <int kLeft, int... kNumbers>
constexpr HostCalls gates_in_order() {
    if constexpr (kLeft == 0) {
        return {AnyGate<kNumbers>{}...};
    } else {
        return gates_in_order<kLeft - 1, kLeft - 1, kNumbers...>();
    }
}

/// A constant, so that each use becomes a direct call, which touches no memory.
static constexpr HostCalls kHostCalls = gates_in_order<sizeof(HostCalls) / sizeof(void (*)())>();

FORCE_INLINE const CommonCalls& common() { return kHostCalls.common; }
FORCE_INLINE const DataflowCalls& dataflow() { return kHostCalls.dataflow; }

FORCE_INLINE const RuntimeCalls& runtime() { return kHostCalls.runtime; }
FORCE_INLINE const CpuView& this_cpu() { return sunfleck_cpu; }

FORCE_INLINE uint32_t local_address(const volatile void* pointer) {
    return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(pointer));
}

[[noreturn]] FORCE_INLINE void fail(const char* rule, const WaitLabel& message) {
    common().fail(rule, message);
    __builtin_unreachable();
}

/// For the checks that a kernel makes of itself. Unless the settings lower one of their rules, the
/// compiler is told that a failure does not return. It may then rely on the condition, and that
/// shows in the card's time.
FORCE_INLINE void fail_check(const char* rule, const WaitLabel& message) {
#ifdef SUNFLECK_CHECKS_MAY_RETURN
    common().report(rule, message, "");
#else
    fail(rule, message);
#endif
}

}  // namespace sunfleck::device
