// An instruction once its parameters have been checked: what it touches, costs and does. All
// addresses are byte offsets into a memory, or into an allocation of GM.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <variant>

#include "ascend/chip/costs.hpp"
#include "ascend/chip/global_memory.hpp"
#include "ascend/chip/lanes.hpp"

namespace sunfleck::ascend {

struct Access {
    Space space = Space::kNone;
    bool cached = true;
    uint16_t lease = 0;  ///< see TBuffAddr
    /// Where its tensor ends, if it is a read that goes a little further to fill its last fractal.
    int32_t overhang_from = 0;
    const Allocation* allocation = nullptr;  ///< in GM
    /// Exact, except that under a Strided effect it runs from the first byte to the last.
    check::Footprint at;

    explicit operator bool() const { return space != Space::kNone; }
    /// In GM.
    uintptr_t host_address() const {
        return reinterpret_cast<uintptr_t>(allocation->data) + at.offset;
    }
    [[gnu::cold, gnu::noinline]] std::string describe() const {
        return allocation != nullptr ? allocation->describe(at) : ascend::describe(space, at);
    }
};

/// Copies `rows` runs of `bytes`. In the target a run is cut into 32-byte units, `unit_pitch`
/// apart.
struct CopyRows {
    /// What becomes of the rest of a run's last unit.
    enum class Tail : uint8_t { kKept, kFilled };

    int64_t to = 0;
    int64_t from = 0;
    int64_t bytes = 0;
    int64_t rows = 1;
    int64_t to_pitch = 0;
    int64_t from_pitch = 0;
    int64_t unit_pitch = kUnitBytes;
    Tail tail = Tail::kKept;
    uint64_t pattern = 0;
};

/// Copies rows from GM into `width` bytes each, `lead` bytes in. The rest is padding.
struct PadRows {
    enum class Padding : uint8_t { kPattern, kMeaningless, kFirstElement };

    CopyRows rows;
    int32_t lead;
    int32_t width;
    int32_t element_bytes;
    Padding padding;
};

/// Repeats a pattern over the whole of what is written.
struct Fill {
    uint64_t pattern;
};

/// Transposes squares of one, two or four fractals.
struct TransposeSquares {
    Type type;
    int64_t to;
    int64_t from;
    int64_t repeats;
    int64_t to_pitch;
    int64_t from_pitch;
    int64_t fractal_pitch;  ///< in the target, between the fractals of a square
};

/// Takes `rows` x `columns` of a matrix whose strips of C0 columns are `strip_pitch` apart.
struct LoadWindow {
    enum class Form : uint8_t { kZz, kTransposedZz, kNz };

    Type type;
    Form form;
    int64_t to;
    int64_t from;
    int64_t rows;
    int64_t columns;
    int64_t strip_pitch;
};

/// The same from the matrix that has a row for each place of a filter on an image, and in it the
/// pixels under the filter. `window.from` is the image, in planes of C0 channels, and
/// `window.strip_pitch` is the size of a plane.
struct ImageToColumns {
    struct Axis {
        int32_t size;
        int32_t pad_before;
        int32_t filter;
        int32_t stride;
        int32_t dilation;
    };

    LoadWindow window;
    Axis across;
    Axis down;
    int32_t places_across;
    int32_t pixel_bytes;  ///< of all channels
    int32_t first_row;
    int32_t first_strip;
    uint64_t pattern;  ///< for the padding
};

/// The operands are the instruction's reads, in the order of these indices, and its write.
struct Multiply {
    enum Read : size_t { kA, kB, kBias, kIndex };
    enum class Start : uint8_t { kZero, kBias, kOld };

    Type type;
    Start start;
    bool sparse;
    int64_t m;
    int64_t n;
    int64_t k;
    int64_t a_fractals_per_row;
};

/// Converts sums from L0C and stores them, `group` columns at a time.
struct StoreSums {
    Type from_type;
    Type to_type;
    QuantMode_t mode;
    bool relu;
    uint64_t scale;  ///< unless the second read holds one for each column
    int64_t rows;
    int64_t columns;
    int64_t from_strip_pitch;
    int64_t row_pitch;
    int64_t group;
    int64_t group_pitch;
};

/// Adjacent elements. A source that the operation lacks is null.
struct Elements {
    std::byte* to;
    const std::byte* first;
    const std::byte* second;
    uint64_t scalar;
    int64_t count;
    const std::byte* old = nullptr;  ///< the target's, for an operation that reads it
    uint8_t mode = 0;                ///< see op::Vector
};
using Arithmetic = void (*)(const Elements&);

/// Computes `count` adjacent lanes from the reads that are there. The third read is the target.
struct Elementwise {
    static constexpr size_t kOld = 2;

