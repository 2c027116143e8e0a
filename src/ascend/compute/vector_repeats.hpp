// Comparing, selecting and reducing the lanes of one repeat. Only for *.simd.cpp files.
#pragma once

#include "ascend/compute/vector_kernels.hpp"
#include "ascend/compute/vector_lanes.hpp"

namespace sunfleck::ascend::SUNFLECK_ISA {

/// All ones in the lanes whose bits are 1, for the vector that starts at lane `first`.
SUNFLECK_LANEWISE auto lanes_of_bits(LaneMask bits, int64_t first) {
    return (static_cast<uint32_t>(bits >> first) & lanes::splat(1U) << lanes::lane_numbers()) != 0;
}

/// A bit for each of `count` lanes. `test(lane)` compares the vector that starts there.
template <class Test>
SUNFLECK_LANEWISE LaneMask bits_where(int64_t count, Test test) {
    constexpr int64_t kWordBits = 32;
    LaneMask bits = 0;
    for (int64_t first = 0; first < count; first += kWordBits) {
        U32 word{};
        U32 weights = lanes::splat(1U) << lanes::lane_numbers();
        for (int64_t lane = first; lane < first + kWordBits; lane += lanes::kLanes) {
            word |= U32(test(lane)) & weights;
            weights <<= lanes::kLanes;
        }
        bits |= LaneMask{lanes::sum_of_lanes(word)} << first;
    }
    return bits;
}

/// The even or the odd lanes of `a`, and then of `b`.
template <int kOdd, int... kLane>
SUNFLECK_LANEWISE F32 every_other(F32 a, F32 b, std::integer_sequence<int, kLane...> /*lanes*/) {
    return __builtin_shufflevector(a, b, (2 * kLane + kOdd)...);
}

template <Type kType>
struct Repeat {
    static constexpr int64_t kSize = size_of(kType);
    static constexpr int64_t kCount = kRepeatBytes / kSize;

    static LaneMask compare(const std::byte* a, const std::byte* b, AscendC::CMPMODE mode) {
        using enum AscendC::CMPMODE;
        const bool swaps = mode == GT || mode == GE;
        const std::byte* left = swaps ? b : a;
        const std::byte* right = swaps ? a : b;
        const int32_t if_less = mode == EQ || mode == NE ? 0 : -1;
        const int32_t if_equal = mode == LT || mode == GT ? 0 : -1;
        const LaneMask bits = bits_where(kCount, [&](int64_t lane) {
            const auto x = load_lanes<kType>(left + lane * kSize);
            const auto y = load_lanes<kType>(right + lane * kSize);
            return ((x < y) & if_less) | ((x == y) & if_equal);
        });
        return mode == NE ? ~bits : bits;
    }

    static void select(std::byte* chosen, const std::byte* other, LaneMask bits) {
        constexpr Type kBits = bits_like(kType);
        for (int64_t lane = 0; lane < kCount; lane += lanes::kLanes) {
            const U32 first = load_lanes<kBits>(chosen + lane * kSize);
            const U32 second = load_lanes<kBits>(other + lane * kSize);
            store_lanes<kBits>(chosen + lane * kSize, lanes_of_bits(bits, lane) ? first : second);
        }
    }

    // Each step joins neighbours, so of two equal extremes the first is kept.
    static void reduce(std::byte* results, const std::byte* values, LaneMask working, int64_t width,
                       AscendC::ReduceType how, bool saturates) {
        using enum AscendC::ReduceType;
        constexpr std::make_integer_sequence<int, lanes::kLanes> kEveryLane;
        constexpr float kInfinity = __builtin_inff();
        const F32 neutral = lanes::splat(how == SUM ? 0 : how == MAX ? -kInfinity : kInfinity);
        F32 vectors[kCount / lanes::kLanes];
        for (int64_t lane = 0; lane < kCount; lane += lanes::kLanes) {
            const F32 x = load_lanes<kType>(values + lane * kSize);
            vectors[lane / lanes::kLanes] = lanes_of_bits(working, lane) ? x : neutral;
        }
        for (int64_t count = kCount / 2; count * width >= kCount; count /= 2) {
            for (int64_t i = 0; i * lanes::kLanes < count; ++i) {
                const F32 a = every_other<0>(vectors[2 * i], vectors[2 * i + 1], kEveryLane);
                const F32 b = every_other<1>(vectors[2 * i], vectors[2 * i + 1], kEveryLane);
                std::byte* rounded = results + i * lanes::kLanes * kSize;
                const F32 joined = how == SUM ? a + b : how == MAX ? larger(a, b) : smaller(a, b);
                store_lanes<kType>(rounded, saturates ? made_finite<kType>(joined) : joined);
                vectors[i] = load_lanes<kType>(rounded);
            }
        }
    }

    static LaneMask find(const std::byte* values, float wanted) {
        return bits_where(kCount, [&](int64_t lane) {
            const F32 x = load_lanes<kType>(values + lane * kSize);
            return (x == wanted) | is_nan(x);
        });
    }
};

template <Type kType>
inline constexpr RepeatKernels kOnReals{&Repeat<kType>::compare, &Repeat<kType>::select,
                                        &Repeat<kType>::reduce, &Repeat<kType>::find};

inline const RepeatKernels& of_repeat(Type type) {
    static constexpr RepeatKernels kOnIntegers{&Repeat<Type::kI32>::compare};
    return type == Type::kF16   ? kOnReals<Type::kF16>
           : type == Type::kF32 ? kOnReals<Type::kF32>
                                : kOnIntegers;
}

}  // namespace sunfleck::ascend::SUNFLECK_ISA
