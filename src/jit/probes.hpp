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
};

/// Probed code finds this at the exported symbol `sunfleck_probe`, which the loader fills in. It is
/// called before the access, and only for a window's first 16 MiB. `site` is the return address.
using ProbeHook = void (*)(uintptr_t address, uint64_t bytes, Probed kind, uintptr_t site);

/// For x86-64.
class Probes {
public:
    /// A file's number and a line, as a `.loc` gives them.
    using SourceLine = std::pair<std::string_view, std::string_view>;

    /// The code to put before the instruction `lines[0]`; the lines after it follow.
    std::string before(std::span<const Line> lines);
    /// What those calls lead to. It goes once at the end of the file.
    std::string trailer() const;

private:
    /// For what fills `bytes` at %rdi, perhaps with a copy of those at %rsi.
    std::string before_fill(bool copies, const std::string& bytes);
    std::string call(std::string_view address, const std::string& bytes, Probed kind);
    /// Lets the probe of `lines[0]` stand for the moves after it that go on where it ends, as those
    /// of a copy do. Returns how many bytes they all cover.
    unsigned absorb_moves(std::span<const Line> lines);

    /// The lines that an earlier probe stands for.
    std::set<const Line*> absorbed_;
    SourceLine source_line_;
    std::string thunks_;
    unsigned count_ = 0;
    unsigned vector_registers_ = 0;
};

}  // namespace sunfleck::jit
