// The micro-kernel: one block of C, held in registers while a whole K tile goes by.
//
// Each sum is one chain of multiply-adds in the order of K, added to its start at the end. Its
// value therefore does not depend on where in which block it falls.
#pragma once

#include "math/gemm/arithmetic.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

inline constexpr int kKeepInL2 = 2;  ///< the locality argument of __builtin_prefetch

/// Without masks, `product.columns` must be a whole number of vectors.
template <class Math, int kRows, int kVectors>
void multiply_block(const Product& product) {
    using Sums = typename Math::Sums;
    const std::int64_t a_stride = product.a_stride;
    const std::int64_t b_stride = product.b_stride;
    const Word* a = product.a;
    const Word* const a_end = a + product.words;
    const Word* b = product.b;

    Sums sums[kRows][kVectors];
    SUNFLECK_UNROLL
    for (int row = 0; row < kRows; ++row) {
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            sums[row][v] = correction<Math>(a + row * a_stride, product.words);
        }
    }

    const auto step = [&]() SUNFLECK_INLINE {
        Words b_words[kVectors];
        SUNFLECK_UNROLL
        for (int v = 0; v < kVectors; ++v) {
            b_words[v] = load(b + v * kLanes);
        }
        SUNFLECK_UNROLL
        for (int row = 0; row < kRows; ++row) {
            const Words a_word = broadcast(a[row * a_stride]);
            SUNFLECK_UNROLL
            for (int v = 0; v < kVectors; ++v) {
                sums[row][v] = Math::add_product(sums[row][v], a_word, b_words[v]);
            }
        }
        ++a;
        b += b_stride;
    };

    // Prefetches are spread over the steps: in a burst they would wait for free miss buffers.
    for (int i = 0; i < product.prefetch_count; ++i) {
        const Prefetch& ahead = product.prefetch[i];
        auto run = reinterpret_cast<std::uintptr_t>(ahead.data);
        for (int left = ahead.runs; left > 0; --left, run += ahead.stride) {
            const std::uintptr_t run_end = run + ahead.run_bytes;
            for (std::uintptr_t line = run & -kLineBytes; line < run_end && a != a_end;) {
                __builtin_prefetch(reinterpret_cast<const void*>(line), 0, kKeepInL2);
                line += kLineBytes;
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
        store_first(c + kLast * kLanes, Words(sums[row][kLast]), last_lanes);
    }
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
