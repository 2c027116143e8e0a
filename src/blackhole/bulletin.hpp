// Puts what kernels say in an order that depends on card time alone.
//
// Cores run a little ahead of each other, so a line is held until no core can print an earlier one.
// Warnings are held for longer, and go out in batches in which like ones of many cores are joined.
// Neither depends on when the host happens to ask.
#pragma once

#include <map>
#include <vector>

#include "blackhole/chip/kernel_output.hpp"

namespace sunfleck::blackhole {

class Bulletin {
public:
    /// For how long a warning is held.
    static constexpr Cycles kBatchCycles = 1 << 20;

    /// Empties `output`.
    void collect(KernelOutput& output);
    bool holds_any() const { return !held_lines_.empty() || !held_findings_.empty(); }
    /// No kernel will say anything before `time`. kNever lets go of everything.
    void release_before(Cycles time);
    void release_findings();

    bool has_news() const { return !lines_.empty() || !batches_.empty(); }
    std::vector<PrintedLine> take_lines() { return std::exchange(lines_, {}); }
    /// With their source lines, so their kernels must still be loaded.
    std::vector<report::Finding> take_findings();

private:
    /// Of two with one key, the earlier to be collected stays first.
    template <class Item>
    using Held = std::multimap<std::pair<Cycles, TileId>, Item>;

    Held<PrintedLine> held_lines_;
    Held<UnlocatedFinding> held_findings_;
    std::vector<PrintedLine> lines_;
    std::vector<std::vector<UnlocatedFinding>> batches_;
};

}  // namespace sunfleck::blackhole
