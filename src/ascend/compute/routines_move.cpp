// Broadcasts, gathers, transposes and sorts.
#include <cmath>
#include <numeric>

#include "ascend/compute/routine.hpp"
#include "ascend/compute/vector_kernels.hpp"

namespace sunfleck::ascend::routines {
namespace {

constexpr int64_t kBlocksPerRepeat = kRepeatBytes / kUnitBytes;
constexpr int64_t kOffsetBytes = sizeof(uint32_t);
/// A score, and from its middle an index.
constexpr int64_t kRecordBytes = 8;
/// For the operands of a list, whose tensors the decoder has checked.
constexpr Strides kListed{};

float score_at(const Cells& cells, int64_t byte, Type type) {
    return type == Type::kF32 ? cells.get<float>(byte / 4)
                              : static_cast<float>(cells.get<detail::Half>(byte / 2));
}

/// NaN comes first, so that the order is a strict one.
bool sorts_before(float a, float b) { return a > b || (std::isnan(a) && !std::isnan(b)); }

/// Copies `bytes` from the offset that is stored at `offset_address`.
void read_indirectly(const Routine& call, RoutineMemory& memory, Cells& to, int64_t at,
                     int64_t offset_address, int64_t bytes, Cells& offset) {
    memory.read(call.from[1], offset, 0, offset_address, kOffsetBytes);
    const int64_t address =
        call.from[0].offset + static_cast<int64_t>(call.scalar) + offset.get<uint32_t>(0);
    memory.expect_aligned(address, bytes);
    memory.read(call.from[0], to, at, address, bytes);
    to.origins[at] = std::max(to.origins[at], offset.origin(0, kOffsetBytes));
}

}  // namespace

void create_indices(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const auto bits_at = [&](int64_t index) -> uint64_t {
        const auto step = static_cast<float>(index);
        switch (call.type) {
            case Type::kF32:
                return detail::bits_of(
                    get<float>(reinterpret_cast<const std::byte*>(&call.scalar), 0) + step);
            case Type::kF16:
                return detail::bits_of(detail::Half(
                    get<detail::Half>(reinterpret_cast<const std::byte*>(&call.scalar), 0) + step));
            default:
                return call.scalar + index;
        }
    };
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        Cells cells;
        for (int64_t at = 0; at < kRepeatBytes; at += size) {
            cells.set(at, size, bits_at((repeat * kRepeatBytes + at) / size), kGood);
        }
        if (call.saturates) {
            active_vector_kernels().saturate(call.type, cells.values, kRepeatBytes / size);
        }
        memory.write(call.to, repeat, call.lanes.of(repeat), cells);
    }
}

void broadcast_blocks(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    Cells elements;
    Cells blocks;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        memory.read(call.from[0], elements, 0,
                    call.from[0].offset + repeat * kBlocksPerRepeat * size,
                    kBlocksPerRepeat * size);
        for (int64_t block = 0; block < kBlocksPerRepeat; ++block) {
            const uint64_t bits =
                size == 2 ? elements.get<uint16_t>(block) : elements.get<uint32_t>(block);
            fill(blocks.values + block * kUnitBytes, kUnitBytes, repeated(call.type, bits));
            std::memset(blocks.origins + block * kUnitBytes, elements.origin(block * size, size),
                        kUnitBytes);
        }
        memory.write(call.to, repeat, call.lanes.mask, blocks);
    }
}

void gather(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    Cells offset;
    Cells cells;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        const int64_t offsets = call.from[1].offset + repeat * (kRepeatBytes / size) * kOffsetBytes;
        Lanes::for_each_run(call.lanes.of(repeat), [&](int64_t first, int64_t count) {
            for (int64_t lane = first; lane < first + count; ++lane) {
                read_indirectly(call, memory, cells, lane * size, offsets + lane * kOffsetBytes,
                                size, offset);
            }
        });
        memory.write(call.to, repeat, call.lanes.of(repeat), cells);
    }
}

void gather_blocks(const Routine& call, RoutineMemory& memory) {
    Cells offset;
    Cells cells;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        for (int64_t block = 0; block < kBlocksPerRepeat; ++block) {
            read_indirectly(
                call, memory, cells, block * kUnitBytes,
                call.from[1].offset + (repeat * kBlocksPerRepeat + block) * kOffsetBytes,
                kUnitBytes, offset);
        }
        memory.write(call.to, repeat, call.lanes.mask, cells);
    }
}

// The list has the rows and the columns. A matrix is read whole first, since it may be the target.
void transpose(const Routine& call, RoutineMemory& memory) {
    const int64_t size = size_of(call.type);
    const int64_t rows = call.list[0];
    const int64_t columns = call.list[1];
    const int64_t bytes = rows * columns * size;
    const auto length = [&](int64_t at) { return std::min(kRepeatBytes, bytes - at); };
    for (int64_t matrix = 0; matrix < call.lanes.repeats; ++matrix) {
        std::vector<Cells> source;
        for (int64_t at = 0; at < bytes; at += kRepeatBytes) {
            memory.read(call.from[0], source.emplace_back(), 0,
                        call.from[0].offset + matrix * bytes + at, length(at));
        }
        for (int64_t at = 0; at < bytes; at += kRepeatBytes) {
            Cells cells;
            for (int64_t byte = 0; byte < length(at); byte += size) {
                const int64_t element = (at + byte) / size;
                const int64_t from = (element % rows * columns + element / rows) * size;
                cells.copy(byte, source[from / kRepeatBytes], from % kRepeatBytes, size);
            }
            memory.write(call.to, call.to.offset + matrix * bytes + at, cells, 0, length(at));
        }
    }
}

