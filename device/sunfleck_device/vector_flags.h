// What the template arguments of the vector unit's older calls mean, in any release of tt-metal.
#pragma once

#include "sunfleck_device/vector_call.h"

namespace ckernel {

enum class InputClamping : uint8_t { None, ClampToNegative };
enum class ReciprocalDestAcc { BF16, FP32 };
enum class ReciprocalApproxMode { Default, Precise, Approximate };
enum class RsqrtMode { Default, Fast };

}  // namespace ckernel

namespace sunfleck::device {

/// The first flag that speaks of it decides.
constexpr bool is_approximate(bool otherwise) { return otherwise; }
template <class First, class... Rest>
constexpr bool is_approximate(bool otherwise, First first, Rest... rest) {
    if constexpr (__is_same(First, bool)) {
        return first;
    } else if constexpr (__is_same(First, RsqrtMode)) {
        return otherwise || first == RsqrtMode::Fast;
    } else if constexpr (__is_same(First, ReciprocalApproxMode)) {
        return first == First::Default ? otherwise : first == First::Approximate;
    } else {
        return is_approximate(otherwise, rest...);
    }
}

/// The faces that the first template argument names, if it is a mode and not a flag.
constexpr uint8_t leading_faces() { return Faces(VectorMode::RC).bits; }
template <class First, class... Rest>
constexpr uint8_t leading_faces(First first, Rest... /*rest*/) {
    return __is_same(First, bool) ? leading_faces() : Faces(first).bits;
}

template <class... Flags>
constexpr bool rounds_to_nearest(Flags... flags) {
    return (... || (__is_same(Flags, DstRoundingMode) && flags != Flags{}));
}

constexpr uint32_t kBitsOfOne = 0x3F80'0000;

/// Today's are <approx, scale_en, clamping, iterations> for the call and <approx, scale, clamping>
/// for its init. Older releases have another bool after the first.
struct ExponentialFlags {
    template <class... Flags>
    constexpr explicit ExponentialFlags(Flags... flags) {
        (take(flags), ...);
    }

    /// The approximate version takes its init's scale instead.
    constexpr bool heeds_scale() const {
        return leading_bools > 2 ? bools[2] : bools[1] && !bools[0];
    }

    bool bools[8]{};
    uint32_t leading_bools = 0;
    /// The init's scale or the call's iterations; 0 if it is not given.
    uint32_t number = 0;

private:
    constexpr void take(bool flag) {
        if (!is_past_bools_) {
            bools[leading_bools++] = flag;
        }
    }
    constexpr void take(InputClamping /*clamping*/) { is_past_bools_ = true; }
    template <class Number>
    constexpr void take(Number value) {
        is_past_bools_ = true;
        number = value;
    }

    bool is_past_bools_ = false;
};

template <auto... kFlags>
ALWI void init_exponential(const char* precise_name, const char* approximate_name) {
    constexpr ExponentialFlags kGiven(kFlags...);
    math_unit().vector_init(kGiven.bools[0] ? approximate_name : precise_name);
    if constexpr (kGiven.bools[0] && kGiven.number != 0) {
        math_unit().set_vector_settings(kGiven.number, 0, kStepsOfAFace);
    }
}

template <auto... kFlags>
ALWI void exponential(const char* name, const char* init, const VectorFunction* function,
                      uint32_t dst, Faces faces, uint16_t scale) {
    constexpr ExponentialFlags kGiven(kFlags...);
    constexpr uint32_t kSteps = kGiven.number != 0 ? kGiven.number : kStepsOfAFace;
    if constexpr (kSteps > kStepsOfAFace) {
        static_assert(kSteps % kStepsOfAFace == 0 && kSteps <= 4 * kStepsOfAFace,
                      "Sunfleck models at most 8 iterations, or 16, 24 or 32");
        if (faces.bits != 1) {
            fail("not-modelled", {"{} iterations are modelled only in VectorMode::None", kSteps});
        }
        faces.bits = (1U << kSteps / kStepsOfAFace) - 1;
    } else if constexpr (kSteps < kStepsOfAFace) {
        math_unit().set_vector_settings(kNotGiven, kNotGiven, kSteps);
    }
    if (!kGiven.heeds_scale() && uint32_t{scale} << 16 != kBitsOfOne) {
        common().report(
            "vector-flags", {"the card does not use this call's scale"},
            "set the flag scale_en, or for the approximate version give exp_tile_init the scale");
    }
    math_unit().vector({name,
                        init,
                        function,
                        dst,
                        {dst, kNotGiven, kNotGiven},
                        kGiven.heeds_scale() ? uint32_t{scale} << 16 : kBitsOfOne,
                        faces.bits,
                        kGiven.bools[0]});
}

}  // namespace sunfleck::device
