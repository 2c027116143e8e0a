// Lets a checker see a kernel's loads and stores.
//
// The metering pass puts a call before each instruction that may touch shared memory. The call
// keeps every register and flag, so the code around it is the code of a plain build, and costs
// exactly the same modelled time. A compiler's sanitizer would change both.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "jit/assembly.hpp"

namespace sunfleck::jit {

enum class Probed : uint32_t {
    kLoad,
    kTest,  ///< A load of at most a word, whose value decides the next branch: it may be a poll.
    kStore,
    kAtomic,
    /// Beside one of those, for a cached CPU: it is a piece of a copy, whose width says nothing of
    /// the type.
    kOfACopy = 4,
    // These two are no accesses, and only Probing::kChecked has them.
    kInvalidation = 8,  ///< The mark that `invalidate_l1_cache()` leaves.
    kNewFrame,          ///< The stack has just grown.
};

enum class Probing : uint8_t {
    kNone,
    kChecked,  ///< All but the stack and the globals, in a window's first 16 MiB.
    /// For a CPU with a cache: all but the stack and the globals, unless kPassAddress lets it pass.
    kCached,
    kCachedAndChecked,  ///< The globals too, by their addresses in the library.
};

/// In a cached CPU's window: a byte for each line of 64 bytes. An aligned load needs no probe if
/// that is at least 1, and a store if it is 2.
inline constexpr uint32_t kPassAddress = 0x7400'0000;
inline constexpr uint32_t kPassBytes = 1 << 26;

/// Probed code finds this at the exported symbol `sunfleck_probe`, which the loader fills in. It is
/// called before the access. `site` is the return address.
using ProbeHook = void (*)(uintptr_t address, uint64_t bytes, Probed kind, uintptr_t site);

/// For x86-64.
class Probes {
public:
    explicit Probes(Probing probing = Probing::kChecked) : probing_(probing) {}

    /// A file's number and a line, as a `.loc` gives them.
    using SourceLine = std::pair<std::string_view, std::string_view>;

    /// The code to put before the instruction `lines[0]`; the lines after it follow.
    std::string before(std::span<const Line> lines);
    /// What those calls lead to. It goes once at the end of the file.
    std::string trailer() const;

private:
    /// For what fills `bytes` at %rdi, perhaps with a copy of those at %rsi.
    std::string before_fill(bool copies, const std::string& bytes);
    std::string before_cached(std::span<const Line> lines);
    std::string before_checked(std::span<const Line> lines);
    /// `shortcut` comes first in its thunk.
    std::string call(std::string_view address, const std::string& bytes, Probed kind,
                     const std::string& shortcut = "");
    /// Lets the probe of `lines[0]` stand for the moves after it that go on where it ends, as those
    /// of a copy do. Returns how many bytes they all cover.
    unsigned absorb_moves(std::span<const Line> lines);

    /// The lines that an earlier probe stands for.
    std::set<const Line*> absorbed_;
    /// The stores of words that were loaded only to be stored.
    std::set<const Line*> copies_;
    Probing probing_;
    SourceLine source_line_;
    std::string thunks_;
    bool has_new_frame_ = false;
    unsigned count_ = 0;
    unsigned vector_registers_ = 0;
};

}  // namespace sunfleck::jit
