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

#define SUNFLECK_FUNCTION(id, arithmetic, store, ...) \
    {store,                                           \
     [](F32 x, [[maybe_unused]] F32 y, [[maybe_unused]] F32 z) -> F32 { return arithmetic; }},
const Function kFunctions[] = {SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_FUNCTION)};
#undef SUNFLECK_FUNCTION

}  // namespace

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
