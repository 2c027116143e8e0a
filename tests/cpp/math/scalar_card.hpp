// The card's arithmetic written out one number at a time, as docs/compute.md states it. It shares
// nothing with the SIMD code. Every number is the bits of a float32.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>

namespace scalar_card {

/// What Dst keeps: significant bits, and the range of exponent fields.
struct Dst {
    int bits;
    int dead_exponent;
    int highest_exponent;
};
inline constexpr Dst kBfloat16{8, 0, 254};
inline constexpr Dst kFloat16{11, 112, 143};
inline constexpr Dst kFloat32{24, 0, 254};

inline int64_t rounded_shift(int64_t x, int n) {
    return n == 0 ? x : n > 60 ? 0 : (x + (int64_t{1} << (n - 1))) >> n;
}

inline int exponent_of(uint32_t x) { return static_cast<int>(x >> 23 & 255); }
inline int fraction_of(uint32_t x) { return static_cast<int>(x >> 13 & 1023); }

struct Term {
    bool present = false;
    bool negative = false;
    int magnitude = 0;
    int exponent = 0;
};

struct Group {
    int64_t sum = 0;
    int exponent = 0;
};

inline Term product(uint32_t src_a, uint32_t src_b, int phase) {
    const int a[] = {16 + (fraction_of(src_a) >> 6), (fraction_of(src_a) >> 1) & 31};
    const int b[] = {64 + (fraction_of(src_b) >> 4), (fraction_of(src_b) & 15) << 3};
    const int k[] = {0, 5, 7, 12};
    return {exponent_of(src_a) != 0 && exponent_of(src_b) != 0, (src_a ^ src_b) >> 31 != 0,
            a[phase % 2] * b[phase / 2], exponent_of(src_a) + exponent_of(src_b) - 127 - k[phase]};
}

inline Term addend(uint32_t x) {
    return {exponent_of(x) != 0, x >> 31 != 0, 1024 + fraction_of(x), exponent_of(x)};
}

inline Group group(const Term* terms, int count, Dst dst) {
    Group result;
    for (int i = 0; i < count; ++i) {
        if (terms[i].present && terms[i].exponent > result.exponent) {
            result.exponent = terms[i].exponent;
        }
    }
    if (result.exponent <= dst.dead_exponent) {
        return {};
    }
    for (int i = 0; i < count; ++i) {
        if (terms[i].present) {
            const int64_t part =
                rounded_shift(terms[i].magnitude, result.exponent - terms[i].exponent);
            result.sum += terms[i].negative ? -part : part;
        }
    }
    return result;
}

inline uint32_t accumulate(uint32_t cell, Group first, Group second, Dst dst) {
    const int d = exponent_of(cell);
    const int common = std::max({d, first.exponent, second.exponent});
    const auto narrowed = [&](int64_t x) {
        return dst.bits == 24 ? x : rounded_shift(x, 13) * 8192;
    };
    const int64_t old =
        narrowed(rounded_shift(d == 0 ? 0 : (cell & 0x7FFFFF) | 0x800000, common - d));
    const int64_t z = narrowed(rounded_shift(first.sum * 8192, common - first.exponent)) +
                      narrowed(rounded_shift(second.sum * 8192, common - second.exponent)) +
                      (cell >> 31 != 0 ? -old : old);
    if (z == 0) {
        return 0;
    }
    auto magnitude = static_cast<uint64_t>(std::abs(z));
    const int extra = std::max(static_cast<int>(std::bit_width(magnitude)) - dst.bits, 0);
    magnitude = rounded_shift(static_cast<int64_t>(magnitude), extra) << extra;
    const int width = static_cast<int>(std::bit_width(magnitude));
    const int exponent = common + width - 24;
    const uint32_t sign = z < 0 ? 0x80000000 : 0;
    if (exponent <= dst.dead_exponent) {
        return 0;
    }
    if (exponent > dst.highest_exponent) {
        return sign | (dst.bits == 11 ? 0x47FFE000 : 0x7F800000);
    }
    return sign | exponent << 23 | ((magnitude << 24 >> width) & 0x7FFFFF);
}

inline uint32_t add(uint32_t a, uint32_t b, uint32_t cell, Dst dst) {
    const Term terms[] = {addend(a), addend(b)};
    return accumulate(cell, group(terms, 2, dst), {}, dst);
}

inline uint32_t multiply(uint32_t a, uint32_t b, uint32_t cell, int phases, Dst dst) {
    for (int phase = 0; phase < phases; ++phase) {
        const Term term = product(a, b, phase);
        cell = accumulate(cell, group(&term, 1, dst), {}, dst);
    }
    return cell;
}

/// One cell of a product of row-major tiles: `row` points into in0 and `column` into in1.
inline uint32_t matmul(const uint32_t* row, const uint32_t* column, uint32_t cell, int phases,
                       Dst dst) {
    for (int phase = 0; phase < phases; ++phase) {
        for (const int half : {0, 16}) {
            Term terms[16];
            for (int i = 0; i < 16; ++i) {
                terms[i] = product(column[(half + i) * 32], row[half + i], phase);
            }
            cell = accumulate(cell, group(terms, 8, dst), group(terms + 8, 8, dst), dst);
        }
    }
    return cell;
}

inline uint32_t without_nan(uint32_t x) {
    return (x & 0x7FFFFFFF) > 0x7F800000 ? x & 0xFF800000 : x;
}

inline uint16_t pack_bfloat16(uint32_t x) {
    const auto top = static_cast<uint16_t>((without_nan(x) + 0x8000) >> 16);
    return (top & 0x7F80) == 0 ? 0 : top;
}

/// Packs 16 cells into sign-and-magnitude bytes, and returns their shared exponent.
inline int pack_bfp8(const uint32_t* cells, bool precise, uint8_t* codes) {
    uint32_t tops[16];
    int shared = 0;
    for (int i = 0; i < 16; ++i) {
        tops[i] = without_nan(cells[i]) >> 16;
        tops[i] = precise ? tops[i] : (tops[i] + 1) & ~1U;
        shared = std::max(shared, exponent_of(tops[i] << 16));
    }
    for (int i = 0; i < 16; ++i) {
        const int e = exponent_of(tops[i] << 16);
        const int64_t q =
            e == 0 || shared - e >= 8
                ? 0
                : std::min<int64_t>(127, rounded_shift(128 + (tops[i] & 127), shared - e + 1));
        codes[i] = static_cast<uint8_t>(q == 0 ? 0 : q | (tops[i] >> 8 & 128));
    }
    return shared;
}

}  // namespace scalar_card
