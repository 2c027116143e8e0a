// A few rows times a matrix. Memory sets the pace, so B is converted in registers and read exactly
// once, in its own order, as a handful of long streams.
#pragma once

#include "math/gemm/formats.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

/// For a B that runs across K: adds a few scaled rows of B at a time to the rows of C.
template <class Format, int kRows>
void add_scaled_rows(const VectorProduct& product, const Reader<Format> b) {
    using Math = typename Format::Math;
    using Sums = typename Math::Sums;
    constexpr int kStreams = 8;
    constexpr int kSteps = kStreams / Math::kGroup;
    const int words = b.words();
    const std::int64_t a_stride = packed_row_words(words);
    const std::int64_t c_stride = product.c_stride;
    const int whole_columns = b.line_stride == 1 ? b.lines - b.lines % kLanes : 0;
    Word* const c = product.c;

    for (int word = 0; word < words; word += kSteps) {
        const int steps = min(kSteps, words - word);
        U32 a_words[kSteps][kRows];
        Sums first[kRows];
        for (int row = 0; row < kRows; ++row) {
            const Word* a = product.a + row * a_stride;
            first[row] = word == 0 ? correction<Math>(a, words) : Sums{};
            SUNFLECK_UNROLL
            for (int step = 0; step < kSteps; ++step) {
                a_words[step][row] = splat(step < steps ? a[word + step] : 0);
            }
        }
        const auto add_to = [&](int column, const U32(&b_words)[kSteps]) SUNFLECK_INLINE {
            SUNFLECK_UNROLL
            for (int row = 0; row < kRows; ++row) {
                Sums sums = Math::kOffsetOfB != 0 ? first[row] : Sums{};
                SUNFLECK_UNROLL
                for (int step = 0; step < kSteps; ++step) {
                    sums = Math::add_product(sums, a_words[step][row],
                                             b_words[step] ^ Math::kOffsetOfB);
                }
                Word* to = c + row * c_stride + column;
                store(to, load<Sums>(to) + sums);
            }
        };
        int column = 0;
        if (word * Math::kGroup + kStreams <= b.depth) {
            for (const auto* from = b.at(0, word); column < whole_columns; column += kLanes) {
                U32 b_words[kSteps];
                SUNFLECK_UNROLL
                for (int step = 0; step < kSteps; ++step) {
                    b_words[step] = Format::across(from + step * Math::kGroup * b.k_stride + column,
                                                   b.k_stride);
                }
                add_to(column, b_words);
                // Converting narrow elements leaves too few loads in flight to keep memory busy.
                if (sizeof(*from) < sizeof(Word) && column * sizeof(*from) % kLineBytes == 0) {
                    SUNFLECK_UNROLL
                    for (int k = kStreams; k < 2 * kStreams; ++k) {
                        prefetch(from, (k * b.k_stride + column) * sizeof(*from));
                    }
                }
            }
        }
        for (; column < b.lines; column += kLanes) {
            U32 b_words[kSteps];
            for (int step = 0; step < kSteps; ++step) {
                b_words[step] = step < steps ? b.across(column, word + step) : U32{};
            }
            add_to(column, b_words);
        }
    }
}

/// For a B that runs along K: dot products with a few of its columns at a time.
template <class Format, int kRows>
void add_dot_products(const VectorProduct& product, const Reader<Format> b) {
    using Math = typename Format::Math;
    using Sums = typename Math::Sums;
    constexpr int kStreams = kRows * 4 <= kRegisterRows * kPanelVectors ? 4 : 2;
    const int words = b.words();
    const std::int64_t a_stride = packed_row_words(words);
    const int whole_words = b.whole_words();

    for (int column = 0; column < b.lines; column += kStreams) {
        Sums sums[kRows][kStreams] = {};
        const auto add = [&](int word, const U32(&b_words)[kStreams]) SUNFLECK_INLINE {
            SUNFLECK_UNROLL
            for (int row = 0; row < kRows; ++row) {
                const U32 a_words = load(product.a + row * a_stride + word);
                SUNFLECK_UNROLL
                for (int i = 0; i < kStreams; ++i) {
                    sums[row][i] =
                        Math::add_product(sums[row][i], a_words, b_words[i] ^ Math::kOffsetOfB);
                }
            }
        };
        // Past the edge the last column is repeated, into the padding of C.
        const auto line = [&](int i) SUNFLECK_INLINE { return min(column + i, b.lines - 1); };
        int word = 0;
        for (; word < whole_words; word += kLanes) {
            U32 b_words[kStreams];
            SUNFLECK_UNROLL
            for (int i = 0; i < kStreams; ++i) {
                b_words[i] = Format::along(b.at(line(i), 0) + word * Math::kGroup);
            }
            add(word, b_words);
        }
        for (; word < words; word += kLanes) {
            U32 b_words[kStreams];
            for (int i = 0; i < kStreams; ++i) {
                b_words[i] = b.along(line(i), word);
            }
            add(word, b_words);
        }
        SUNFLECK_UNROLL
        for (int row = 0; row < kRows; ++row) {
            const auto first = correction<Math>(product.a + row * a_stride, words)[0];
            SUNFLECK_UNROLL
            for (int i = 0; i < kStreams; ++i) {
                Word* to = product.c + row * product.c_stride + column + i;
                const auto total = first + sum_of_lanes(sums[row][i]);
                store(to, load<decltype(+total)>(to) + total);
            }
        }
    }
}

template <class Format, int kRows = kVectorRows>
void multiply_vectors(const VectorProduct& product) {
    if constexpr (kRows > 1) {
        if (product.rows < kRows) {
            multiply_vectors<Format, kRows - 1>(product);
            return;
        }
    }
    const auto b = Reader<Format>::of_b(product.b, product.depth, product.columns);
    if (b.runs_along_k()) {
        add_dot_products<Format, kRows>(product, b);
    } else {
        add_scaled_rows<Format, kRows>(product, b);
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
