#include "math/vector_unit.hpp"

#include "math/cells.hpp"
#include "math/elementary.hpp"
#include "math/special.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

/// How a float result gets into a 16-bit Dst.
enum Store : uint8_t {
    kTruncate,
    kRound,
    kRoundAway,
    kBits,  ///< Truncated, but with denormals and NaNs left as they are, on the way in too.
};

struct Function {
    Store store;
    F32 (*compute)(F32 x, F32 y, F32 z, F32 w, bool is_signed, bool is_wide);
};

SUNFLECK_LANEWISE F32 one_if(I32 condition) { return F32(condition & I32(splat(1.F))); }

template <class... Numbers, class... Vectors>
F32 each_lane(double (*function)(Numbers...), Vectors... operands) {
    F32 results{};
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        results[lane] = static_cast<float>(function(operands[lane]...));
    }
    return results;
}

F32 each_lane(int32_t (*function)(int32_t, int32_t), F32 x, F32 y) {
    I32 results{};
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
        results[lane] = function(I32(x)[lane], I32(y)[lane]);
    }
    return F32(results);
}

// These three are for integers.
I32 is_less(F32 x, F32 y, bool is_signed) { return is_signed ? I32(x) < I32(y) : U32(x) < U32(y); }

F32 clamp_from_zero(F32 x, F32 limit, bool is_signed) {
    return is_signed ? F32(max(I32{}, min(I32(x), I32(limit)))) : F32(min(U32(x), U32(limit)));
}

F32 shifted_right(F32 x, F32 count, bool is_signed) {
    const U32 bits = min(U32(count), splat(31U));
    return is_signed ? F32(I32(x) >> I32(bits)) : F32(U32(x) >> bits);
}

I32 is_close(F32 x, F32 y, F32 relative, F32 absolute) {
    return (x == y) | ((abs(x - y) <= absolute + relative * abs(y)) & (abs(x - y) < kInfinity));
}

F32 next_after(F32 x, F32 toward, uint32_t unit) {
    const U32 moved = (x < toward) == (x > 0) ? U32(x) + unit : U32(x) - unit;
    return is_nan(x) | is_nan(toward) ? x + toward
           : x == toward              ? toward
           : x == 0                   ? F32{}
                                      : F32(moved);
}

/// Ties go away from zero.
F32 quantised(F32 x) {
    const F32 magnitude = min(abs(x), splat(127.F));
    return F32(to_int(with_sign(magnitude + 0.5F, U32(x))));
}

F32 soft_plus(F32 x) { return max(F32{}, x) + logarithm_of_one_plus(exponential(-abs(x))); }

// The card has the limits of these two gates built in.
F32 clamped_glu(F32 gate, F32 up) {
    const F32 limit = splat(10.F);
    return min(limit, gate) * sigmoid(min(limit, gate)) * min(limit, max(-limit, up));
}

F32 situ_glu(F32 gate, F32 up) {
    return 4 * hyperbolic_tangent(gate / 4) * sigmoid(gate) * 25 * hyperbolic_tangent(up / 25);
}

/// Toward zero, saturating. A NaN gives 0.
U32 to_integer(F32 x, Format format) {
    x = is_nan(x) ? F32{} : x;
    if (format == Format::kInt32) {
        const I32 value = to_int(min(max(x, splat(-0x1p31F)), splat(0x1.fffffep30F)));
        return x >= 0x1p31F ? splat(kMagnitude) : U32(value);
    }
    const U32 value = __builtin_convertvector(min(max(x, F32{}), splat(0x1.fffffep31F)), U32);
    return x >= 0x1p32F ? splat(~0U) : value;
}

/// The kernel's header has checked that both formats are ours.
F32 typecast(F32 x, F32 formats) {
    const auto from = static_cast<Format>(U32(formats)[0] >> 8);
    const auto to = static_cast<Format>(U32(formats)[0] & 0xFFU);
    if (is_float(to)) {
        const F32 value = is_float(from)           ? x
                          : from == Format::kInt32 ? to_float(I32(x))
                                                   : __builtin_convertvector(U32(x), F32);
        return F32(round_to(to == Format::kBfloat16  ? DstKind::kBfloat16
                            : to == Format::kFloat16 ? DstKind::kFloat16
                                                     : DstKind::kFloat32,
                            U32(value)));
    }
    U32 value = is_float(from) ? to_integer(x, to) : U32(x);
    if (element_bytes(to) < 4) {
        value = from == Format::kInt32 ? U32(max(I32(value), I32{})) : value;
        value = min(value, splat(to == Format::kUint8 ? 0xFFU : 0xFFFFU));
    }
    return F32(value);
}

#define SUNFLECK_FUNCTION(id, arithmetic, store, ...)                                  \
    {store,                                                                            \
     [](F32 x, [[maybe_unused]] F32 y, [[maybe_unused]] F32 z, [[maybe_unused]] F32 w, \
        [[maybe_unused]] bool is_signed,                                               \
        [[maybe_unused]] bool is_wide) -> F32 { return arithmetic; }},
const Function kFunctions[] = {SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_FUNCTION)};
#undef SUNFLECK_FUNCTION

}  // namespace

void apply(VectorFunction which, const VectorCall& call) {
    const Function function = kFunctions[static_cast<size_t>(which)];
    const DstTile out = call.out;
    const uint32_t integer_shift = out.wide() ? 0 : 16;
    const bool as_is = function.store == kBits;
    uint32_t words[4]{};
    for (uint32_t input = 0, next = 0; input < 4 && next < 3; ++input) {
        words[input] = input < 3 && call.in[input].cells != nullptr ? 0 : call.parameters[next++];
    }
    const auto read = [&](uint32_t input, uint32_t first) __attribute__((always_inline)) {
        const DstTile& tile = call.in[input];
        if (tile.cells == nullptr) {
            return F32(splat(words[input]));
        }
        const U32 bits = load_cells(tile, first);
        return F32(call.integers_in ? bits >> (tile.wide() ? 0 : 16)
                   : as_is          ? bits
                                    : flush_to_signed_zero(bits));
    };
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        if ((call.faces >> (first / kFaceElements) & 1) == 0) {
            store_cells(out, first, load_cells(out, first));
            continue;
        }
        U32 bits = U32(function.compute(read(0, first), read(1, first), read(2, first),
                                        F32(splat(words[3])), call.is_signed, out.wide()));
        if (call.integers_out) {
            bits <<= integer_shift;
        } else {
            if (!as_is) {
                bits = is_nan(F32(bits)) ? splat(kQuietNan) : flush_to_signed_zero(bits);
            }
            // One more in the last place breaks a tie, and changes no other result.
            const bool breaks_ties = function.store == kRoundAway && !out.wide();
            bits = breaks_ties && out.kind == DstKind::kBfloat16
                       ? bits + (U32((bits & 0xFFFFU) == 0x8000U) & 1U)
                       : bits;
            bits = function.store == kRound || breaks_ties ? round_to(out.kind, bits) : bits;
            bits = out.kind == DstKind::kFloat16 ? truncate_to_half(bits) : bits;
        }
        if (call.steps < 8) [[unlikely]] {
            const U32 cell = lane_numbers() + first % kFaceElements;
            bits =
                cell / (4 * kFaceSide) * 2 + cell % 2 < call.steps ? bits : load_cells(out, first);
        }
        store_cells(out, first, bits);
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
