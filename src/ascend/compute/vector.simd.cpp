// Each operation is a formula on whole vectors. Results do not depend on the instruction set: no
// operation is fused, and each result is rounded once, to its type.
#include "ascend/compute/vector_kernels.hpp"
#include "ascend/compute/vector_lanes.hpp"
#include "ascend/compute/vector_repeats.hpp"
#include "ascendc/vector_issue.h"

namespace sunfleck::ascend::SUNFLECK_ISA {
namespace {

using enum Type;

/// One vector's place in each operand.
struct Places {
    std::byte* to;
    const std::byte* first;
    const std::byte* second;
    const std::byte* old;
};

/// Calls `step(places)` for each vector. The last, if it is short, goes through padded copies.
template <int64_t kToBits, int64_t kFromBits, class Step>
SUNFLECK_LANEWISE void for_each_vector(const Elements& elements, int64_t count, Step step) {
    constexpr int64_t kTo = lanes::kLanes * kToBits / 8;
    constexpr int64_t kFrom = lanes::kLanes * kFromBits / 8;
    // A source that is absent is not read, but its pointer still moves.
    const std::byte* some = elements.first != nullptr ? elements.first : elements.to;
    Places at{elements.to, some, elements.second != nullptr ? elements.second : some,
              elements.old != nullptr ? elements.old : elements.to};
    std::byte padded[3][lanes::kVectorBytes];
    std::byte* last = nullptr;
    for (int64_t left = count; left > 0; left -= lanes::kLanes) {
        if (left < lanes::kLanes) [[unlikely]] {
            __builtin_memset(padded, 0, sizeof padded);
            __builtin_memcpy(padded[0], at.first, left * kFromBits / 8);
            __builtin_memcpy(padded[1], at.second, left * kFromBits / 8);
            __builtin_memcpy(padded[2], at.old, left * kToBits / 8);
            last = at.to;
            at = {padded[2], padded[0], padded[1], padded[2]};
        }
        step(at);
        at = {at.to + kTo, at.first + kFrom, at.second + kFrom, at.old + kTo};
    }
    if (last != nullptr) {
        __builtin_memcpy(last, padded[2], count % lanes::kLanes * kToBits / 8);
    }
}

/// What a formula may use. Only what it does use is loaded.
template <Type kTo, Type kFrom>
struct Operands {
    static constexpr bool kIsSigned = kFrom == kI16 || kFrom == kI32;
    using Vector = decltype(load_lanes<kFrom>(nullptr));

    [[gnu::always_inline]] Vector a() const { return load_lanes<kFrom>(at.first); }
    [[gnu::always_inline]] Vector b() const { return load_lanes<kFrom>(at.second); }
    [[gnu::always_inline]] auto old() const { return load_lanes<kTo>(at.old); }

