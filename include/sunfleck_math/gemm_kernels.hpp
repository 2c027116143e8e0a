// The boundary between the host's Block MMAD templates and the micro-kernels in libsunfleck, which
// are compiled once for each instruction set. It is part of src/math, and stands here only because
// the templates need it installed. Internal: it may change in any release.
//
// Packed operands are made of 32-bit words. A word holds `Kernels::group` elements that follow each
// other along K: one float, two bfloat16 or int16, or four bytes, whichever the processor
// multiplies fastest. Every element type thus has the same two packed layouts:
//
//   A  rows of words, `packed_row_words()` apart, padded with zeros
//   B  panels of `Kernels::panel_columns` columns, one after another, each row-major in words
#pragma once

#include <cstdint>

namespace sunfleck::detail::gemm {

/// The type of A and B. Sums are int32 for kInt8 and float for the others.
enum class Element : std::uint8_t { kFloat32, kBfloat16, kHalf, kInt8 };

constexpr int element_bytes(Element element) {
    return element == Element::kFloat32 ? 4 : element == Element::kInt8 ? 1 : 2;
}

/// Four bytes of a packed operand or of a sum, whatever their type.
using Word [[gnu::may_alias]] = std::uint32_t;

inline constexpr int kLineBytes = 64;
inline constexpr int kLineWords = kLineBytes / sizeof(Word);
inline constexpr int kPrefetchBytes =
    4 * kLineBytes;                          ///< what a product fetches for each word of K
inline constexpr int kRegisterRows = 6;      ///< of C, in the register block of every processor
inline constexpr int kMaxPanelColumns = 64;  ///< a multiple of every `Kernels::panel_columns`
inline constexpr int kVectorRows = 4;        ///< the most that `Kernels::multiply_vectors` takes

/// The distance between packed rows of A: whole cache lines, then one for the row's correction.
constexpr std::int64_t packed_row_words(std::int64_t words) {
    return (words + kLineWords - 1) / kLineWords * kLineWords + kLineWords;
}

/// An unpacked matrix. Strides count elements, and may be zero or negative.
struct Operand {
    const void* data;
    std::int64_t row_stride;
    std::int64_t column_stride;

    /// The part that starts at that row and column.
    Operand from(std::int64_t row, std::int64_t column, Element element) const {
        const std::int64_t offset = row * row_stride + column * column_stride;
        return {static_cast<const char*>(data) + offset * element_bytes(element), row_stride,
                column_stride};
    }
};

/// Memory to fetch into the cache while multiplying: `runs` stretches, `stride` bytes apart.
struct Prefetch {
    const void* data = nullptr;
    std::int64_t stride = 0;
    int runs = 0;
    int run_bytes = 0;
};

/// One register block: c = start + a b. Strides count words.
struct Product {
    const Word* a;
    std::int64_t a_stride;
    Word* b;  ///< Its rows are read up to a whole number of `Kernels::lanes`.
    std::int64_t b_stride;
    Word* c;
    std::int64_t c_stride;
    const Word* start;  ///< null for zeros, `c` to accumulate, or a bias with a stride of 0
    std::int64_t start_stride;
    int rows;                  ///< 1 to kRegisterRows
    int columns;               ///< 1 to `Kernels::panel_columns`
    int words;                 ///< along K
    const Prefetch* prefetch;  ///< served in order, for as long as the product lasts
    int prefetch_count;
};

/// A few rows times a matrix that is read once, where it lies: c += a b.
struct VectorProduct {
    const Word* a;  ///< packed
    Operand b;
    Word* c;  ///< Its rows are overwritten up to a whole number of cache lines.
    std::int64_t c_stride;
    int rows;  ///< 1 to kVectorRows
    int columns;
    int depth;  ///< K, in elements
};

/// The routines for one element type on one processor. None reads outside its operands.
struct Kernels {
    int group;            ///< elements in a word
    int lanes;            ///< words in a vector register
    int panel_columns;    ///< of C, in the register block
    bool packing_copies;  ///< Packing only copies, so row-major operands may go without it.

    void (*pack_a)(Word* packed, const Operand& a, int rows, int depth);
    void (*pack_b)(Word* packed, const Operand& b, int depth, int columns);
    void (*multiply)(const Product&);
    /// Packs `b` into the product's own as it goes. For a whole register block, whole words, and a
    /// `b` whose column stride is 1.
    void (*multiply_packing)(const Product&, const Operand& b);
    void (*multiply_vectors)(const VectorProduct&);

    /// The words that `depth` elements fill.
    int words(int depth) const { return (depth + group - 1) >> (group / 2); }
};

}  // namespace sunfleck::detail::gemm
