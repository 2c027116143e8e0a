// The only ways between a metered kernel and the host. The kernel is linked with no library of the
// host's. It gets small pieces of code that jump through tables, which the loader fills in and the
// kernel's own loads and stores cannot reach.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "jit/assembly.hpp"

namespace sunfleck::jit {

/// At the exported symbol `sunfleck_meter`.
struct MeterHooks {
    ptrdiff_t clock_offset;  ///< sim::running_clock_offset()
    void (*yield)();
    void (*yield_from_private_code)();
    /// In place of either, from a block that changes nothing but registers and the stack. From
    /// `state` up, the stack holds all of those.
    void (*yield_from_looking)(const std::byte* state, bool is_private);
    void (*spin)(unsigned cycles);  ///< At the head of each turn of a load-and-compare loop.
    /// After a call that has left the clock's `limit` at 0, and before a load or store that follows
    /// it in the same block.
    void (*return_to_shared_code)();
    void (*loop_forever)();
    void (*spoilt_return)();  ///< A function's return address has been overwritten.
    /// The kernel's code: where it truly is, its size, and its address in a window.
    uintptr_t code_start;
    uintptr_t code_bytes;
    uintptr_t code_address;
};

/// For all code that the passes add. In `.text` it would be taken for the kernel's last line.
inline constexpr std::string_view kAddedCode = "\t.section sunfleck_gates,\"ax\"\n\t.p2align 2\n";

/// The assembler's name for a member of the hooks.
std::string hook_at(size_t offset);

/// A kernel calls its machine through the undefined `sunfleck_gate<number, ...>`. For such a
/// symbol, this is the assembler's name of that word of the exported table `sunfleck_host`.
std::optional<std::string> host_call_of(std::string_view symbol);
inline constexpr size_t kMostHostCalls = 112;

/// A function of the C library that kernels may call.
struct Import {
    std::string_view name;
    /// Null for a variable, such as `stdout`, whose value nobody looks at.
    void (*function)() = nullptr;
    /// Charged for each call.
    unsigned cycles = 0;
};

/// The assembly of all gates. It has one for each import whose name is in `mentioned`, and the
/// exported `sunfleck_imports` has a word for each of those, which holds its index until the load.
/// The exported `sunfleck_enter` calls the kernel's `sunfleck_main`.
std::string gates(HostIsa isa, std::span<const Import> imports,
                  const std::set<std::string_view>& mentioned);

}  // namespace sunfleck::jit
