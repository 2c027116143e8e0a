// Tells a loop that only waits for memory to change from one that works, whatever its shape.
//
// Metering marks the blocks that change nothing but registers and the stack. If a CPU runs such
// blocks alone, with nobody else running, and comes back to the same place with the same registers
// and stack, then it will go round for ever, unless someone else changes memory. So it can be
// parked.
//
// Watching means a call for each block. It begins only after the CPU has used up several of its
// windows in such blocks, and more seldom each time that it was in vain.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace sunfleck::blackhole {

class PollWatch {
public:
    enum class Verdict { kUnknown, kPolls, kWorks };

    bool is_watching() const { return blocks_left_ != 0; }

    /// The CPU has reached the end of a window in a marked block. True if it is time to watch.
    bool is_due() { return ++windows_ >= patience_; }

    void begin() {
        blocks_left_ = kLongestLoop;
        state_.clear();
    }

    /// At the head of each marked block, while it watches.
    Verdict see(std::span<const std::byte> state) {
        if (state_.empty() && state.size() <= kDeepestStack) {
            state_.assign(state.begin(), state.end());
            return Verdict::kUnknown;
        }
        if (std::ranges::equal(state, state_)) {
            patience_ = kLeastPatience;
            return Verdict::kPolls;
        }
        return blocks_left_ > 1 ? (--blocks_left_, Verdict::kUnknown) : Verdict::kWorks;
    }

    /// The CPU does more than poll.
    void end() {
        patience_ = is_watching() ? std::min(2 * patience_, kMostPatience) : patience_;
        windows_ = blocks_left_ = 0;
    }

private:
    static constexpr unsigned kLeastPatience = 4;
    static constexpr unsigned kMostPatience = 1024;
    /// In blocks. A loop over a flag for each core fits.
    static constexpr unsigned kLongestLoop = 1024;
    static constexpr size_t kDeepestStack = 16 << 10;

    unsigned patience_ = kLeastPatience;
    unsigned windows_ = 0;
    unsigned blocks_left_ = 0;
    std::vector<std::byte> state_;
};

}  // namespace sunfleck::blackhole
