#include "ascend/decode/ub_banks.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "ascend/chip/costs.hpp"

namespace sunfleck::ascend {
namespace {

constexpr uint32_t kGroups = cost::kUbBankGroups;
constexpr uint32_t kSpanBlocks = cost::kUbBankSpanBytes / kUnitBytes;

/// The blocks that one repeat reads, or writes.
class Visit {
public:
    /// A block that was just added is not fetched twice.
    void add(const Strides& operand, int64_t repeat, int64_t first_lane, int64_t last_lane) {
        const auto start = static_cast<uint32_t>(operand.offset + repeat * operand.repeat_pitch) /
                           uint32_t{kUnitBytes};
        const auto step = static_cast<uint32_t>(operand.block_pitch / kUnitBytes);
        const auto block_of = [&](int64_t lane) {
            return static_cast<uint32_t>(lane * operand.element_bytes) / uint32_t{kUnitBytes};
        };
        for (uint32_t index = block_of(first_lane), last = block_of(last_lane); index <= last;
             ++index) {
            const uint32_t block = start + index * step;
            const uint32_t group = block % kGroups;
            if (loads_[group] == 0 || latest_[group] != block) {
                latest_[group] = block;
                cycles_ = std::max<uint32_t>(cycles_, ++loads_[group]);
                banks_ |= uint64_t{1} << (block / kSpanBlocks * kGroups + group) % 64;
            }
        }
    }

    uint32_t cycles() const { return cycles_; }
    bool shares_a_bank_with(const Visit& other) const { return (banks_ & other.banks_) != 0; }

private:
    std::array<uint8_t, kGroups> loads_{};
    std::array<uint16_t, kGroups> latest_{};
    uint32_t cycles_ = 0;
    uint64_t banks_ = 0;
};

/// After so many repeats, operands with these pitches lie in the groups as they did to each other.
int64_t period_of(int32_t pitch, int32_t other_pitch) {
    const auto blocks = static_cast<uint32_t>((pitch - other_pitch) / kUnitBytes);
    return kGroups >> std::countr_zero(blocks | kGroups);
}

}  // namespace

// One period from the middle stands for the whole instruction.
int64_t cycles_with_banks(const Lanes& lanes, const Strides& to, std::span<const Strides> from,
                          uint32_t unit_cycles) {
    if (lanes.repeats == 0) {
        return 0;
    }
    const int64_t first_lane = lowest_lane(lanes.mask);
    const int64_t last_lane = highest_lane(lanes.mask);
    const int32_t pitch = (to ? to : from.front()).repeat_pitch;
    int64_t period = 1;
    for (const Strides& source : from) {
        if (source && source.repeat_pitch != 0) {
            period = std::max(period, period_of(source.repeat_pitch, pitch));
        }
    }
    period = std::min(period, lanes.repeats);
    const auto reads_of = [&](int64_t repeat) {
        Visit reads;
        for (const Strides& source : from) {
            // A source that does not move is read once, and kept.
            if (source && (source.repeat_pitch != 0 || lanes.repeats == 1)) {
                reads.add(source, repeat, first_lane, last_lane);
            }
        }
        return reads;
    };
    int64_t cycles = 0;
    const int64_t first = (lanes.repeats - period) / 2;
    for (int64_t repeat = first; repeat < first + period; ++repeat) {
        const Visit reads = reads_of(repeat);
        Visit writes;
        if (to) {
            writes.add(to, repeat, first_lane, last_lane);
        }
        // The unit puts a write off by one repeat if that avoids a conflict.
        const bool take_turns = writes.shares_a_bank_with(reads) && lanes.repeats > 1 &&
                                writes.shares_a_bank_with(reads_of(repeat + 1));
        cycles += std::max(unit_cycles, take_turns ? reads.cycles() + writes.cycles()
                                                   : std::max(reads.cycles(), writes.cycles()));
    }
    return divide_up(cycles * lanes.repeats, period);
}

}  // namespace sunfleck::ascend
