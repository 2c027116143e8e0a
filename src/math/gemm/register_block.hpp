// The micro-kernel: one block of C, held in registers while a whole K tile goes by.
//
// Each sum is one chain of multiply-adds in the order of K, added to its start at the end. Its
// value therefore does not depend on where in which block it falls.
#pragma once

#include "math/gemm/arithmetic.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

/// Walks down a packed panel of B.
struct PackedPanel {
    const Word* row;
    std::int64_t stride;

    SUNFLECK_INLINE U32 read(int lane) const { return load(row + lane); }
    SUNFLECK_INLINE void advance() { row += stride; }
};

/// Walks down an unpacked panel, and leaves it packed. Its loads hide behind the multiplications.
template <class Format>
struct PackingPanel {
    const typename Format::Source* row;
    std::int64_t k_stride;
    Word* packed;

    SUNFLECK_INLINE U32 read(int lane) const {
        const U32 words = Format::across(row + lane, k_stride) ^ Format::Math::kOffsetOfB;
        store(packed + lane, words);
        return words;
    }
    SUNFLECK_INLINE void advance() {
        row += Format::Math::kGroup * k_stride;
        packed += kPanelColumns;
    }
};

/// Without masks, `product.columns` must be a whole number of vectors.
template <class Math, int kRows, int kVectors, class Panel>
SUNFLECK_INLINE inline void multiply_panel(const Product& product, Panel b) {
    using Sums = typename Math::Sums;
    const std::int64_t a_stride = product.a_stride;
    const Word* a = product.a;
    const Word* const a_end = a + product.words;

    Sums sums[kRows][kVectors];
    SUNFLECK_UNROLL
    for (int row = 0; row < kRows; ++row) {
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            sums[row][v] = correction<Math>(a + row * a_stride, product.words);
        }
    }

    const auto step = [&]() SUNFLECK_INLINE {
        U32 b_words[kVectors];
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            b_words[v] = b.read(v * kLanes);
        }
        SUNFLECK_UNROLL
        for (int row = 0; row < kRows; ++row) {
            const U32 a_word = splat(a[row * a_stride]);
            SUNFLECK_UNROLL
            for (int v = 0; v < kVectors; ++v) {
                sums[row][v] = Math::add_product(sums[row][v], a_word, b_words[v]);
            }
        }
        ++a;
        b.advance();
    };

    // Prefetches are spread over the steps: in one burst they would wait for free miss buffers.
    for (int i = 0; i < product.prefetch_count; ++i) {
        const Prefetch& ahead = product.prefetch[i];
        auto run = reinterpret_cast<std::uintptr_t>(ahead.data);
        for (int left = ahead.runs; left > 0; --left, run += ahead.stride) {
            const std::uintptr_t run_end = run + ahead.run_bytes;
            // The steps fetch the lines that the run ends in; an unaligned one starts in one more.
            prefetch(reinterpret_cast<const void*>(run), 0);
            for (std::uintptr_t at = run; at < run_end && a != a_end; at += kPrefetchBytes) {
                SUNFLECK_UNROLL
                for (int last = kLineBytes - 1; last < kPrefetchBytes; last += kLineBytes) {
                    prefetch(reinterpret_cast<const void*>(at), last);
                }
                step();
            }
        }
    }
    while (a != a_end) {
        step();
    }

    constexpr int kLast = kVectors - 1;
    const int last_lanes = kHasMasks ? product.columns - kLast * kLanes : kLanes;
    if (const Word* start = product.start) {
        SUNFLECK_UNROLL
        for (int row = 0; row < kRows; ++row, start += product.start_stride) {
            SUNFLECK_UNROLL
            for (int v = 0; v < kLast; ++v) {
                sums[row][v] += load<Sums>(start + v * kLanes);
            }
            sums[row][kLast] += Sums(load_first(start + kLast * kLanes, last_lanes * sizeof(Word)));
        }
    }
    const std::int64_t c_stride = product.c_stride;
    Word* c = product.c;
    SUNFLECK_UNROLL
    for (int row = 0; row < kRows; ++row, c += c_stride) {
        SUNFLECK_UNROLL
        for (int v = 0; v < kLast; ++v) {
            store(c + v * kLanes, sums[row][v]);
        }
        store_first(c + kLast * kLanes, U32(sums[row][kLast]), last_lanes);
    }
}

template <class Math, int kRows, int kVectors>
void multiply_block(const Product& product) {
    multiply_panel<Math, kRows, kVectors>(product, PackedPanel{product.b, product.b_stride});
}

template <class Format>
void multiply_packing(const Product& product, const Operand& b) {
    const auto* source = static_cast<const typename Format::Source*>(b.data);
    multiply_panel<typename Format::Math, kRegisterRows, kPanelVectors>(
        product, PackingPanel<Format>{source, b.row_stride, product.b});
}

template <class Math, int... kIndex>
SUNFLECK_INLINE inline void multiply_fitting_block(const Product& product,
                                                   std::integer_sequence<int, kIndex...>) {
    static constexpr void (*kBlocks[])(const Product&) = {
        multiply_block<Math, kIndex / kPanelVectors + 1, kIndex % kPanelVectors + 1>...};
    kBlocks[(product.rows - 1) * kPanelVectors + (product.columns - 1) / kLanes](product);
}

/// Stands in for masks: multiplies into a block of whole vectors and copies what was asked for.
[[gnu::noinline]] inline void multiply_padded(const Product& product,
                                              void (*multiply)(const Product&)) {
    Word block[kRegisterRows * kPanelColumns] = {};
    const std::size_t bytes = product.columns * sizeof(Word);
    Product padded = product;
    padded.columns = (product.columns + kLanes - 1) / kLanes * kLanes;
    padded.c = block;
    padded.c_stride = padded.start_stride = kPanelColumns;
    if (product.start != nullptr) {
        padded.start = block;
        for (int row = 0; row < product.rows; ++row) {
            std::memcpy(block + row * kPanelColumns, product.start + row * product.start_stride,
                        bytes);
        }
    }
    multiply(padded);
    for (int row = 0; row < product.rows; ++row) {
        std::memcpy(product.c + row * product.c_stride, block + row * kPanelColumns, bytes);
    }
}

template <class Math>
void multiply(const Product& product) {
    if (kHasMasks || product.columns % kLanes == 0) {
        multiply_fitting_block<Math>(
            product, std::make_integer_sequence<int, kRegisterRows * kPanelVectors>{});
    } else {
        multiply_padded(product, multiply<Math>);
    }
}

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
