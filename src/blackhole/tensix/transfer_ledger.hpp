// One CPU's account of its transfers.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "blackhole/noc/transfer.hpp"

namespace sunfleck::blackhole {

/// What barriers wait for, on one NoC.
struct NocCounters {
    static constexpr unsigned kTags = 16;

    uint32_t reads = 0;
    /// Writes and additions that the network has not yet put a time to.
    uint32_t writes = 0;
    uint32_t additions = 0;
    uint8_t read_tag = 0;
    uint8_t write_tag = 0;
    /// How many more reads the kernel has counted than it has issued.
    int32_t miscounted_reads = 0;
    /// Reads do not always land in the order of their times: a core runs on past its round.
    Cycles reads_landed_at = 0;
    Cycles writes_left_at = 0;
    Cycles writes_acknowledged_at = 0;
    Cycles additions_acknowledged_at = 0;
    std::array<uint16_t, kTags> reads_by_tag{};

    /// A read or a write has been issued.
    void count(const Request& request) {
        if (request.kind == Request::Kind::kRead) {
            ++reads;
            ++reads_by_tag[request.tag];
        } else {
            ++writes;
        }
    }
    void note_landing(Cycles time) {
        --reads;
        reads_landed_at = std::max(reads_landed_at, time);
    }
    void note_departure(uint32_t flags, Cycles left_at, Cycles acknowledged_at) {
        --writes;
        writes_left_at = std::max(writes_left_at, left_at);
        note_acknowledgement(flags, acknowledged_at, writes_acknowledged_at);
    }
    void note_addition(uint32_t flags, Cycles acknowledged_at) {
        --additions;
        note_acknowledgement(flags, acknowledged_at, additions_acknowledged_at);
    }
    static void note_acknowledgement(uint32_t flags, Cycles time, Cycles& latest) {
        latest = (flags & device::kPosted) != 0 ? latest : std::max(latest, time);
    }
    void take_times_of(const NocCounters& other);
    bool is_quiet() const { return (reads | writes | additions) == 0; }

    /// Whether the network has finished with all that a barrier with these flags waits for.
    bool settled(uint32_t flags, uint32_t tag) const;
    /// When the last of it is over, once `settled`.
    Cycles over_at(uint32_t flags, uint32_t tag) const;
};

/// L1 that transfers use until a barrier covers them. It follows program order and not time, so a
/// missing barrier shows even when the transfer happened to be quick enough.
class UnfencedRanges {
public:
    struct Range {
        uint32_t first;
        uint32_t end;
        uintptr_t site;
        uint8_t noc;
        uint8_t tag;
        bool is_posted;
        /// A barrier since then that covered nothing, and so may have been meant for this.
        uint8_t missed_flags = 0;
        uintptr_t missed_by = 0;
    };

    void add(const Range& range) {
        if (!ranges_.empty()) {
            Range& last = ranges_.back();
            if (last.end == range.first && last.site == range.site && last.noc == range.noc &&
                last.tag == range.tag && last.is_posted == range.is_posted) {
                last.end = range.end;
                return;
            }
            if (ranges_.size() == kRemembered) {
                ranges_.erase(ranges_.begin(), ranges_.begin() + kRemembered / 2);
            }
        }
        ranges_.push_back(range);
    }

    /// Returns how many ranges were covered.
    template <class Covered>
    size_t fence(Covered covered) {
        return std::erase_if(ranges_, covered);
    }

    void note_idle_barrier(uintptr_t site, uint32_t flags) {
        for (Range& range : ranges_) {
            range.missed_by = site;
            range.missed_flags = flags;
        }
    }

    const Range* overlap(uint32_t first, uint32_t end) const {
        for (const Range& range : ranges_) {
            if (range.first < end && first < range.end) {
                return &range;
            }
        }
        return nullptr;
    }

    const Range* any() const { return ranges_.empty() ? nullptr : &ranges_.back(); }

private:
    static constexpr size_t kRemembered = 256;

    std::vector<Range> ranges_;
};

/// The flags of the barriers that wait for a write to leave. Posted and plain writes are counted
/// apart, but those of one id together.
constexpr uint32_t flushes_of(bool is_posted, uint32_t tag) {
    using namespace device;
    return !is_posted         ? kWritesLeft | kWritesAcknowledged
           : tag == kEveryTag ? kPostedWritesLeft
                              : kWritesLeft;
}

/// What to do about a transfer that no barrier has covered.
const char* fix_for_unfenced(const UnfencedRanges::Range& transfer, bool reads);

struct TransferLedger {
    UnfencedRanges read_targets;
    UnfencedRanges write_sources;
    std::array<NocCounters, 2> nocs;
    /// Requests so far.
    uint32_t issued = 0;
    uint32_t issued_at_barrier = 0;
    /// False if every rule that needs the ranges, or the NocInterface's counts, is off.
    bool is_kept = true;
};

}  // namespace sunfleck::blackhole