    const Places& at;
    Vector scalar;
    const Elements& call;
};

template <Type kTo, Type kFrom, class Formula>
void apply(const Elements& elements) {
    uint32_t scalars[lanes::kLanes] = {static_cast<uint32_t>(elements.scalar)};
    const auto scalar = lanes::splat(load_lanes<kFrom>(scalars)[0]);
    for_each_vector<facts(kTo).bits, facts(kFrom).bits>(
        elements, elements.count, [&](const Places& at) {
            store_lanes<kTo>(at.to, Formula()(Operands<kTo, kFrom>{at, scalar, elements}));
        });
}

template <class Vector>
SUNFLECK_LANEWISE Vector relu(Vector x) {
    return larger(Vector{}, x);
}
SUNFLECK_LANEWISE F32 as_real(F32 x) { return x; }
SUNFLECK_LANEWISE F32 as_real(U32 x) { return lanes::to_float(I32(x)); }

/// The library's exponential stops at the normal floats, so a tiny result is made as a square.
SUNFLECK_LANEWISE F32 exponential(F32 x) {
    const F32 power = lanes::exponential(x < -80 ? x * 0.5F : x);
    return is_nan(x) ? x : x < -80 ? power * power : power;
}

SUNFLECK_LANEWISE F32 logarithm(F32 x) {
    const auto tiny = x < 0x1p-126F;
    const F32 value = lanes::logarithm(tiny ? x * 0x1p32F : x);
    return tiny ? value - 32 * lanes::kLn2 : value;
}

template <class In>
SUNFLECK_LANEWISE U32 shift_right(const In& in) {
    const uint32_t places = in.scalar[0];
    if constexpr (!In::kIsSigned) {
        return places < 32 ? in.a() >> places : U32{};
    } else {
        const auto shifted = [&](uint32_t by) {
            return U32(I32(in.a()) >> static_cast<int>(by < 31 ? by : 31));
        };
        return in.call.mode != 0 && places != 0 ? shifted(places) + (shifted(places - 1) & 1)
                                                : shifted(places);
    }
}

SUNFLECK_LANEWISE float dequant_scale(const Elements& call) {
    return __builtin_bit_cast(float, static_cast<uint32_t>(call.scalar));
}

#define SUNFLECK_FORMULA(Name, ...)                                  \
    struct Name {                                                    \
        template <class In>                                          \
        [[gnu::always_inline]] auto operator()(const In& in) const { \
            return __VA_ARGS__;                                      \
        }                                                            \
    }
SUNFLECK_FORMULA(Add, in.a() + in.b());
SUNFLECK_FORMULA(Sub, in.a() - in.b());
SUNFLECK_FORMULA(Mul, in.a() * in.b());
SUNFLECK_FORMULA(Div, in.a() / in.b());
SUNFLECK_FORMULA(Max, larger(in.a(), in.b()));
SUNFLECK_FORMULA(Min, smaller(in.a(), in.b()));
SUNFLECK_FORMULA(And, in.a() & in.b());
SUNFLECK_FORMULA(Or, in.a() | in.b());
SUNFLECK_FORMULA(AddRelu, relu(as_real(in.a()) + as_real(in.b())));
SUNFLECK_FORMULA(SubRelu, relu(as_real(in.a()) - as_real(in.b())));
SUNFLECK_FORMULA(Adds, in.a() + in.scalar);
SUNFLECK_FORMULA(Muls, in.a() * in.scalar);
SUNFLECK_FORMULA(Maxs, larger(in.a(), in.scalar));
SUNFLECK_FORMULA(Mins, smaller(in.a(), in.scalar));
SUNFLECK_FORMULA(LeakyRelu, in.a() < 0 ? in.a() * in.scalar : in.a());
SUNFLECK_FORMULA(ShiftLeft, in.scalar[0] < 32 ? in.a() << in.scalar[0] : U32{});
SUNFLECK_FORMULA(ShiftRight, shift_right(in));
SUNFLECK_FORMULA(Exp, exponential(in.a()));
SUNFLECK_FORMULA(Ln, logarithm(in.a()));
SUNFLECK_FORMULA(Abs, lanes::abs(in.a()));
SUNFLECK_FORMULA(Reciprocal, 1 / in.a());
SUNFLECK_FORMULA(Sqrt, lanes::square_root(in.a()));
SUNFLECK_FORMULA(Rsqrt, 1 / lanes::square_root(in.a()));
SUNFLECK_FORMULA(Relu, relu(in.a()));
SUNFLECK_FORMULA(Not, ~in.a());
SUNFLECK_FORMULA(Axpy, in.a() * in.scalar + in.old());
SUNFLECK_FORMULA(MulAddDst, in.a() * in.b() + in.old());
SUNFLECK_FORMULA(FusedMulAdd, in.a() * in.old() + in.b());
SUNFLECK_FORMULA(MulAddRelu, relu(in.a() * in.old() + in.b()));
SUNFLECK_FORMULA(AddDeqRelu, relu(as_real(in.a() + in.b()) * dequant_scale(in.call)));
SUNFLECK_FORMULA(Duplicate, in.scalar);
SUNFLECK_FORMULA(Copy, in.a());
#undef SUNFLECK_FORMULA

template <Type kTo, Type kFrom>
void cast(const Elements& elements) {
    const auto mode = static_cast<RoundMode>(elements.mode);
    const int64_t count = elements.count * (kTo == kI4 || kFrom == kI4 ? 2 : 1);
    for_each_vector<facts(kTo).bits, facts(kFrom).bits>(elements, count, [&](const Places& at) {
        const auto x = load_lanes<kFrom>(at.first);
        if constexpr (kFrom == kI32 && kTo == kF16) {
            store_lanes<kTo>(at.to, as_real(x) * dequant_scale(elements));
        } else if constexpr (kFrom == kF32 && kTo == kF32) {
            store_lanes<kTo>(at.to, whole(x, mode));
        } else {
            store_lanes<kTo>(at.to, as_real(x), mode);
        }
    });
}

/// Keeps the top 24 bits of the size, and lets the mode decide about the rest.
float integer_to_float(int64_t value, RoundMode mode) {
    const uint64_t size = value < 0 ? 0 - static_cast<uint64_t>(value) : value;
    const int dropped = size >> 24 == 0 ? 0 : 40 - __builtin_clzll(size);
    const uint64_t step = uint64_t{1} << dropped;
    const uint64_t rest = size & (step - 1);
    const bool away = mode == RoundMode::CAST_FLOOR   ? rest != 0 && value < 0
                      : mode == RoundMode::CAST_CEIL  ? rest != 0 && value > 0
                      : mode == RoundMode::CAST_ROUND ? 2 * rest >= step
                      : mode == RoundMode::CAST_TRUNC ? false
                                                      : 2 * rest + (size >> dropped & 1) > step;
    const auto rounded = static_cast<float>(size - rest + (away ? step : 0));
    return value < 0 ? -rounded : rounded;
}

/// The conversions that lanes of 32 bits cannot hold.
template <class To, class From>
void cast_singly(const Elements& elements) {
    const auto mode = static_cast<RoundMode>(elements.mode);
    for (int64_t i = 0; i < elements.count; ++i) {
        const auto x = lanes::load<From>(elements.first + i * sizeof(From));
        To result;
        if constexpr (std::is_same_v<To, float>) {
            result = integer_to_float(x, mode);
        } else if constexpr (std::is_same_v<From, float>) {
            const float rounded = whole(lanes::splat(x), mode)[0];
            result = rounded >= 0x1p63F    ? INT64_MAX
                     : rounded >= -0x1p63F ? static_cast<int64_t>(rounded)
                     : rounded < 0         ? INT64_MIN
                                           : 0;
        } else if constexpr (sizeof(To) < sizeof(From)) {
            result = static_cast<To>(x > INT32_MAX ? INT32_MAX : x < INT32_MIN ? INT32_MIN : x);
        } else {
            result = x;
        }
        lanes::store(elements.to + i * sizeof(To), result);
    }
}

void int32_to_float(const Elements& elements) {
    const bool is_nearest = elements.mode <= static_cast<uint8_t>(RoundMode::CAST_RINT);
    (is_nearest ? cast<kF32, kI32> : cast_singly<float, int32_t>)(elements);
}

// Sets of RoundModes.
constexpr uint8_t kExact = 0b0000001;
constexpr uint8_t kNamed = 0b0111110;
constexpr uint8_t kEither = kExact | kNamed;

template <Type kTo, Type kFrom>
constexpr Variant casting(uint8_t modes) {
    return {kTo, kFrom, &cast<kTo, kFrom>, modes};
}

constexpr Variant kCasts[] = {
    casting<kF16, kF32>(UINT8_MAX),
    casting<kF32, kF16>(kExact),
    casting<kBf16, kF32>(kNamed),
    casting<kF32, kBf16>(kExact),
    casting<kF32, kF32>(kNamed),
    casting<kI32, kF32>(kNamed),
    casting<kI16, kF32>(kNamed),
    {kI64, kF32, &cast_singly<int64_t, float>, kNamed},
    casting<kI32, kF16>(kNamed),
    casting<kI16, kF16>(kNamed),
    casting<kI8, kF16>(kEither),
    casting<kU8, kF16>(kEither),
    casting<kI4, kF16>(kEither),
    casting<kI32, kBf16>(kNamed),
    casting<kF16, kI4>(kExact),
    casting<kF16, kI8>(kExact),
    casting<kF16, kU8>(kExact),
    casting<kF16, kI16>(kEither),
    casting<kF32, kI16>(kExact),
    {kF32, kI32, &int32_to_float, kEither},
    casting<kF16, kI32>(UINT8_MAX),
    casting<kI16, kI32>(kExact),
    {kI64, kI32, &cast_singly<int64_t, int32_t>, kExact},
    {kF32, kI64, &cast_singly<float, int64_t>, kNamed},
    {kI32, kI64, &cast_singly<int32_t, int64_t>, kExact},
};

template <class Formula, Type kTo, Type kFrom = kTo>
constexpr Variant kVariant{kTo, kFrom, &apply<kTo, kFrom, Formula>};

template <const Variant&... kEach>
Variants listing() {
    static constexpr Variant kAll[] = {kEach...};
    return {kAll, sizeof...(kEach)};
}

template <class Formula, Type... kTypes>
Variants on() {
    return listing<kVariant<Formula, kTypes>...>();
}
template <class Formula>
Variants on_reals() {
    return on<Formula, kF16, kF32>();
}
template <class Formula>
Variants on_numbers() {
    return on<Formula, kF16, kF32, kI16, kI32>();
}
template <class Formula>
Variants on_integers() {
    return on<Formula, kI16, kU16, kI32, kU32>();
}
template <class Formula>
Variants widening() {
    return listing<kVariant<Formula, kF16>, kVariant<Formula, kF32>,
                   kVariant<Formula, kF32, kF16>>();
}
template <class Formula>
Variants narrowing() {
    return listing<kVariant<Formula, kF16, kF32>, kVariant<Formula, kI8, kF16>,
                   kVariant<Formula, kI8, kI16>>();
}

template <class Formula, Type kType>
constexpr Variant kMoving{kType, kType, &apply<bits_like(kType), bits_like(kType), Formula>};
template <class Formula>
Variants on_words() {
    return listing<kMoving<Formula, kF16>, kMoving<Formula, kBf16>, kMoving<Formula, kF32>,
                   kMoving<Formula, kI16>, kMoving<Formula, kU16>, kMoving<Formula, kI32>,
                   kMoving<Formula, kU32>>();
}

Variants of_call(detail::VectorOp op) {
    using enum detail::VectorOp;
    // clang-format off
    switch (op) {
        case kAdd: return on_numbers<Add>();
        case kSub: return on_numbers<Sub>();
        case kMul: return on_numbers<Mul>();
        case kDiv: return on_reals<Div>();
        case kMax: return on_numbers<Max>();
        case kMin: return on_numbers<Min>();
        case kAnd: return on_integers<And>();
        case kOr: return on_integers<Or>();
        case kAddRelu: return on<AddRelu, kF16, kF32, kI16>();
        case kSubRelu: return on<SubRelu, kF16, kF32, kI16>();
        case kAdds: return on_numbers<Adds>();
        case kMuls: return on_numbers<Muls>();
        case kMaxs: return on_numbers<Maxs>();
        case kMins: return on_numbers<Mins>();
        case kLeakyRelu: return on_reals<LeakyRelu>();
        case kShiftLeft: return on_integers<ShiftLeft>();
        case kShiftRight: return on_integers<ShiftRight>();
        case kExp: return on_reals<Exp>();
        case kLn: return on_reals<Ln>();
        case kAbs: return on_reals<Abs>();
        case kReciprocal: return on_reals<Reciprocal>();
        case kSqrt: return on_reals<Sqrt>();
        case kRsqrt: return on_reals<Rsqrt>();
        case kRelu: return on<Relu, kF16, kF32, kI32>();
        case kNot: return on_integers<Not>();
        case kAxpy: return widening<Axpy>();
        case kMulAddDst: return widening<MulAddDst>();
        case kFusedMulAdd: return on_reals<FusedMulAdd>();
        case kMulAddRelu: return on_reals<MulAddRelu>();
        case kAddReluCast: return narrowing<AddRelu>();
        case kSubReluCast: return narrowing<SubRelu>();
        case kMulCast: return listing<kVariant<Mul, kI8, kF16>, kVariant<Mul, kU8, kF16>>();
        case kAddDeqRelu: return listing<kVariant<AddDeqRelu, kF16, kI32>>();
        case kDuplicate: return on_words<Duplicate>();
        case kCopy: return on_words<Copy>();
        case kCast: return {kCasts, sizeof kCasts / sizeof kCasts[0]};
        default: return {};
    }
    // clang-format on
}

template <class Formula>
Variants on_stored() {
    return on<Formula, kF32, kF16, kBf16, kI32, kI16, kI8>();
}

Variants of_atomic(detail::op::SetAtomic::How how) {
    using enum detail::op::SetAtomic::How;
    return how == kAdd ? on_stored<Add>() : how == kMax ? on_stored<Max>() : on_stored<Min>();
}

template <Type kType>
void saturate_as(std::byte* values, int64_t count) {
    constexpr int64_t kBits = facts(kType).bits;
    for_each_vector<kBits, kBits>({values, values, nullptr, 0, count}, count, [](const Places& at) {
        store_lanes<kType>(at.to, made_finite<kType>(load_lanes<kType>(at.first)));
    });
}

void saturate(Type type, std::byte* values, int64_t count) {
    (type == kF16    ? saturate_as<kF16>
     : type == kBf16 ? saturate_as<kBf16>
                     : saturate_as<kF32>)(values, count);
}

uint64_t digest(uint64_t seed, const std::byte* data, int64_t bytes) {
    // Several chains, so that no multiplication waits for the one before.
    constexpr int kChains = 4;
    constexpr int64_t kStep = int64_t{kChains} * lanes::kVectorBytes;
    const auto mix = [&](uint64_t word) {
        seed = (seed ^ word) * 0x9e3779b97f4a7c15ULL;
        seed ^= seed >> 29;
    };
    int64_t at = 0;
    if (bytes >= kStep) {
        U32 chains[kChains] = {};
        for (; at + kStep <= bytes; at += kStep) {
            SUNFLECK_UNROLL
            for (int chain = 0; chain < kChains; ++chain) {
                const U32 words = lanes::load(data + at + int64_t{chain} * lanes::kVectorBytes);
                const U32 product = (chains[chain] ^ words) * 0x9e3779b1U;
                chains[chain] = product ^ product >> 15;
            }
        }
        for (int64_t word = 0; word < kStep; word += 8) {
            mix(lanes::load<uint64_t>(reinterpret_cast<const std::byte*>(chains) + word));
        }
    }
    for (; at + 8 <= bytes; at += 8) {
        mix(lanes::load<uint64_t>(data + at));
    }
    for (; at < bytes; ++at) {
        mix(static_cast<uint64_t>(data[at]));
    }
    return seed;
}

void stream(std::byte* to, const std::byte* from, int64_t bytes, const std::byte* in_gm) {
    constexpr int64_t kLine = 64;
    constexpr int64_t kAhead = 4096;
    int64_t at = 0;
    for (; bytes >= kAhead && at + kLine <= bytes; at += kLine) {
        __builtin_prefetch(in_gm + at + kAhead, 0, 2);
        SUNFLECK_UNROLL
        for (int64_t part = at; part < at + kLine; part += lanes::kVectorBytes) {
            lanes::store(to + part, lanes::load(from + part));
        }
    }
    __builtin_memcpy(to + at, from + at, bytes - at);
}

}  // namespace

const VectorKernels& vector_kernels() {
    static constexpr VectorKernels kKernels{&of_call,  &of_atomic, &of_repeat,
                                            &saturate, &digest,    &stream};
    return kKernels;
}

}  // namespace sunfleck::ascend::SUNFLECK_ISA
