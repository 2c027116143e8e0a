// How the elements of an unpacked operand become packed words.
//
// A format names its `Source` element and the `Math` that multiplies its words. It loads a vector
// of words in either direction, from elements that are adjacent in memory:
//
//   along(p)             words that follow each other along K, in one row of A or column of B
//   across(p, k_stride)  the same word of neighbouring rows of A or columns of B
#pragma once

#include "math/gemm/arithmetic.hpp"

namespace sunfleck::math::gemm::SUNFLECK_ISA {

/// One element to a word, as a float: both directions are the same load.
template <class Source_, U32 (*kLoad)(const Source_*)>
struct AsFloat {
    using Source = Source_;
    using Math = FloatFma;
    SUNFLECK_INLINE static U32 along(const Source* p) { return kLoad(p); }
    SUNFLECK_INLINE static U32 across(const Source* p, std::int64_t) { return kLoad(p); }
};

SUNFLECK_INLINE inline U32 load_floats(const float* p) { return load(p); }
SUNFLECK_INLINE inline U32 load_bfloat16s(const std::uint16_t* p) { return load_shorts(p) << 16; }
SUNFLECK_INLINE inline U32 load_float16s(const std::uint16_t* p) { return U32(load_halves(p)); }

using Float32 = AsFloat<float, load_floats>;
using Bfloat16AsFloat = AsFloat<std::uint16_t, load_bfloat16s>;
using HalfAsFloat = AsFloat<std::uint16_t, load_float16s>;

/// As many elements as fit a word, unchanged.
template <class Source_, class Math_>
struct Grouped {
    using Source = Source_;
    using Math = Math_;
    SUNFLECK_INLINE static U32 along(const Source* p) { return load(p); }
    SUNFLECK_INLINE static U32 across(const Source* p, std::int64_t k_stride) {
        U32 words = widened(p);
        SUNFLECK_UNROLL
        for (int k = 1; k < Math::kGroup; ++k) {
            words |= widened(p + k * k_stride) << (k * 8 * sizeof(Source));
        }
        return words;
    }
    SUNFLECK_INLINE static U32 widened(const Source* p) {
        return sizeof(Source) == 1 ? load_bytes(p) : load_shorts(p);
    }
};

struct Int8AsInt16 {
    using Source = std::uint8_t;
    using Math = Int16Dot;
    SUNFLECK_INLINE static U32 along(const Source* p) { return U32(load_signed_bytes(p)); }
    SUNFLECK_INLINE static U32 across(const Source* p, std::int64_t k_stride) {
        return U32(I16(load_bytes(p) << 8 | load_bytes(p + k_stride) << 24) >> 8);
    }
};

/// An operand seen as `lines` (rows of A, columns of B) of `depth` elements, with zeros all round.
/// Its loads cope with edges and with any strides.
template <class Format>
struct Reader {
    using Source = typename Format::Source;
    static constexpr int kGroup = Format::Math::kGroup;

    const Source* data;
    std::int64_t line_stride;
    std::int64_t k_stride;
    int lines;
    int depth;

    static Reader of_a(const Operand& a, int rows, int depth) {
        return {static_cast<const Source*>(a.data), a.row_stride, a.column_stride, rows, depth};
    }
    static Reader of_b(const Operand& b, int depth, int columns) {
        return {static_cast<const Source*>(b.data), b.column_stride, b.row_stride, columns, depth};
    }

    SUNFLECK_INLINE int words() const { return (depth + kGroup - 1) / kGroup; }

    /// The words at the start of each line that `Format::along` can load.
    SUNFLECK_INLINE int whole_words() const {
        return k_stride == 1 ? depth / (kLanes * kGroup) * kLanes : 0;
    }

    /// Whether memory is better read along K than across it.
    bool runs_along_k() const {
        return k_stride == 1 ||
               (line_stride != 1 && __builtin_labs(k_stride) < __builtin_labs(line_stride));
    }

    SUNFLECK_INLINE const Source* at(int line, int word) const {
        return data + line * line_stride + word * kGroup * k_stride;
    }

    SUNFLECK_INLINE U32 along(int line, int word) const {
        const int count = depth - word * kGroup;
        if (k_stride == 1 && count >= kLanes * kGroup) [[likely]] {
            return Format::along(at(line, word));
        }
        Source staged[kStaged];
        store(staged, gather(at(line, word), k_stride, min(count, kLanes * kGroup)));
        return Format::along(staged);
    }

    SUNFLECK_INLINE U32 across(int line, int word) const {
        const int count = depth - word * kGroup;
        if (line_stride == 1 && lines - line >= kLanes && count >= kGroup) [[likely]] {
            return Format::across(at(line, word), k_stride);
        }
        Source staged[kGroup * kStaged];
        const int width = min(lines - line, kLanes);
        for (int k = 0; k < kGroup; ++k) {
            store(staged + k * kStaged,
                  k < count ? gather(at(line, word) + k * k_stride, line_stride, width) : U32{});
        }
        return Format::across(staged, kStaged);
    }

private:
    static constexpr int kStaged = kVectorBytes / sizeof(Source);

    SUNFLECK_INLINE static U32 gather(const Source* from, std::int64_t stride, int count) {
        return stride == 1 ? load_first(from, count * sizeof(Source))
                           : gather_strided(from, stride, count);
    }

    [[gnu::noinline]] static U32 gather_strided(const Source* from, std::int64_t stride,
                                                int count) {
        Source gathered[kStaged] = {};
        for (int i = 0; i < count; ++i) {
            gathered[i] = from[i * stride];
        }
        return load(gathered);
    }
};

}  // namespace sunfleck::math::gemm::SUNFLECK_ISA
