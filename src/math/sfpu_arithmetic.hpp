// The arithmetic of one lane of the vector unit, on bits. Only for *.simd.cpp files.
#pragma once

#include "math/lanes.hpp"

namespace sunfleck::math::SUNFLECK_ISA::lanes {

/// Sign and magnitude as a number that compares in the same order, with -0 below +0.
SUNFLECK_LANEWISE I32 in_order(U32 bits) { return I32(bits ^ U32(I32(bits) >> 31) >> 1); }

/// The place of the highest one; negative for 0.
SUNFLECK_LANEWISE I32 highest_bit(U32 bits) {
    // With no two ones in a row, the conversion cannot round up to the next power of two.
    const I32 place = exponent_field(U32(to_float(I32(bits & ~(bits >> 1))))) - 127;
    return I32(bits) < 0 ? splat(31) : place;
}

/// Left for a positive amount, and else right. Only its low five bits count.
SUNFLECK_LANEWISE U32 shifted(U32 bits, U32 amount, bool keeps_sign) {
    const U32 right = -amount & 31U;
    return I32(amount) >= 0 ? bits << (amount & 31U)
           : keeps_sign     ? U32(I32(bits) >> I32(right))
                            : bits >> right;
}

/// a * b + c as Blackhole rounds it. It has no denormals, and keeps only three more bits of the
/// product than a float has, the last of which stands for all that follow.
SUNFLECK_LANEWISE U32 card_multiply_add(U32 a, U32 b, U32 c) {
    const auto significand = [](U32 bits) {
        return (bits & kExponent) != 0 ? (bits & kFraction) | kHiddenBit : U32{};
    };
    const auto if_any = [](U32 bits) { return U32(bits != 0) & 1U; };
    const U32 x = significand(a);
    const U32 y = significand(b);
    const U32 middle = (x >> 12) * (y & 0xFFFU) + (x & 0xFFFU) * (y >> 12);
    const U32 low = (x & 0xFFFU) * (y & 0xFFFU) + ((middle & 0xFFU) << 12);
    const U32 product =
        (((x >> 12) * (y >> 12) << 4) + (middle >> 8) + (low >> 20)) | if_any(low << 12);
    const U32 addend = significand(c) << 3;
    const U32 product_sign = (a ^ b) & kSign;
    const I32 product_exponent = exponent_field(a) + exponent_field(b) - 127;

    // A term that is shifted out altogether leaves no trace.
    const I32 larger = max(product_exponent, exponent_field(c));
    const auto aligned = [&](U32 term, I32 exponent) {
        const U32 distance = U32(min(larger - exponent, splat(31)));
        const U32 kept = term >> distance;
        return I32(kept != 0 ? kept | if_any(term ^ kept << distance) : kept);
    };
    const I32 first = aligned(product, product_exponent);
    const I32 second = aligned(addend, exponent_field(c));
    const I32 opposed = I32(product_sign ^ c) < 0;
    const U32 sum = U32(abs(opposed ? first - second : first + second));
    const U32 sign = first >= second ? product_sign : c & kSign;

    I32 excess = highest_bit(sum) - 26;
    const I32 exponent = larger + excess;
    excess -= exponent <= 0;
    const U32 right = U32(max(excess, I32{}));
    const U32 normal = (sum >> right << U32(min(max(-excess, I32{}), splat(31)))) |
                       if_any(sum ^ sum >> right << right);
    U32 result = (U32(max(exponent, I32{})) << 23) + (normal >> 3 & kFraction);
    result -= U32((normal & 7U) + (result & 1U) > 4U);
    result = exponent >= 255 ? splat(kExponent) : (result & kExponent) != 0 ? result : U32{};

    const U32 zero = product_sign & c;
    result = sum == 0 ? zero : result | sign;
    result = ((product == 0) | (product_exponent < 0)) ? (addend != 0 ? c : zero) : result;

    const I32 has_infinite_factor = (exponent_field(a) == 255) | (exponent_field(b) == 255);
    const I32 has_infinite_addend = exponent_field(c) == 255;
    result = (has_infinite_factor | (product_exponent >= 255)) ? product_sign | kExponent : result;
    result = has_infinite_addend ? c : result;
    return is_nan(F32(a)) | is_nan(F32(b)) | is_nan(F32(c)) |
                   (has_infinite_factor & ((product == 0) | (has_infinite_addend & opposed)))
               ? splat(kQuietNan)
               : result;
}

/// Good to seven bits. The card's table holds the reciprocal of the middle of each step.
SUNFLECK_LANEWISE U32 rough_reciprocal(U32 bits) {
    const F32 middle = to_float(I32(bits >> 16 & 0x7FU)) + 128.5F;
    const U32 fraction = U32(to_int(32768.F / middle + 0.5F) - 128) << 16;
    const I32 exponent = 253 - exponent_field(bits);
    return (bits & kSign) | (exponent == 253 ? splat(kExponent)
                             : exponent > 0  ? U32(exponent) << 23 | fraction
                                             : U32{});
}

/// A sign and a magnitude as a float, rounded up if seven of the bits that are cut off exceed seven
/// of `random`.
SUNFLECK_LANEWISE U32 to_float_by_chance(U32 bits, U32 random) {
    const U32 magnitude = bits & kMagnitude;
    const U32 place = U32(max(highest_bit(magnitude), I32{}));
    const U32 at_top = magnitude << (31U - place);
    const U32 truncated = (place + 127U) << 23 | (at_top >> 8 & kFraction);
    const U32 rounded = truncated - U32((at_top & 0xFEU) > (random >> 9 & 0xFEU));
    return (bits & kSign) | (magnitude != 0 ? rounded : U32{});
}

// In the next three, a value is rounded up in magnitude if what is cut off, as 23 bits after the
// point, reaches `threshold`.

SUNFLECK_LANEWISE U32 round_fraction(U32 bits, uint32_t cut_bits, U32 threshold) {
    const U32 cut = bits & ((1U << cut_bits) - 1);
    const U32 rounded = bits - cut + (U32(cut << (23 - cut_bits) >= threshold) & 1U << cut_bits);
    const I32 exponent = exponent_field(bits);
    return exponent == 0 ? U32{} : exponent == 255 ? bits & ~kFraction : rounded;
}

/// `significand` times two to the power of `-distance`, as a sign and a magnitude up to `most`.
SUNFLECK_LANEWISE U32 round_to_magnitude(U32 sign, U32 significand, U32 distance, uint32_t most,
                                         U32 threshold) {
    const U32 cut = distance != 0 ? significand << (-distance & 31U) >> 9 : U32{};
    const U32 magnitude = min((significand >> distance) - U32(cut >= threshold), splat(most));
    return magnitude != 0 ? magnitude | sign : U32{};
}

SUNFLECK_LANEWISE U32 round_to_integer(U32 bits, bool keeps_sign, uint32_t most, U32 threshold) {
    const I32 exponent = exponent_field(bits) - 127;
    const U32 rounded =
        round_to_magnitude(keeps_sign ? bits & kSign : U32{}, (bits & kFraction) | kHiddenBit,
                           U32(23 - min(max(exponent, splat(-1)), splat(16))), most, threshold);
    return exponent < -1 ? U32{} : rounded;
}

/// The entries of the look-up tables are small floats, in which the largest exponent means zero.
SUNFLECK_LANEWISE U32 from_8_bits(U32 entry) {
    const U32 value = entry >> 7 << 31 | (127U - (entry >> 4 & 7U)) << 23 | (entry & 15U) << 19;
    return (entry & 0xFFU) == 0xFFU ? U32{} : value;
}
SUNFLECK_LANEWISE U32 from_16_bits(U32 entry) {
    const U32 magnitude = ((entry & 0x7FFFU) << 13) + (112U << 23);
    return entry >> 15 << 31 | ((entry & 0x7C00U) == 0x7C00U ? magnitude & kFraction : magnitude);
}

}  // namespace sunfleck::math::SUNFLECK_ISA::lanes
