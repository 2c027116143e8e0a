// Packs and converts operands into the layouts of sunfleck/detail/gemm_kernels.hpp. Memory is
// always read in its own order; where the packed order differs, squares of words are transposed.
#pragma once

#include "math/gemm/formats.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

/// Stores the first `count` vectors of the transposed square, `stride` words apart.
[[gnu::noinline]] inline void store_transposed(Word* to, std::int64_t stride, int count,
                                               const Words (&square)[kLanes]) {
    Words transposed[kLanes];
    SUNFLECK_UNROLL
    for (int i = 0; i < kLanes; ++i) {
        transposed[i] = square[i];
    }
    transpose(transposed);
    SUNFLECK_UNROLL
    for (int i = 0; i < kLanes; ++i) {
        if (i < count) {
            store(to + i * stride, transposed[i]);
        }
    }
}

template <class Math>
void append_corrections(Word* packed, int rows, int words) {
    const std::int64_t stride = packed_row_words(words);
    for (Word* row = packed; row < packed + rows * stride; row += stride) {
        Words excess{};
        for (int word = 0; word < words; word += kLanes) {
            excess = Math::add_product(excess, load(row + word), broadcast(Math::kOffsetOfB));
        }
        row[stride - kLineWords] = -sum_of_lanes(excess);
    }
}

template <class Format>
void pack_a(Word* packed, const Operand& operand, int rows, int depth) {
    const auto a = Reader<Format>::of_a(operand, rows, depth);
    const int words = a.words();
    const std::int64_t stride = packed_row_words(words);
    if (a.runs_along_k() || rows == 1) {
        for (int row = 0; row < rows; ++row) {
            for (int word = 0; word < words; word += kLanes) {
                store(packed + row * stride + word, a.along(row, word));
            }
        }
    } else {
        for (int word = 0; word < words; word += kLanes) {
            for (int row = 0; row < rows; row += kLanes) {
                Words square[kLanes];
                for (int i = 0; i < kLanes; ++i) {
                    square[i] = word + i < words ? a.across(row, word + i) : Words{};
                }
                store_transposed(packed + row * stride + word, stride, rows - row, square);
            }
        }
    }
    if constexpr (Format::Math::kOffsetOfB != 0) {
        append_corrections<typename Format::Math>(packed, rows, words);
    }
}

template <class Format>
void pack_b(Word* packed, const Operand& operand, int depth, int columns) {
    constexpr Word kOffset = Format::Math::kOffsetOfB;
    const auto b = Reader<Format>::of_b(operand, depth, columns);
    const int words = b.words();
    const auto place = [=](int word, unsigned column) SUNFLECK_INLINE {
        const std::int64_t panel = column / kPanelColumns;
        return packed + (panel * words + word) * kPanelColumns + column % kPanelColumns;
    };
    if (b.runs_along_k()) {
        for (int column = 0; column < columns; column += kLanes) {
            for (int word = 0; word < words; word += kLanes) {
                Words square[kLanes];
                for (int i = 0; i < kLanes; ++i) {
                    square[i] =
                        column + i < columns ? b.along(column + i, word) ^ kOffset : Words{};
                }
                store_transposed(place(word, column), kPanelColumns, words - word, square);
            }
        }
        return;
    }
    const int whole_columns = b.line_stride == 1 ? columns - columns % kPanelColumns : 0;
    for (int word = 0; word < words; ++word) {
        int column = 0;
        if ((word + 1) * b.kGroup <= depth) {
            Word* to = place(word, 0);
            const auto* from = b.at(0, word);
            for (; column < whole_columns; column += kPanelColumns, to += words * kPanelColumns) {
                SUNFLECK_UNROLL
                for (int lane = 0; lane < kPanelColumns; lane += kLanes) {
                    store(to + lane, Format::across(from + column + lane, b.k_stride) ^ kOffset);
                }
            }
        }
        for (; column < columns; column += kLanes) {
            store(place(word, column), b.across(column, word) ^ kOffset);
        }
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
