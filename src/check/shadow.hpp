// A record for each byte of a memory, kept only as finely as the accesses need.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <new>
#include <vector>

#include "base/prefetch.hpp"
#include "check/arena.hpp"

namespace sunfleck::check {

/// Memory is cut into lines, and each line into runs of bytes that share one Cell. Its size
/// depends on which bytes were touched, and not on how often.
template <class Cell>
class Shadow {
public:
    /// Its records lie in `arena`, and last as long as that is not cleared.
    explicit Shadow(Arena& arena) : arena_(&arena) {}
    /// Calls `visit(cell, address, bytes)` for runs that cover exactly this range. Neighbours that
    /// it leaves equal become one run.
    template <class Visit>
    [[gnu::always_inline]] void for_each(uint32_t address, uint32_t bytes, Visit visit) {
        for (const uint32_t end = address + bytes; address != end;) {
            Line& line = line_at(address);
            const uint32_t first = address % kLineBytes;
            const uint32_t last = std::min(kLineBytes, first + (end - address));
            if (((first | last) & ((1U << line.shift) - 1)) != 0) [[unlikely]] {
                line.refine(std::countr_zero(first | last), *arena_);
            }
            if (line.cells != nullptr) {
                // Where cells are fine, the next access is mostly to the next bytes.
                base::prefetch(&line.cell_at(first), kPrefetchedBytes);
            }
            line.start_run(first);
            line.start_run(last);
            const Cell* previous = nullptr;
            for (uint32_t start = first, next = 0; start != last; start = next) {
                next = line.start_after(start);
                Cell& cell = line.cell_at(start);
                visit(cell, address, next - start);
                address += next - start;
                if (previous != nullptr && *previous == cell) {
                    line.starts[start / 64] ^= bit_of(start);
                } else {
                    previous = &cell;
                }
            }
        }
    }

    /// Before other work, so that the wait for this byte's cell overlaps with it.
    void prefetch(uint32_t address) {
        __builtin_prefetch(&line_at(address).cell_at(address % kLineBytes));
    }

    /// That of one byte. Unlike `for_each`, this splits no run.
    Cell at(uint32_t address) {
        Line& line = line_at(address);
        return line.cell_at(line.start_of(address % kLineBytes));
    }

private:
    static constexpr unsigned kLineShift = 9;
    static constexpr uint32_t kLineBytes = 1U << kLineShift;
    static constexpr uint32_t kBlockLines = 32;
    static constexpr size_t kPrefetchedBytes = 512;

    static uint64_t bit_of(uint32_t offset) { return uint64_t{1} << offset % 64; }

    /// Runs start on multiples of `1 << shift`. There is room for a cell at each of those, so none
    /// ever moves, but only a run's first is in use.
    struct alignas(64) Line {
        /// A bit for each byte at which a run starts.
        std::array<uint64_t, kLineBytes / 64> starts{1};
        Cell* cells = nullptr;
        unsigned shift = kLineShift;
        Cell whole{};

        Cell& cell_at(uint32_t start) { return cells != nullptr ? cells[start >> shift] : whole; }

        uint32_t start_after(uint32_t offset) const {
            if (cells == nullptr) {
                return kLineBytes;
            }
            uint32_t word = offset / 64;
            uint64_t bits = starts[word] & -(bit_of(offset) << 1);
            while (bits == 0 && ++word < starts.size()) {
                bits = starts[word];
            }
            return bits != 0 ? 64 * word + std::countr_zero(bits) : kLineBytes;
        }

        uint32_t start_of(uint32_t offset) const {
            uint32_t word = offset / 64;
            uint64_t earlier = starts[word] & ((bit_of(offset) << 1) - 1);
            while (earlier == 0) {
                earlier = starts[--word];
            }
            return 64 * word + 63 - std::countl_zero(earlier);
        }

        void start_run(uint32_t offset) {
            if (offset != kLineBytes && (starts[offset / 64] & bit_of(offset)) == 0) {
                cell_at(offset) = cell_at(start_of(offset));
                starts[offset / 64] |= bit_of(offset);
            }
        }

        [[gnu::noinline]] void refine(unsigned finer_shift, Arena& arena) {
            // Only the cells that are in use are ever read, so the rest need no value.
            Cell* const finer =
                static_cast<Cell*>(arena.take(sizeof(Cell) * kLineBytes >> finer_shift));
            for (uint32_t start = 0; start != kLineBytes; start = start_after(start)) {
                finer[start >> finer_shift] = cell_at(start);
            }
            if (cells != nullptr) {
                arena.give_back(cells, sizeof(Cell) * kLineBytes >> shift);
            }
            cells = finer;
            shift = finer_shift;
        }
    };
    using Block = std::array<Line, kBlockLines>;
    static_assert(std::has_single_bit(sizeof(Cell)) && std::has_single_bit(sizeof(Block)) &&
                  std::is_trivially_copyable_v<Cell>);

    Line& line_at(uint32_t address) {
        const uint32_t block = address / kLineBytes / kBlockLines;
        if (block >= blocks_.size() || blocks_[block] == nullptr) [[unlikely]] {
            add_block(block);
        }
        return (*blocks_[block])[address / kLineBytes % kBlockLines];
    }

    [[gnu::noinline]] void add_block(uint32_t block) {
        blocks_.resize(std::max<size_t>(blocks_.size(), block + 1));
        blocks_[block] = new (arena_->take(sizeof(Block))) Block;
    }

    Arena* arena_;
    std::vector<Block*> blocks_;
};

}  // namespace sunfleck::check
