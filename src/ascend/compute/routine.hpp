// The vector calls in which an element does not come from the same lane of the sources alone.
//
// Each is a plain function that moves Cells out of UB and back. RoutineMemory checks the addresses,
// carries the origins of meaningless data, and notes which bytes were touched, so that a routine
// needs no code for any of that.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "ascend/chip/findings.hpp"
#include "ascend/chip/instruction.hpp"
#include "ascend/compute/local_memory.hpp"
#include "ascend/compute/moves.hpp"

namespace sunfleck::ascend {

/// One repeat's worth of bytes, each with its origin.
struct Cells {
    alignas(64) std::byte values[kRepeatBytes] = {};
    Origin origins[kRepeatBytes] = {};

    template <class T>
    T get(int64_t index) const {
        return ascend::get<T>(values, index);
    }
    /// Good only if all those bytes are.
    Origin origin(int64_t at, int64_t bytes) const {
        return *std::max_element(origins + at, origins + at + bytes);
    }
    /// Much faster than `origin`.
    bool is_good(int64_t at = 0, int64_t bytes = kRepeatBytes) const {
        static constexpr Origin kAllGood[kRepeatBytes] = {};
        return std::memcmp(origins + at, kAllGood, bytes) == 0;
    }
    /// From the low end of `bits`.
    void set(int64_t at, int64_t bytes, uint64_t bits, Origin origin) {
        std::memcpy(values + at, &bits, bytes);
        std::memset(origins + at, origin, bytes);
    }
    void copy(int64_t at, const Cells& from, int64_t from_at, int64_t bytes) {
        std::memcpy(values + at, from.values + from_at, bytes);
        std::memcpy(origins + at, from.origins + from_at, bytes);
    }
};

/// What the vector unit keeps between instructions, other than its mask.
struct VectorRegisters {
    static constexpr int64_t kCompareBytes = kMaskBits / 8;

    Cells compared;              ///< its first kCompareBytes
    uint64_t sum = 0;            ///< the bits of a number
    uint64_t extreme = 0;        ///< likewise, with its index in the high half
    uint64_t kept_count = 0;     ///< by GatherMask
    uint64_t merged_counts = 0;  ///< by MrgSort, in 16 bits for each list
};

class RoutineMemory {
public:
    /// What was touched, as pairs of a start and an end. It is kept to save allocations.
    struct Scratch {
        std::array<std::vector<std::pair<int32_t, int32_t>>, 2> by_writing;
        std::vector<Routine::Part> parts;
    };

    /// `fresh` gives the origin for unwritten bytes that this instruction picks up.
    RoutineMemory(LocalMemory& ub, VectorRegisters& registers, Scratch& scratch, const Label& label,
                  Findings& findings, std::function<Origin()> fresh);

    /// `watcher` hears of each read before it is made.
    using Watcher = std::function<void(const Strides& operand, const check::Footprint& at)>;
    void watch_reads(Watcher watcher) { watcher_ = std::move(watcher); }

    /// The address should lie in the tensor of `operand`. An absent operand allows any.
    void read(const Strides& operand, Cells& to, int64_t at, int64_t address, int64_t bytes);
    void write(const Strides& operand, int64_t address, const Cells& from, int64_t at,
               int64_t bytes);
    /// Lane i is element i of the cells. The others are 0, and are not touched.
    Cells read(const Strides& operand, int64_t repeat, LaneMask lanes);
    void write(const Strides& operand, int64_t repeat, LaneMask lanes, const Cells& from);

    /// For an address that came from the data.
    void expect_aligned(int64_t address, int64_t alignment) const;
    VectorRegisters& registers() { return registers_; }
    /// Reports an operand that left its tensor. Returns all that was touched, reads first.
    std::span<const Routine::Part> finish();

private:
    void touch(const Strides& operand, int64_t address, int64_t bytes, bool writes);

    LocalMemory& ub_;
    VectorRegisters& registers_;
    Scratch& scratch_;
    const Label& label_;
    Findings& findings_;
    std::function<Origin()> fresh_;
    Watcher watcher_;
    std::optional<Overrun> overrun_;
};

/// The first `count` elements of half or float.
void widen(float* to, const Cells& from, Type type, int64_t count);

/// Each is the Routine::Function of the VectorOp of its name.
namespace routines {

// routines_select.cpp
void compare(const Routine& call, RoutineMemory& memory);
void get_compare_mask(const Routine& call, RoutineMemory& memory);
void set_compare_mask(const Routine& call, RoutineMemory& memory);
void select(const Routine& call, RoutineMemory& memory);
void gather_mask(const Routine& call, RoutineMemory& memory);

// routines_reduce.cpp
void reduce_pairs(const Routine& call, RoutineMemory& memory);
void reduce_blocks(const Routine& call, RoutineMemory& memory);
void reduce_repeats(const Routine& call, RoutineMemory& memory);
void reduce_all(const Routine& call, RoutineMemory& memory);

// routines_move.cpp
void create_indices(const Routine& call, RoutineMemory& memory);
void broadcast_blocks(const Routine& call, RoutineMemory& memory);
void gather(const Routine& call, RoutineMemory& memory);
void gather_blocks(const Routine& call, RoutineMemory& memory);
void transpose(const Routine& call, RoutineMemory& memory);
void transpose_blocks(const Routine& call, RoutineMemory& memory);
void sort_32(const Routine& call, RoutineMemory& memory);
void merge(const Routine& call, RoutineMemory& memory);

}  // namespace routines
}  // namespace sunfleck::ascend
