// The matrix unit's multiplier and adder, bit for bit. Only for *.simd.cpp files.
//
// The card multiplies 5 bits of SrcA by 7 bits of SrcB in each of up to four phases. It aligns up
// to eight such *terms* to the largest exponent E among them and adds them as integers, giving a
// *group* worth sum * 2^(E - 137). One or two groups are then aligned with the Dst cell, added to
// it and rounded. docs/compute.md has the rules in full.
//
// There are two implementations. `whole_range` follows the rules step by step in integer lanes.
// `mid_range` gives the same bits several times faster by making the host's floating-point adder do
// the aligning, and so works only for exponents far from both ends.
#pragma once

#include "math/cells.hpp"

namespace sunfleck::math::SUNFLECK_ISA::lanes {

/// How many bits below phase 0's product each phase's lies.
inline constexpr int32_t kPhaseShift[] = {0, 5, 7, 12};

constexpr bool takes_low_a(uint32_t phase) { return phase % 2 == 1; }
constexpr bool takes_low_b(uint32_t phase) { return phase >= 2; }

namespace whole_range {

/// A signed integer and its exponent: a term, or a group. Exponent 0 stands for nothing at all.
struct Scaled {
    I32 value;
    I32 exponent;
};
inline constexpr Scaled kNothing{I32{}, I32{}};

SUNFLECK_LANEWISE I32 negate_if(I32 value, U32 sign) { return I32(sign) < 0 ? -value : value; }

SUNFLECK_LANEWISE I32 shift_right(I32 value, I32 bits) { return value >> min(bits, splat(31)); }

SUNFLECK_LANEWISE Scaled product_term(U32 a, U32 b, uint32_t phase) {
    const U32 a_bits = takes_low_a(phase) ? a >> 14 & 31U : (a >> 19 & 15U) | 16U;
    const U32 b_bits = takes_low_b(phase) ? b >> 10 & 0x78U : (b >> 17 & 63U) | 64U;
    const I32 a_exponent = exponent_field(a);
    const I32 b_exponent = exponent_field(b);
    const I32 live = min(a_exponent, b_exponent) > 0;
    // A term below the range still counts inside its group, so "nothing" has to lie far lower.
    return {negate_if(I32(a_bits * b_bits), a ^ b) & live,
            live ? a_exponent + b_exponent - (127 + kPhaseShift[phase]) : splat(-1000)};
}

SUNFLECK_LANEWISE Scaled addend_term(U32 bits) {
    const I32 exponent = exponent_field(bits);
    return {negate_if(I32((bits >> 13 & 1023U) | 1024U), bits) & (exponent > 0), exponent};
}

template <size_t kTerms>
SUNFLECK_LANEWISE Scaled group(const Scaled (&terms)[kTerms], DstKind kind) {
    I32 exponent = terms[0].exponent;
    for (const Scaled& term : terms) {
        exponent = max(exponent, term.exponent);
    }
    I32 sum{};
    for (const Scaled& term : terms) {
        const I32 magnitude = (shift_right(abs(term.value) * 2, exponent - term.exponent) + 1) >> 1;
        sum += negate_if(magnitude, U32(term.value));
    }
    const I32 in_range = exponent > (kind == DstKind::kFloat16 ? kHalfBias : 0);
    return {sum & in_range, exponent & in_range};
}

/// The new Dst cell: `dst` plus two groups.
inline U32 accumulate(U32 dst, Scaled first, Scaled second, DstKind kind) {
    const bool full = kind == DstKind::kFloat32;
    const I32 dst_exponent = exponent_field(dst);
    const I32 common = max(dst_exponent, max(first.exponent, second.exponent));
    // Takes twice the value, so that the last bit is there to round with.
    const auto align = [&](I32 twice, I32 exponent) __attribute__((always_inline)) {
        const I32 shifted = shift_right(twice, common - exponent);
        return full ? (shifted + 1) >> 1 : ((shifted + 0x2001) >> 14) * 0x2000;
    };
    const I32 significand = I32((dst & kFraction) | kHiddenBit) & (dst_exponent > 0);
    const I32 sum = align(first.value * 0x4000, first.exponent) +
                    align(second.value * 0x4000, second.exponent) +
                    negate_if(align(significand * 2, dst_exponent), dst);

    // The conversion rounds ties to even; a sticky bit under a long sum turns them away from zero.
    const I32 magnitude = abs(sum);
    U32 bits = U32(to_float(magnitude * 2 + min(magnitude >> 24, splat(1))));
    if (!full) {
        const uint32_t kept = kind == DstKind::kBfloat16 ? kTopHalf : kTenFractionBits;
        bits = (bits + (~kept + 1) / 2) & kept;
    }
    const I32 exponent = exponent_field(bits) + common - 151;
    bits = exponent >= 255 ? splat(kExponent) : (bits & kFraction) | U32(exponent) << 23;
    bits = ((sum != 0) & (exponent > 0)) ? bits | (U32(sum) & kSign) : U32{};
    return kind == DstKind::kFloat16 ? truncate_to_half(bits) : bits;
}

}  // namespace whole_range

namespace mid_range {

// The exponent fields that are safe here: of a group in phase 0, and of a Dst cell that is not
// zero. An empty group takes kLowestDst, where it cannot disturb anything. Whatever cancels, a
// result stays above kLowestDst.
inline constexpr int32_t kLowestGroup = 76;
inline constexpr int32_t kLowestDst = 40;
inline constexpr int32_t kHighest = 220;

/// Adding the *anchor* of exponent E to a float rounds it to a multiple of 2^(E - 137), as the card
/// aligns a term. The anchor is 1.5 * 2^23 such units; this takes E in the place of an exponent.
inline constexpr uint32_t kToAnchor = 13 * kHiddenBit + kHiddenBit / 2;
SUNFLECK_LANEWISE F32 anchor(U32 exponent_in_place) { return F32(exponent_in_place + kToAnchor); }

/// The host rounds ties to even and the card away from zero. A value of at most 12 bits that is
/// scaled by this is never a tie, and crosses no other boundary.
inline constexpr float kAwayFromZero = 1 + 0x1p-14F;

inline constexpr float kPhaseScale[] = {1, 0x1p-5F, 0x1p-7F, 0x1p-12F};

/// The bits of an operand that the high and low phases multiply. The low part is scaled up to the
/// weight of the high one, so that all phases share their anchors. Denormals must be gone.
SUNFLECK_LANEWISE F32 high_a(U32 bits) { return F32(bits & 0xFFF80000U); }
SUNFLECK_LANEWISE F32 low_a(U32 bits) { return (F32(bits & 0xFFFFC000U) - high_a(bits)) * 32; }
SUNFLECK_LANEWISE F32 high_b(U32 bits) { return F32(bits & 0xFFFE0000U); }
SUNFLECK_LANEWISE F32 low_b(U32 bits) { return (F32(bits) - high_b(bits)) * 128; }

/// Set in the lanes where a Dst cell is outside the range.
SUNFLECK_LANEWISE I32 dst_outside(U32 bits) {
    const U32 magnitude = bits & kMagnitude;
    return (magnitude != 0) &
           (magnitude - kLowestDst * kHiddenBit > (kHighest - kLowestDst) * kHiddenBit);
}

/// A group as phase 0 would weigh it.
struct Group {
    F32 value;
    F32 anchor;
};

/// The new Dst cell: `dst` plus the groups, which belong to the phase with that `scale`.
template <DstKind kKind, size_t kGroups>
SUNFLECK_LANEWISE F32 accumulate(F32 dst, Group (&&groups)[kGroups], float scale) {
    if constexpr (kKind == DstKind::kFloat16) {
#pragma GCC unroll 2
        for (Group& group : groups) {
            const I32 in_range = group.anchor * scale > anchor(splat(kHalfBias * kHiddenBit));
            group.value = in_range ? group.value : F32{};
            group.anchor = in_range ? group.anchor : anchor(splat(kLowestGroup * kHiddenBit));
        }
    }
    const F32 largest = max(groups[0].anchor, groups[kGroups - 1].anchor);
    const F32 common = max(anchor(U32(dst) & kExponent), largest * scale);
    if constexpr (kKind != DstKind::kFloat32) {
        constexpr float kUnit = 0x1p-23F / 1.5F;
        F32 sum = multiply_add(dst, splat(kAwayFromZero), common);
#pragma GCC unroll 2
        for (const Group& group : groups) {
            // A group is rounded twice, both times with ties going up. A quarter of its own unit
            // breaks the ties, and 2^-14 of the common unit does what the first rounding does.
            F32 nudged = multiply_add(group.anchor, splat(kUnit / 4), group.value);
            nudged = multiply_add(common, splat(kUnit * 0x1p-14F / scale), nudged);
            sum = multiply_add(nudged, splat(scale), sum);
        }
        const U32 bits = U32(sum - common);
        return F32(kKind == DstKind::kBfloat16 ? (bits + 0x8000U) & kTopHalf
                                               : truncate_to_half(bits + 0x1000U));
    } else {
        // The sum has up to 30 bits, so it is taken in integers, in units of 2^(C - 150).
        const F32 to_units = F32(277 * kHiddenBit + kToAnchor - U32(common));
        const F32 just_under_half = with_sign(splat(0x1.fffffep-2F), U32(dst));
        I32 sum = to_int(multiply_add(dst, to_units, just_under_half));
#pragma GCC unroll 2
        for (const Group& group : groups) {
            sum += floor_to_int(multiply_add(group.value, to_units * scale, splat(0.5F)));
        }
        const I32 magnitude = abs(sum);
        const F32 half_unit = F32(U32(common) - kToAnchor - 24 * kHiddenBit);
        return to_float(magnitude * 2 + min(magnitude >> 24, splat(1))) *
               with_sign(half_unit, U32(sum));
    }
}

}  // namespace mid_range
}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