    Arithmetic compute;
    // Of a lane, which holds two elements where one of the types is int4.
    int32_t to_bytes;
    int32_t from_bytes;
    int64_t count;
    uint64_t scalar = 0;
    uint8_t mode = 0;
};

/// The same for the lanes of a mask, one repeat after the other. `operation.count` is unused.
struct Strided {
    Lanes lanes;
    Elementwise operation;
    Strides to;
    std::array<Strides, 3> from;
};

class RoutineMemory;

/// Any other work of the vector unit. What it touches may depend on the data, so that is noted as
/// it runs. Until then the instruction's write stands for all of UB.
struct Routine {
    struct Part {
        check::Footprint at;
        bool writes;
    };
    using Function = void (*)(const Routine&, RoutineMemory&);

    Lanes lanes;
    Function run;
    Strides to;
    std::array<Strides, 3> from;  ///< An absent one has elements of 0 bytes.
    uint64_t scalar;
    Type type;  ///< of the first source, or else of the target
    uint8_t mode;
    bool saturates = false;  ///< as an Instruction does, but at each step of a sum
    /// The descriptor's list. Addresses in it count blocks.
    std::array<uint16_t, 32> list{};
    std::span<const Part> parts{};
};

using Effect = std::variant<Fill, CopyRows, PadRows, TransposeSquares, LoadWindow, ImageToColumns,
                            Multiply, StoreSums, Elementwise, Strided, Routine>;

/// How an instruction of the scalar unit goes through its data cache, if it reaches GM.
enum class CacheUse : uint8_t {
    kCached,
    kDirect,  ///< past the cache
    kRefill,  ///< a read that misses in a cache that was cleaned, and so may be a poll
    kClean,   ///< It only writes back and drops the line that it reads.
    kCleanAll,
};

struct Instruction {
    Label label;
    pipe_t pipe = PIPE_S;
    Cost cost;
    Access write;
    std::array<Access, 4> reads;  ///< Absent ones may lie anywhere.
    Effect effect;
    /// 2 or 3: Mmad waits for the unit flags of its target to be down, Fixpipe for those of its
    /// source to be up. 3 then flips them.
    uint8_t unit_flag = 0;
    CacheUse cache_use = CacheUse::kCached;
    bool converts_to_nz = false;  ///< It is a copy from rows in GM.
    /// Infinite results, which are of `result_type`, become finite, and NaN becomes 0.
    bool saturates = false;
    Type result_type = Type::kF32;
    /// If set, a store to GM combines its elements, as `result_type`, with what is there.
    Arithmetic atomic = nullptr;

    bool only_cleans() const { return is_any(cache_use, CacheUse::kClean, CacheUse::kCleanAll); }

    /// The part of L0C whose unit flags it uses.
    const Access& sums() const { return pipe == PIPE_M ? write : reads[0]; }

    /// Calls `visit(access, footprint, writes)` for parts that together are exactly what it
    /// touches, reads first.
    template <class Visit>
    void for_each_part(Visit visit) const {
        if (const Routine* routine = std::get_if<Routine>(&effect);
            routine != nullptr && !routine->parts.empty()) {
            for (const Routine::Part& part : routine->parts) {
                visit(write, part.at, part.writes);
            }
            return;
        }
        const Strided* strided = std::get_if<Strided>(&effect);
        const auto split = [&](const Access& access, size_t index, bool writes) {
            if (strided == nullptr) {
                visit(access, access.at, writes);
            } else {
                strided->lanes.for_each_footprint(
                    writes ? strided->to : strided->from[index],
                    [&](const check::Footprint& part) { visit(access, part, writes); });
            }
        };
        for (size_t index = 0; index < reads.size(); ++index) {
            if (reads[index]) {
                split(reads[index], index, false);
            }
        }
        if (write) {
            split(write, 0, true);
        }
    }
};

/// An instruction that only orders others.
struct Sync {
    enum class What : uint8_t { kSet, kWait, kBarrier, kDrain, kCrossCoreSet, kCrossCoreWait };

    What what;
    pipe_t pipe = PIPE_S;  ///< of a barrier or a cross-core set
    uint8_t mode = 0;      ///< of a cross-core set
    uint16_t flag = 0;     ///< a flag's number, or a cross-core id
    const Label& label;
};

}  // namespace sunfleck::ascend
