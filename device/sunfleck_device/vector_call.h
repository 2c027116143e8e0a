// How a call of the vector unit is declared: its signature, and the row of compute_vector_table.h
// that computes it. A float parameter is the bit pattern of a float32.
#pragma once

#include "api/compute/common.h"
#include "sunfleck_device/compute_vector_table.h"

namespace sunfleck::device {

/// The faces that a VectorMode covers. Older kernels pass it as an int.
struct Faces {
    constexpr Faces(int mode) : bits(mode == 1 ? 0x3 : mode == 2 ? 0x5 : mode % 6 == 0 ? 1 : 0xF) {}
    constexpr Faces(VectorMode mode) : Faces(static_cast<int>(mode)) {}

    uint8_t bits;
};

/// What VectorRequest wants to know of a format.
template <class Format>
constexpr uint8_t integer_format(Format format) {
    return static_cast<uint32_t>(format) >= 8 ? static_cast<uint8_t>(format) : 0;
}

/// Hidden, or g++ would load its address from a table, which takes card time.
template <VectorFunction kFunction>
[[gnu::visibility("hidden")]] inline constexpr VectorFunction kStored = kFunction;

ALWI void on_vector_unit(const VectorRequest& request) { MATH((math_unit().vector(request))); }

#if defined(TRISC_MATH)
constexpr bool kIsMath = true;
#else
constexpr bool kIsMath = false;
#endif
#if defined(TRISC_PACK)
constexpr bool kIsPack = true;
#else
constexpr bool kIsPack = false;
#endif

/// What a call's template arguments, or its name, say.
struct VectorOptions {
    uint8_t integers = 0;
    bool approximate = false;
    /// Whether this CPU makes the call. The others skip it.
    bool is_ours = kIsMath;
    bool gives_floats = false;
};

/// `kIs32Bit` is the template argument for the width of Dst, where a call has one.
template <bool kIs32Bit = DST_ACCUM_MODE>
constexpr VectorOptions of_floats(bool approximate = false, bool is_ours = kIsMath) {
    require_width_of_dst<kIs32Bit>();
    return {0, approximate, is_ours};
}

template <DataFormat kFormat, bool kIs32Bit = DST_ACCUM_MODE>
constexpr VectorOptions of_format() {
    require_width_of_dst<kIs32Bit>();
    return {integer_format(kFormat)};
}

/// `VectorCall(...).in_place(dst).with(low, high).apply()`
class VectorCall {
public:
    ALWI VectorCall(const char* name, const char* init, const VectorFunction* function,
                    VectorOptions options)
        : request_{.name = name,
                   .init = init,
                   .function = function,
                   .approximate = options.approximate,
                   .integers_in = options.integers,
                   .integers_out = options.gives_floats ? uint8_t{0} : options.integers},
          is_ours_(options.is_ours) {}

    ALWI VectorCall& into(uint32_t out, uint32_t x, uint32_t y = kNotGiven,
                          uint32_t z = kNotGiven) {
        request_.out = out;
        request_.in[0] = x;
        request_.in[1] = y;
        request_.in[2] = z;
        return *this;
    }
    ALWI VectorCall& in_place(uint32_t dst) { return into(dst, dst); }
    ALWI VectorCall& on(Faces faces) {
        request_.faces = faces.bits;
        return *this;
    }
    ALWI VectorCall& with(uint32_t first = 0) {
        request_.parameter = first;
        return *this;
    }
    ALWI VectorCall& with(uint32_t first, uint32_t second, uint32_t third = 0) {
        if (is_ours_) {
            math_unit().set_vector_settings(second, third, kStepsOfAFace);
        }
        return with(first);
    }
    ALWI void apply() const {
        if (is_ours_) {
            math_unit().vector(request_);
        }
    }
    ALWI void apply(Across kind) const {
        if (is_ours_) {
            math_unit().vector_across(request_, kind);
        }
    }

private:
    VectorRequest request_;
    bool is_ours_;
};

/// Ours divide exactly, so they can stand in only if the card would get the right reciprocal.
ALWI void init_for_divisor(const char* name, uint32_t divisor, uint32_t reciprocal) {
    if (const float one =
            __builtin_bit_cast(float, divisor) * __builtin_bit_cast(float, reciprocal);
        one < 0.99F || one > 1.01F) {
        fail("not-modelled", {"the init's second argument must be the divisor's reciprocal"});
    }
    MATH((math_unit().vector_init(name)));
    MATH((math_unit().set_vector_settings(divisor, 0, kStepsOfAFace)));
}

}  // namespace sunfleck::device

