// An X280 cluster's write-back cache: direct-mapped, and bypassed by the NoC and the host.
//
// A program does not address DRAM itself. It has a view of each region in its window, in which only
// the lines that the cache holds mean anything: a line is copied from DRAM into the view when it is
// filled, and back when it is dirty and leaves. So a stale line really is stale.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sunfleck::blackhole {

class Cache {
public:
    static constexpr uint32_t kLineBytes = 64;
    static constexpr uint32_t kLines = (128 << 10) / kLineBytes;

    /// `passes` is the table of jit::kPassAddress, or null if every access has to be probed.
    Cache(std::byte* window, std::byte* bank, uint8_t* passes)
        : window_(window), bank_(bank), passes_(passes) {}

    /// Makes the line at `view` stand for that at `address` of the bank. Both are aligned. True if
    /// `core` has to wait for DRAM. Without `may_pass`, later accesses are probed all the same.
    bool use(unsigned core, uint32_t view, uint32_t address, bool stores, bool may_pass);
    /// Writes the line at `address` back if it is dirty, and drops it.
    void flush(uint32_t address);
    void flush_all();

private:
    struct Line {
        uint32_t view = 0;  ///< 0 while it is empty.
        uint32_t address = 0;
        bool is_dirty = false;
    };

    Line& line_for(uint32_t address) { return lines_[address / kLineBytes % kLines]; }
    void drop(Line& line);

    std::byte* const window_;
    std::byte* const bank_;
    uint8_t* const passes_;
    std::array<Line, kLines> lines_{};
    /// By line and core: the address that it last waited for. A core does not wait for that again
    /// because another has evicted it, or the time would depend on how finely the cores take turns.
    std::array<std::array<uint32_t, 4>, kLines> fetched_{};
};

}  // namespace sunfleck::blackhole
