// Elements of every type as lanes of the host's vectors, and the roundings between them. Only for
// *.simd.cpp files.
//
// Floating types are widened to float. Integers are extended to 32 bits and held unsigned, so that
// their arithmetic wraps.
#pragma once

#include "ascend/chip/instruction.hpp"
#include "math/elementary.hpp"

namespace sunfleck::ascend::SUNFLECK_ISA {

namespace lanes = math::SUNFLECK_ISA::lanes;
using AscendC::RoundMode;
using lanes::F32;
using lanes::I32;
using lanes::U32;

constexpr bool is_real(Type type) { return is_any(type, Type::kF32, Type::kF16, Type::kBf16); }

/// For calls that only move bits, which must not pass through a float.
constexpr Type bits_like(Type type) { return size_of(type) == 2 ? Type::kU16 : Type::kU32; }

// NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself
SUNFLECK_LANEWISE auto is_nan(F32 x) { return x != x; }
// NaN wins.
SUNFLECK_LANEWISE F32 larger(F32 a, F32 b) { return ((a >= b) | is_nan(a)) ? a : b; }
SUNFLECK_LANEWISE F32 smaller(F32 a, F32 b) { return ((a <= b) | is_nan(a)) ? a : b; }
SUNFLECK_LANEWISE U32 larger(U32 a, U32 b) { return I32(a) > I32(b) ? a : b; }
SUNFLECK_LANEWISE U32 smaller(U32 a, U32 b) { return I32(a) < I32(b) ? a : b; }

/// An infinity becomes the type's largest number, and NaN becomes 0.
template <Type kType>
SUNFLECK_LANEWISE F32 made_finite(F32 x) {
    constexpr float kMost = kType == Type::kF16    ? 65504.F
                            : kType == Type::kBf16 ? 0x1.fep127F
                                                   : 0x1.fffffep127F;
    return is_nan(x) ? F32{} : smaller(larger(x, lanes::splat(-kMost)), lanes::splat(kMost));
}

/// The bits of the nearest half or bfloat16.
template <Type kType>
SUNFLECK_LANEWISE U32 nearest_bits(F32 x) {
    if constexpr (kType == Type::kBf16) {
        const U32 bits = U32(x);
        const U32 rounded = (bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
        return (bits & lanes::kMagnitude) > lanes::kExponent ? (bits >> 16 & 0x8000U) | 0x7fc0U
                                                             : rounded;
    } else {
#if defined(SUNFLECK_ISA_AVX512)
        const auto halves = _mm512_maskz_cvtps_ph(0xffff, x, _MM_FROUND_TO_NEAREST_INT);
        return lanes::load_shorts(&halves);
#elif defined(SUNFLECK_ISA_AVX2)
        const auto halves = _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT);
        return lanes::load_shorts(&halves);
#else
        U32 bits{};
        for (uint32_t lane = 0; lane < lanes::kLanes; ++lane) {
            bits[lane] = __builtin_bit_cast(uint16_t, detail::Half(x[lane]));
        }
        return bits;
#endif
    }
}

template <Type kType>
SUNFLECK_LANEWISE auto load_lanes(const void* from) {
    if constexpr (kType == Type::kF32) {
        return lanes::load<F32>(from);
    } else if constexpr (kType == Type::kF16) {
        return lanes::load_halves(from);
    } else if constexpr (kType == Type::kBf16) {
        return F32(lanes::load_shorts(from) << 16);
    } else if constexpr (kType == Type::kI4) {
        U32 nibbles{};
        for (uint32_t lane = 0; lane < lanes::kLanes; ++lane) {
            nibbles[lane] = static_cast<const uint8_t*>(from)[lane / 2] >> lane % 2 * 4;
        }
        return U32(I32(nibbles << 28) >> 28);
    } else if constexpr (kType == Type::kI8) {
        return U32(I32(lanes::load_bytes(from) << 24) >> 24);
    } else if constexpr (kType == Type::kU8) {
        return lanes::load_bytes(from);
    } else if constexpr (kType == Type::kI16) {
        return U32(I32(lanes::load_shorts(from) << 16) >> 16);
    } else if constexpr (kType == Type::kU16) {
        return lanes::load_shorts(from);
    } else {
        return lanes::load<U32>(from);
    }
}

/// Stores the low bits of each lane.
template <Type kType>
SUNFLECK_LANEWISE void store_lanes(void* to, U32 bits) {
    if constexpr (kType == Type::kI4) {
        for (uint32_t lane = 0; lane < lanes::kLanes; lane += 2) {
            static_cast<uint8_t*>(to)[lane / 2] = (bits[lane] & 15) | bits[lane + 1] << 4;
        }
    } else if constexpr (size_of(kType) == 1) {
        lanes::store_bytes(to, bits);
    } else if constexpr (size_of(kType) == 2) {
        lanes::store_shorts(to, bits);
    } else {
        lanes::store(to, bits);
    }
}

/// `x` is whole. It saturates, and NaN becomes 0.
template <Type kType>
SUNFLECK_LANEWISE U32 saturated(F32 x) {
    x = x == x ? x : F32{};  // NOLINT(misc-redundant-expression)
    if constexpr (kType == Type::kI32) {
        const F32 inside =
            lanes::min(lanes::max(x, lanes::splat(-0x1p31F)), lanes::splat(0x1.fffffep30F));
        return x >= 0x1p31F ? lanes::splat(uint32_t{INT32_MAX}) : U32(lanes::to_int(inside));
    } else {
        constexpr float kValues = 1 << facts(kType).bits;
        constexpr float kLeast = kType == Type::kU8 ? 0 : -kValues / 2;
        return U32(lanes::to_int(
            lanes::min(lanes::max(x, lanes::splat(kLeast)), lanes::splat(kLeast + kValues - 1))));
    }
}

/// CAST_NONE rounds to nearest even.
SUNFLECK_LANEWISE F32 whole(F32 x, RoundMode mode) {
    const F32 size = lanes::abs(x);
    const F32 nearest = size < 0x1p23F ? size + 0x1p23F - 0x1p23F : size;
    const F32 below = nearest > size ? nearest - 1 : nearest;
    const F32 above = nearest < size ? nearest + 1 : nearest;
    F32 result = nearest;
    if (mode == RoundMode::CAST_FLOOR) {
        result = x < 0 ? above : below;
    } else if (mode == RoundMode::CAST_CEIL) {
        result = x < 0 ? below : above;
    } else if (mode == RoundMode::CAST_ROUND) {
        result = size - below >= 0.5F ? above : below;
    } else if (mode == RoundMode::CAST_TRUNC) {
        result = below;
    }
    return F32(U32(result) | (U32(x) & lanes::kSign));
}

/// The bits of `x` as half or bfloat16.
template <Type kType>
SUNFLECK_LANEWISE U32 narrowed(F32 x, RoundMode mode) {
    const U32 nearest = nearest_bits<kType>(x);
    if (mode == RoundMode::CAST_NONE || mode == RoundMode::CAST_RINT) {
        return nearest;
    }
    const auto size_at = [](U32 bits) {
        uint16_t packed[lanes::kLanes];
        lanes::store_shorts(packed, bits);
        return lanes::abs(load_lanes<kType>(packed));
    };
    // The neighbours towards zero and away from it, whose bits differ by one.
    const F32 size = lanes::abs(x);
    const U32 inner = size_at(nearest) > size ? nearest - 1 : nearest;
    const U32 outer = size_at(inner) < size ? inner + 1 : inner;
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return x < 0 ? outer : inner;
        case RoundMode::CAST_CEIL:
            return x < 0 ? inner : outer;
        case RoundMode::CAST_ROUND:
            return size - size_at(inner) == size_at(outer) - size ? outer : nearest;
        case RoundMode::CAST_ODD:
            return inner | (U32(outer != inner) & 1);
        default:
            return inner;
    }
}

template <Type kType>
SUNFLECK_LANEWISE void store_lanes(void* to, F32 x, RoundMode mode = RoundMode::CAST_NONE) {
    if constexpr (kType == Type::kF32) {
        lanes::store(to, x);
    } else if constexpr (is_real(kType)) {
        store_lanes<kType>(to, narrowed<kType>(x, mode));
    } else {
        store_lanes<kType>(to, saturated<kType>(whole(x, mode)));
    }
}

}  // namespace sunfleck::ascend::SUNFLECK_ISA
