// A record for each byte of a memory, kept only as finely as the accesses need.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

namespace sunfleck::check {

/// Memory is cut into lines, and each line into equal pieces that have one Cell each. Its size
/// depends on which bytes were touched, and not on how often.
template <class Cell>
class Shadow {
public:
    /// Calls `visit(cell, address, bytes)` for pieces that cover exactly this range.
    template <class Visit>
    [[gnu::always_inline]] void for_each(uint32_t address, uint32_t bytes, Visit visit) {
        for (const uint32_t end = address + bytes; address != end;) {
            Line& line = line_at(address);
            const uint32_t first = address % kLineBytes;
            const uint32_t last = std::min(kLineBytes, first + (end - address));
            if (((first | last) & ((1U << line.shift) - 1)) != 0) [[unlikely]] {
                line.split(std::countr_zero(first | last));
            }
            Cell* cells = line.cells();
            const unsigned shift = line.shift;
            for (uint32_t piece = first >> shift; piece < last >> shift; ++piece) {
                visit(cells[piece], address, 1U << shift);
                address += 1U << shift;
            }
        }
    }

private:
    static constexpr unsigned kLineShift = 9;
    static constexpr uint32_t kLineBytes = 1U << kLineShift;
    static constexpr uint32_t kBlockLines = 32;

    struct Line {
        Cell whole{};
        std::unique_ptr<Cell[]> pieces;
        unsigned shift = kLineShift;

        Cell* cells() { return pieces != nullptr ? pieces.get() : &whole; }

        [[gnu::noinline]] void split(unsigned finer_shift) {
            auto finer = std::make_unique<Cell[]>(kLineBytes >> finer_shift);
            for (uint32_t piece = 0; piece < kLineBytes >> finer_shift; ++piece) {
                finer[piece] = cells()[piece >> (shift - finer_shift)];
            }
            pieces = std::move(finer);
            shift = finer_shift;
        }
    };
    using Block = std::array<Line, kBlockLines>;

    Line& line_at(uint32_t address) {
        const uint32_t block = address / kLineBytes / kBlockLines;
        if (block >= blocks_.size() || blocks_[block] == nullptr) [[unlikely]] {
            add_block(block);
        }
        return (*blocks_[block])[address / kLineBytes % kBlockLines];
    }

    [[gnu::noinline]] void add_block(uint32_t block) {
        blocks_.resize(std::max<size_t>(blocks_.size(), block + 1));
        blocks_[block] = std::make_unique<Block>();
    }

    std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace sunfleck::check
