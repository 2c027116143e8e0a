// Which call filled each 32-byte unit of an on-chip memory, to tell when data has gone stale.
//
// A buffer keeps its bytes from tile to tile, so a tile that is too short leaves the tail of the
// one before, which looks like any other data. Data that has been used is taken to be stale if:
//
// - The call that put it there is repeated at the same address, and now leaves it out.
// - Any shorter load replaces the start of its own load, and the two are read in one operand.
// - It is read in one operand with a newer load that begins that operand. That holds only in L0A
//   and L0B, and in a queue's buffer that was freed in between: elsewhere it may be a sliding
//   window.
//
// Constants never go stale, since kernels clear their padding once. Work in place fills nothing.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "ascend/chip/arena.hpp"
#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

class Fillings {
public:
    struct Stale {
        int64_t begin;
        int64_t end;
        Label filled_by;
    };

    Fillings() = default;
    Fillings(int64_t bytes, Arena& arena);
    explicit operator bool() const { return fillers_ != nullptr; }

    /// Whether `find_rest` could find any.
    bool has_rests() const { return has_rests_; }

    // These three append to `stale`.
    /// `at` is a part of `access`.
    void note_read(const Access& access, const check::Footprint& at, std::vector<Stale>& stale);
    /// For a part of an operand that begins at `head`. `note_read` does this too.
    void find_rest(int64_t head, const check::Footprint& at, std::vector<Stale>& stale);
    /// The instruction has filled its target from elsewhere.
    void note_filling(const Instruction& instruction, std::vector<Stale>& stale);

    /// For a read in which nothing is to be found.
    void note_use(const check::Footprint& at);
    /// For a write of what may be meant to last.
    void note_lasting(const check::Footprint& at);

private:
    /// The latest one that began at some unit.
    struct Filling {
        check::Footprint at;
        Label label;
        Space source;
        const Allocation* allocation;  ///< of the source
        uint16_t lease;
        /// Those with no read of this memory between them belong to one tile.
        uint64_t reads_before;
        /// A longer load that began here, if its rest may still lie behind this one.
        std::optional<Label> longer_load{};
    };
    /// One more than an index into `fillings_`, or 0 for data that cannot go stale.
    using Filler = uint16_t;

    /// Whole units that one filling still holds. Most buffers in UB are filled and read whole,
    /// again and again, and then only this changes: `is_used_` is out of date there until it is
    /// dropped.
    struct Whole {
        int32_t begin = 0;
        int32_t end = 0;
        Filler filler = 0;
        bool is_used = false;
    };

    std::span<Whole> wholes() { return {wholes_.data(), std::min(wholes_made_, wholes_.size())}; }
    Whole* whole_at(const check::Footprint& at);
    void drop(Whole& whole);
    void drop_wholes_in(const check::Footprint& at);
    void refill(const Instruction& instruction, Filling next, std::vector<Stale>& stale);
    static bool repeats(const Filling& next, const Filling& last, Space target);
    void find_skipped(const Access& access, const check::Footprint& at, std::vector<Stale>& stale);

    // By unit.
    Filler* fillers_ = nullptr;
    Filler* beginning_at_ = nullptr;
    uint8_t* is_used_ = nullptr;

    std::vector<Filling> fillings_;
    std::array<Whole, 8> wholes_{};
    size_t wholes_made_ = 0;
    uint64_t reads_ = 0;
    bool has_rests_ = false;
};

}  // namespace sunfleck::ascend
