#include "math/vector_unit.hpp"

#include "math/cells.hpp"
#include "math/elementary.hpp"

namespace sunfleck::math::SUNFLECK_ISA {
namespace {

using namespace lanes;

/// How a float result gets into a 16-bit Dst.
enum Store : uint8_t {
    kTruncate,
    kRound,
    kBits,  ///< Truncated, but with denormals and NaNs left as they are, on the way in too.
};

struct Function {
    const char* name;
    Store store;
    F32 (*compute)(F32 x, F32 y, F32 z);
};

SUNFLECK_LANEWISE F32 one_if(I32 condition) { return F32(condition & I32(splat(1.F))); }

/// Toward zero, saturating. A NaN gives 0.
U32 to_integer(F32 x, Format format) {
    x = I32(abs(x)) > int32_t{kExponent} ? F32{} : x;
    if (format == Format::kInt32) {
        const I32 value = to_int(min(max(x, splat(-0x1p31F)), splat(0x1.fffffep30F)));
        return x >= 0x1p31F ? splat(kMagnitude) : U32(value);
    }
    const U32 value = __builtin_convertvector(min(max(x, F32{}), splat(0x1.fffffep31F)), U32);
    return x >= 0x1p32F ? splat(~0U) : value;
}

F32 typecast(F32 x, F32 formats, F32 /*unused*/) {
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

#define SUNFLECK_OF(...) \
    [](F32 x, [[maybe_unused]] F32 y, [[maybe_unused]] F32 z) -> F32 { return __VA_ARGS__; }

const Function kFunctions[] = {
    {"fill", kBits, SUNFLECK_OF(x)},
    {"where", kBits, SUNFLECK_OF((U32(x) & kMagnitude) != 0 ? y : z)},
    {"where_int", kBits, SUNFLECK_OF(U32(x) != 0 ? y : z)},
    {"add_int", kBits, SUNFLECK_OF(F32(U32(x) + U32(y)))},
    {"mul_int", kBits, SUNFLECK_OF(F32(U32(x) * U32(y)))},
    {"typecast", kRound, typecast},

    {"add", kTruncate, SUNFLECK_OF(x + y)},
    {"sub", kTruncate, SUNFLECK_OF(x - y)},
    {"rsub", kTruncate, SUNFLECK_OF(y - x)},
    {"mul", kRound, SUNFLECK_OF(x* y)},
    {"scale", kTruncate, SUNFLECK_OF(x* y)},
    {"div", kRound, SUNFLECK_OF(x / y)},
    {"square", kTruncate, SUNFLECK_OF(x* x)},
    {"negative", kTruncate, SUNFLECK_OF(-x)},
    {"abs", kTruncate, SUNFLECK_OF(abs(x))},
    {"sign", kTruncate, SUNFLECK_OF(one_if(x > 0) - one_if(x < 0))},
    {"max", kTruncate, SUNFLECK_OF(max(y, x))},
    {"min", kTruncate, SUNFLECK_OF(min(y, x))},
    {"relu_max", kTruncate, SUNFLECK_OF(max(F32{}, min(y, x)))},
    {"leaky_relu", kTruncate, SUNFLECK_OF(x < 0 ? x * y : x)},
    {"trunc", kTruncate, SUNFLECK_OF(truncated(x))},
    {"floor", kTruncate, SUNFLECK_OF(truncated(x) - one_if(truncated(x) > x))},
    {"ceil", kTruncate, SUNFLECK_OF(truncated(x) < x ? truncated(x) + 1 : truncated(x))},
    {"eq", kTruncate, SUNFLECK_OF(one_if(x == y))},
    {"ne", kTruncate, SUNFLECK_OF(one_if(x != y))},
    {"lt", kTruncate, SUNFLECK_OF(one_if(x < y))},
    {"le", kTruncate, SUNFLECK_OF(one_if(x <= y))},
    {"gt", kTruncate, SUNFLECK_OF(one_if(x > y))},
    {"ge", kTruncate, SUNFLECK_OF(one_if(x >= y))},

    {"recip", kRound, SUNFLECK_OF(1 / x)},
    {"sqrt", kRound, SUNFLECK_OF(square_root(x))},
    {"rsqrt", kRound, SUNFLECK_OF(1 / square_root(x))},
    {"exp", kRound, SUNFLECK_OF(exponential(x* y))},
    {"exp2", kRound, SUNFLECK_OF(power_of_two(x))},
    {"expm1", kRound, SUNFLECK_OF(exponential_less_one(x))},
    {"log", kRound, SUNFLECK_OF(logarithm(x))},
    {"log1p", kRound, SUNFLECK_OF(logarithm_of_one_plus(x))},
    {"power", kRound, SUNFLECK_OF(power(x, y))},
    {"tanh", kRound, SUNFLECK_OF(hyperbolic_tangent(x))},
    {"sigmoid", kRound, SUNFLECK_OF(sigmoid(x))},
    {"silu", kRound, SUNFLECK_OF(x* sigmoid(x))},
    {"gelu", kRound, SUNFLECK_OF(x / 2 * error_complement(x * -0.707106781F))},
    {"erf", kRound, SUNFLECK_OF(error_function(x))},
    {"erfc", kRound, SUNFLECK_OF(error_complement(x))},
    {"sin", kRound, SUNFLECK_OF(sine(x, 0))},
    {"cos", kRound, SUNFLECK_OF(sine(x, 1))},
    {"tan", kRound, SUNFLECK_OF(sine(x, 0) / sine(x, 1))},
    {"atan", kRound, SUNFLECK_OF(arc_tangent(x))},
    {"asin", kRound, SUNFLECK_OF(arc_tangent(x / square_root((1 - x) * (1 + x))))},
    {"acos", kRound, SUNFLECK_OF(2 * arc_tangent(square_root((1 - x) / (1 + x))))},
};

}  // namespace

std::optional<VectorFunction> vector_function(std::string_view name) {
    for (const Function& function : kFunctions) {
        if (function.name == name) {
            return static_cast<VectorFunction>(&function - kFunctions);
        }
    }
    return std::nullopt;
}

void apply(VectorFunction which, const VectorCall& call) {
    const Function function = kFunctions[static_cast<size_t>(which)];
    const DstTile out = call.out;
    const uint32_t integer_shift = out.wide() ? 0 : 16;
    const bool as_is = function.store == kBits;
    const auto read = [&](const DstTile& tile, uint32_t first) __attribute__((always_inline)) {
        if (tile.cells == nullptr) {
            return F32(splat(call.parameter));
        }
        const U32 bits = load_cells(tile, first);
        return F32(call.integers_in ? bits >> integer_shift
                   : as_is          ? bits
                                    : flush_to_signed_zero(bits));
    };
    for (uint32_t first = 0; first < kTileElements; first += kLanes) {
        if ((call.faces >> (first / kFaceElements) & 1) == 0) {
            store_cells(out, first, load_cells(out, first));
            continue;
        }
        U32 bits = U32(function.compute(read(call.in[0], first), read(call.in[1], first),
                                        read(call.in[2], first)));
        if (call.integers_out) {
            store_cells(out, first, bits << integer_shift);
            continue;
        }
        if (!as_is) {
            bits = I32(bits & kMagnitude) > int32_t{kExponent} ? splat(kQuietNan)
                                                               : flush_to_signed_zero(bits);
        }
        bits = function.store == kRound ? round_to(out.kind, bits) : bits;
        store_cells(out, first, out.kind == DstKind::kFloat16 ? truncate_to_half(bits) : bits);
    }
}

}  // namespace sunfleck::math::SUNFLECK_ISA
