// Packs and converts operands into the layouts of sunfleck_math/gemm_kernels.hpp. Memory is
// always read in its own order; where the packed order differs, squares of words are transposed.
#pragma once

#include "math/gemm/formats.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

/// Stores the first `count` vectors of the transposed square, `stride` words apart.
[[gnu::noinline]] inline void store_transposed(Word* to, std::int64_t stride, int count,
                                               const U32 (&square)[kLanes]) {
    U32 transposed[kLanes];
    SUNFLECK_UNROLL
    for (int i = 0; i < kLanes; ++i) {
        transposed[i] = square[i];
    }
    transpose_square(transposed);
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
        U32 excess{};
        for (int word = 0; word < words; word += kLanes) {
            excess = Math::add_product(excess, load(row + word), splat(Math::kOffsetOfB));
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
        const int whole_words = a.whole_words();
        for (int row = 0; row < rows; ++row) {
            const auto* from = a.at(row, 0);
            Word* to = packed + row * stride;
            std::int64_t word = 0;
#pragma GCC unroll 2
            for (; word < whole_words; word += kLanes) {
                store(to + word, Format::along(from + word * a.kGroup));
            }
            for (; word < words; word += kLanes) {
                store(to + word, a.along(row, word));
            }
        }
    } else {
        for (int word = 0; word < words; word += kLanes) {
            for (int row = 0; row < rows; row += kLanes) {
                U32 square[kLanes];
                for (int i = 0; i < kLanes; ++i) {
                    square[i] = word + i < words ? a.across(row, word + i) : U32{};
                }
                store_transposed(packed + row * stride + word, stride, rows - row, square);
            }
        }
    }
    if constexpr (Format::Math::kOffsetOfB != 0) {
        append_corrections<typename Format::Math>(packed, rows, words);
    }
}

/// Copies whole panels of a B that runs along its rows, as far down as its words are whole.
template <class Format>
void pack_whole_panels(Word* packed, const Reader<Format> b, int panels) {
    using Source = typename Format::Source;
    constexpr int kGroup = Format::Math::kGroup;
    // Each row starts a new stream, which the processor would be slow to notice.
    constexpr int kWordsAhead = 4;
    const std::uintptr_t ahead = kWordsAhead * kGroup * b.k_stride * sizeof(Source);
    const std::int64_t panel_words = std::int64_t{b.words()} * kPanelColumns;
    const auto copy = [&](Word* to, const Source* from) SUNFLECK_INLINE {
        U32 row[kPanelVectors];
        SUNFLECK_UNROLL
        for (int v = 0; v < kPanelVectors; ++v) {
            row[v] = Format::across(from + v * kLanes, b.k_stride) ^ Format::Math::kOffsetOfB;
        }
        SUNFLECK_UNROLL
        for (int v = 0; v < kPanelVectors; ++v) {
            store(to + v * kLanes, row[v]);
        }
    };
    const int words = panels > 0 ? b.depth / kGroup : 0;
    if (panels == 1) {
        for (int word = 0; word < words; ++word) {
            copy(packed + word * kPanelColumns, b.at(0, word));
        }
        return;
    }
    for (int word = 0; word < words; ++word) {
        for (int panel = 0; panel < panels; ++panel) {
            const Source* from = b.at(0, word) + panel * kPanelColumns;
            SUNFLECK_UNROLL
            for (int k = 0; k < kGroup; ++k) {
                const auto later = reinterpret_cast<std::uintptr_t>(from + k * b.k_stride) + ahead;
                SUNFLECK_UNROLL
                for (unsigned i = 0; i < kPanelColumns * sizeof(Source); i += kLineBytes) {
                    __builtin_prefetch(reinterpret_cast<const void*>(later + i));
                }
            }
            copy(packed + panel * panel_words + word * kPanelColumns, from);
        }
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
        const int whole_words = b.whole_words();
        for (int column = 0; column < columns; column += kLanes) {
            for (int word = 0; word < words; word += kLanes) {
                U32 square[kLanes];
                if (word < whole_words && column + kLanes <= columns) {
                    const auto* from = b.at(column, word);
                    SUNFLECK_UNROLL
                    for (int i = 0; i < kLanes; ++i, from += b.line_stride) {
                        square[i] = Format::along(from) ^ kOffset;
                    }
                } else {
                    for (int i = 0; i < kLanes; ++i) {
                        square[i] = b.along(min(column + i, columns - 1), word) ^ kOffset;
                    }
                }
                store_transposed(place(word, column), kPanelColumns, words - word, square);
            }
        }
        return;
    }
    const int panels = b.line_stride == 1 ? columns / kPanelColumns : 0;
    pack_whole_panels(packed, b, panels);
    const int whole_columns = panels * kPanelColumns;
    const int whole_words = depth / b.kGroup;
    for (int word = whole_columns < columns ? 0 : whole_words; word < words; ++word) {
        for (int column = word < whole_words ? whole_columns : 0; column < columns;
             column += kLanes) {
            store(place(word, column), b.across(column, word) ^ kOffset);
        }
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