// Column j of the source's 16 blocks fills one block of 16-bit elements, two of 32-bit ones, or
// half a block of bytes. `mode` then says which halves: bit 0 of the target, and bit 1 of the
// source.
void transpose_blocks(const Routine& call, RoutineMemory& memory) {
    constexpr int64_t kBlocks = 2 * kBlocksPerRepeat;
    const int64_t size = size_of(call.type);
    const int64_t bytes = size == 1 ? kUnitBytes / 2 : kUnitBytes;
    const int64_t to_half = size == 1 && (call.mode & 1) != 0 ? bytes : 0;
    const int64_t from_half = size == 1 && (call.mode & 2) != 0 ? bytes : 0;
    std::array<Cells, kBlocks> source;
    Cells cells;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        // The card takes a single repeat one stride further on.
        const int64_t steps = call.lanes.repeats == 1 ? 1 : repeat;
        for (int64_t block = 0; block < kBlocks; ++block) {
            memory.read(kListed, source[block], 0,
                        call.list[kBlocks + block] * kUnitBytes +
                            steps * call.from[0].repeat_pitch + from_half,
                        bytes);
        }
        for (int64_t block = 0; block < kBlocks; ++block) {
            for (int64_t at = 0; at < bytes; at += size) {
                const int64_t element = (block * bytes + at) / size;
                cells.copy(at, source[element % kBlocks], element / kBlocks * size, size);
            }
            memory.write(kListed,
                         call.list[block] * kUnitBytes + steps * call.to.repeat_pitch + to_half,
                         cells, 0, bytes);
        }
    }
}

// Equal scores keep their order.
void sort_32(const Routine& call, RoutineMemory& memory) {
    constexpr int64_t kCount = kRepeatBytes / kRecordBytes;
    const int64_t size = size_of(call.type);
    Cells scores;
    Cells indices;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        memory.read(call.from[0], scores, 0, call.from[0].offset + repeat * kCount * size,
                    kCount * size);
        memory.read(call.from[1], indices, 0, call.from[1].offset + repeat * kCount * kOffsetBytes,
                    kCount * kOffsetBytes);
        float values[kCount];
        widen(values, scores, call.type, kCount);
        std::array<int64_t, kCount> order{};
        std::iota(order.begin(), order.end(), 0);
        std::stable_sort(order.begin(), order.end(),
                         [&](int64_t a, int64_t b) { return sorts_before(values[a], values[b]); });
        Cells records;
        for (int64_t i = 0; i < kCount; ++i) {
            records.copy(i * kRecordBytes, scores, order[i] * size, size);
            records.copy(i * kRecordBytes + kOffsetBytes, indices, order[i] * kOffsetBytes,
                         kOffsetBytes);
        }
        memory.write(call.to, call.to.offset + repeat * kRepeatBytes, records, 0, kRepeatBytes);
    }
}

// The list has four addresses, counted in records, and four lengths. Of equal scores, the earlier
// list's comes first. `mode` says whether to stop when a list runs out.
void merge(const Routine& call, RoutineMemory& memory) {
    constexpr int64_t kLists = 4;
    const uint16_t* lengths = &call.list[kLists];
    const int64_t total = std::accumulate(lengths, lengths + kLists, int64_t{0});
    Cells heads;
    for (int64_t repeat = 0; repeat < call.lanes.repeats; ++repeat) {
        std::array<int64_t, kLists> taken{};
        const auto read_head = [&](int64_t list) {
            if (taken[list] < lengths[list]) {
                memory.read(kListed, heads, list * kRecordBytes,
                            (call.list[list] + repeat * total + taken[list]) * kRecordBytes,
                            kRecordBytes);
            }
        };
        const auto score = [&](int64_t list) {
            return score_at(heads, list * kRecordBytes, call.type);
        };
        for (int64_t list = 0; list < kLists; ++list) {
            read_head(list);
        }
        for (int64_t done = 0; done < total; ++done) {
            int64_t best = -1;
            for (int64_t list = 0; list < kLists; ++list) {
                if (taken[list] < lengths[list] &&
                    (best < 0 || sorts_before(score(list), score(best)))) {
                    best = list;
                }
            }
            memory.write(call.to, call.to.offset + (repeat * total + done) * kRecordBytes, heads,
                         best * kRecordBytes, kRecordBytes);
            if (++taken[best] == lengths[best] && call.mode != 0) {
                break;
            }
            read_head(best);
        }
        memory.registers().merged_counts =
            taken[0] | taken[1] << 16 | taken[2] << 32 | static_cast<uint64_t>(taken[3]) << 48;
    }
}

}  // namespace sunfleck::ascend::routines