/// What VectorRequest wants, from the id of a row of compute_vector_table.h.
#define SUNFLECK_ROW(ID) &sunfleck::device::kStored<sunfleck::device::VectorFunction::ID>
#define SUNFLECK_CALL(NAME, INIT, ID, ...) \
    sunfleck::device::VectorCall(#NAME, #INIT, SUNFLECK_ROW(ID), sunfleck::device::__VA_ARGS__)

// An init's template arguments repeat those of its call, and only the call's are looked at.
#define SUNFLECK_INIT(INIT)                                       \
    template <auto...>                                            \
    ALWI void INIT() {                                            \
        MATH((sunfleck::device::math_unit().vector_init(#INIT))); \
    }
#define SUNFLECK_INIT_ON_PACK(INIT)                               \
    template <auto...>                                            \
    ALWI void INIT() {                                            \
        PACK((sunfleck::device::math_unit().vector_init(#INIT))); \
    }

// The kinds of signature. Each has a head, and the options that follow from it.
// clang-format off
#define SUNFLECK_HEAD_PLAIN
#define SUNFLECK_OPTIONS_PLAIN of_floats()
#define SUNFLECK_HEAD_WIDTH template <bool kIs32Bit = DST_ACCUM_MODE>
#define SUNFLECK_OPTIONS_WIDTH of_floats<kIs32Bit>()
#define SUNFLECK_HEAD_FAST template <bool kFast = false, bool kIs32Bit = DST_ACCUM_MODE>
#define SUNFLECK_OPTIONS_FAST of_floats<kIs32Bit>(kFast)
#define SUNFLECK_HEAD_ON_PACK SUNFLECK_HEAD_WIDTH
#define SUNFLECK_OPTIONS_ON_PACK of_floats<kIs32Bit>(false, sunfleck::device::kIsPack)
#define SUNFLECK_HEAD_FORMAT template <DataFormat kFormat, bool kIs32Bit = DST_ACCUM_MODE>
#define SUNFLECK_OPTIONS_FORMAT of_format<kFormat, kIs32Bit>()
#define SUNFLECK_HEAD_INT32
#define SUNFLECK_OPTIONS_INT32 of_format<DataFormat::Int32>()
#define SUNFLECK_HEAD_UINT32
#define SUNFLECK_OPTIONS_UINT32 of_format<DataFormat::UInt32>()
#define SUNFLECK_HEAD_UINT16
#define SUNFLECK_OPTIONS_UINT16 of_format<DataFormat::UInt16>()

#define SUNFLECK_LAST_WORD(NAME) , uint32_t NAME
#define SUNFLECK_LATER_WORDS(NAME, ...) , uint32_t NAME __VA_OPT__(SUNFLECK_LAST_WORD(__VA_ARGS__))
#define SUNFLECK_WORDS(NAME, ...) , uint32_t NAME __VA_OPT__(SUNFLECK_LATER_WORDS(__VA_ARGS__))
// clang-format on

// A call of one, two or three tiles. The arguments after the row name its parameters.
#define SUNFLECK_ON_ONE(KIND, NAME, INIT, ID, ...)                                              \
    SUNFLECK_HEAD_##KIND ALWI void NAME(uint32_t dst __VA_OPT__(SUNFLECK_WORDS(__VA_ARGS__))) { \
        SUNFLECK_CALL(NAME, INIT, ID, SUNFLECK_OPTIONS_##KIND)                                  \
            .in_place(dst)                                                                      \
            .with(__VA_ARGS__)                                                                  \
            .apply();                                                                           \
    }
#define SUNFLECK_ON_TWO(KIND, NAME, INIT, ID, ...)                                              \
    SUNFLECK_HEAD_##KIND ALWI void NAME(uint32_t first, uint32_t second,                        \
                                        uint32_t out __VA_OPT__(SUNFLECK_WORDS(__VA_ARGS__))) { \
        SUNFLECK_CALL(NAME, INIT, ID, SUNFLECK_OPTIONS_##KIND)                                  \
            .into(out, first, second)                                                           \
            .with(__VA_ARGS__)                                                                  \
            .apply();                                                                           \
    }
#define SUNFLECK_ON_THREE(KIND, NAME, INIT, ID, ...)                                            \
    SUNFLECK_HEAD_##KIND ALWI void NAME(uint32_t first, uint32_t second, uint32_t third,        \
                                        uint32_t out __VA_OPT__(SUNFLECK_WORDS(__VA_ARGS__))) { \
        SUNFLECK_CALL(NAME, INIT, ID, SUNFLECK_OPTIONS_##KIND)                                  \
            .into(out, first, second, third)                                                    \
            .with(__VA_ARGS__)                                                                  \
            .apply();                                                                           \
    }

// The same, with an init of its own: NAME_init.
#define SUNFLECK_UNARY(KIND, NAME, ...) \
    SUNFLECK_INIT(NAME##_init) SUNFLECK_ON_ONE(KIND, NAME, NAME##_init, __VA_ARGS__)
#define SUNFLECK_BINARY(KIND, NAME, ...) \
    SUNFLECK_INIT(NAME##_init) SUNFLECK_ON_TWO(KIND, NAME, NAME##_init, __VA_ARGS__)
#define SUNFLECK_TERNARY(KIND, NAME, ...) \
    SUNFLECK_INIT(NAME##_init) SUNFLECK_ON_THREE(KIND, NAME, NAME##_init, __VA_ARGS__)
// NAME_pack and NAME_init_pack, which pack's CPU runs after tile_regs_wait.
#define SUNFLECK_UNARY_ON_PACK(NAME, ...)   \
    SUNFLECK_INIT_ON_PACK(NAME##_init_pack) \
    SUNFLECK_ON_ONE(ON_PACK, NAME##_pack, NAME##_init_pack, __VA_ARGS__)
