// Every elementwise call, in each of its types and on each instruction set, against doubles.
#include <cmath>

#include "vector_trial.hpp"

namespace vector_arithmetic_test {

using namespace vector_trial;
using Formula = double (*)(double a, double b, double old);

/// An element type at run time, so that one checker serves all calls.
struct Kind {
    uint32_t size;
    bool is_real;
    double least;
    double most;
    double (*get)(const Image&, uint32_t);
    void (*put)(Image&, uint32_t, double);
};

template <class T>
Kind kind_of() {
    constexpr bool kIsReal = !std::is_integral_v<T>;
    using Through = std::conditional_t<kIsReal, float, int64_t>;
    using Limits = std::numeric_limits<std::conditional_t<kIsReal, double, T>>;
    return {sizeof(T),
            kIsReal,
            static_cast<double>(Limits::lowest()),
            static_cast<double>(Limits::max()),
            [](const Image& image, uint32_t at) { return static_cast<double>(image.get<T>(at)); },
            [](Image& image, uint32_t at, double value) {
                image.put(at, static_cast<T>(static_cast<Through>(value)));
            }};
}

/// Calls `body()` under each instruction set in turn.
/// Real results may be `tolerance` off, relatively; integers from reals are rounded and saturate.
void check(const char* name, const Kind& to, const Kind& from, void (*call)(const Trial&),
           Formula formula, double least = -20, double tolerance = 0) {
    SCOPED_TRACE(std::string(name) + " of " + std::to_string(from.size) + " bytes");
    std::mt19937 random(std::hash<std::string>()(name) + from.size);
    Image before;
    for (uint32_t at = 0; at < 3 * kRegion; at += (at < kRegion ? to : from).size) {
        // Multiples of a quarter, so that sums and products are exact in a float.
        (at < kRegion ? to : from)
            .put(before, at, least + static_cast<double>(1 + random() % 120) / 4);
    }
    on_each_isa([&] {
        for (int round = 0; round < 2; ++round) {
            Trial trial(random, to.size, from.size);
            while (trial.elements().size() < 20 ||
                   trial.bytes_of(0).size() != trial.elements().size() * to.size) {
                trial = Trial(random, to.size, from.size);
            }
            const Image after = before.after([&] { call(trial); });
            Image expected = before;
            for (const auto& [repeat, lane] : trial.elements()) {
                const uint32_t target = trial.operands[0].address(repeat, lane);
                double exact = formula(from.get(before, trial.operands[1].address(repeat, lane)),
                                       from.get(before, trial.operands[2].address(repeat, lane)),
                                       to.get(before, target));
                exact = !to.is_real && from.is_real
                            ? std::clamp(std::nearbyint(exact), to.least, to.most)
                            : exact;
                to.put(expected, target, exact);
                // A zero of either sign will do.
                if (const double got = to.get(after, target);
                    std::abs(got - to.get(expected, target)) <= tolerance * std::abs(exact)) {
                    to.put(expected, target, got);
                }
            }
            ASSERT_EQ(after.difference(expected), -1);
        }
    });
}

// NOLINTBEGIN(bugprone-macro-parentheses): they take the names of templates and types
#define FORMULA(...)                                         \
    []([[maybe_unused]] double a, [[maybe_unused]] double b, \
       [[maybe_unused]] double old) -> double { return __VA_ARGS__; }
#define BINARY(Name, T, formula, ...) \
    check(#Name, kind_of<T>(), kind_of<T>(), OF_TENSORS(Name, T), FORMULA(formula), ##__VA_ARGS__)
#define SCALAR(Name, T, scalar, formula, ...)                                                \
    check(#Name, kind_of<T>(), kind_of<T>(), WITH_SCALAR(Name, T, scalar), FORMULA(formula), \
          ##__VA_ARGS__)
#define UNARY(Name, T, formula, ...)                                                               \
    check(                                                                                         \
        #Name, kind_of<T>(), kind_of<T>(),                                                         \
        [](const Trial& t) {                                                                       \
            const auto d = t.operands[0].tensor<T>();                                              \
            const auto a = t.operands[1].tensor<T>();                                              \
            t.issue(                                                                               \
                [&] { Name(d, a, t.count); },                                                      \
                [&](auto sets, auto mask) { Name<T, sets()>(d, a, mask, t.repeats, t.unary()); }); \
        },                                                                                         \
        FORMULA(formula), ##__VA_ARGS__)
#define MIXED(Name, To, From, formula)                                                \
    check(                                                                            \
        #Name, kind_of<To>(), kind_of<From>(),                                        \
        [](const Trial& t) {                                                          \
            const auto d = t.operands[0].tensor<To>();                                \
            const auto a = t.operands[1].tensor<From>();                              \
            const auto b = t.operands[2].tensor<From>();                              \
            SetDeqScale(half(0.5F));                                                  \
            t.issue([&] { Name(d, a, b, t.count); },                                  \
                    [&](auto sets, auto mask) {                                       \
                        Name<To, From, sets()>(d, a, b, mask, t.repeats, t.binary()); \
                    });                                                               \
        },                                                                            \
        FORMULA(formula))
// NOLINTEND(bugprone-macro-parentheses)

int64_t whole(double value) { return static_cast<int64_t>(value); }

template <class T>
void check_numbers() {
    BINARY(Max, T, std::max(a, b));
    BINARY(Min, T, std::min(a, b));
    SCALAR(Maxs, T, -3, std::max(a, -3.0));
    SCALAR(Mins, T, 2, std::min(a, 2.0));
}

template <class T>
void check_reals(double tolerance) {
    check_numbers<T>();
    BINARY(Div, T, a / b, 0, tolerance);
    BINARY(AddRelu, T, std::max(a + b, 0.0));
    BINARY(SubRelu, T, std::max(a - b, 0.0));
    BINARY(FusedMulAdd, T, a * old + b);
    BINARY(MulAddRelu, T, std::max(a * old + b, 0.0));
    SCALAR(LeakyRelu, T, 0.25F, a < 0 ? a / 4 : a);
    UNARY(Exp, T, std::exp(a), -20, tolerance);
    UNARY(Ln, T, std::log(a), 0, tolerance);
    UNARY(Abs, T, std::abs(a));
    UNARY(Reciprocal, T, 1 / a, 0, tolerance);
    UNARY(Sqrt, T, std::sqrt(a), 0, tolerance);
    UNARY(Rsqrt, T, 1 / std::sqrt(a), 0, tolerance);
    UNARY(Relu, T, std::max(a, 0.0));
}

template <class T>
void check_bits(double least) {
    BINARY(And, T, whole(a) & whole(b), least);
    BINARY(Or, T, whole(a) | whole(b), least);
    UNARY(Not, T, ~whole(a), least);
    SCALAR(ShiftLeft, T, 12, a * 4096, least);
    SCALAR(ShiftRight, T, 2, std::floor(a / 4), least);
}

TEST(VectorArithmetic, OfReals) {
    check_reals<float>(4e-7);
    check_reals<half>(1e-3);
}

TEST(VectorArithmetic, OfIntegers) {
    check_numbers<int16_t>();
    check_numbers<int32_t>();
    BINARY(AddRelu, int16_t, std::max(a + b, 0.0));
    UNARY(Relu, int32_t, std::max(a, 0.0));
    check_bits<int16_t>(-20);
    check_bits<uint32_t>(0);
}

TEST(VectorArithmetic, OfTwoTypes) {
    MIXED(MulAddDst, float, half, a* b + old);
    MIXED(MulAddDst, half, half, a * b + old);
    MIXED(AddReluCast, half, float, std::max(a + b, 0.0));
    MIXED(SubReluCast, int8_t, half, std::max(a - b, 0.0));
    MIXED(MulCast, int8_t, half, a * b);
    MIXED(MulCast, uint8_t, half, a * b);
    MIXED(AddDeqRelu, half, int32_t, std::max((a + b) / 2, 0.0));
    check("Axpy", kind_of<float>(), kind_of<half>(),
          OF_ONE_TENSOR(Axpy, float, half, half(3), float, half), FORMULA(3 * a + old));
    check("Cast", kind_of<half>(), kind_of<int8_t>(),
          OF_ONE_TENSOR(Cast, half, int8_t, RoundMode::CAST_NONE, half, int8_t), FORMULA(a));
    check("Cast", kind_of<int64_t>(), kind_of<float>(), CAST(int64_t, float), FORMULA(a));
}

TEST(VectorArithmetic, ExpAndLnKeepTheirEdges) {
    const std::vector<float> edges{-INFINITY, -104, -100,     -87.5, 0, 1e-42F,
                                   88.7F,     89,   INFINITY, NAN,   -1};
    Image image;
    std::memcpy(image.bytes.data(), edges.data(), edges.size() * sizeof(float));
    on_each_isa([&] {
        const Image after = image.after([&] {
            Exp(region<float>(1), region<float>(0), 11);
            Ln(region<float>(2), region<float>(0), 11);
        });
        for (uint32_t i = 0; i < edges.size(); ++i) {
            for (const auto& [number, exact] :
                 {std::pair{1U, std::exp(edges[i])}, std::pair{2U, std::log(edges[i])}}) {
                const auto got = after.get<float>(number * kRegion + 4 * i);
                EXPECT_TRUE(got == exact || (std::isnan(got) && std::isnan(exact)) ||
                            std::abs(got - exact) <= 1e-6 * std::abs(exact) + 2e-45)
                    << number << " of " << edges[i] << " is " << got;
            }
        }
    });
}

/// Rounds to a multiple of `step`.
long double rounded(long double value, long double step, RoundMode mode) {
    const long double x = value / step;
    switch (mode) {
        case RoundMode::CAST_FLOOR:
            return std::floor(x) * step;
        case RoundMode::CAST_CEIL:
            return std::ceil(x) * step;
        case RoundMode::CAST_ROUND:
            return std::round(x) * step;
        case RoundMode::CAST_TRUNC:
            return std::trunc(x) * step;
        case RoundMode::CAST_ODD:
            return (x == std::floor(x) ? x : 2 * std::floor(x / 2) + 1) * step;
        default:
            return std::nearbyint(x) * step;
    }
}

/// `digits` is the target's precision, or 0 if it holds whole numbers.
template <class To, class From>
void check_roundings(int digits, int most_exponent, bool has_odd = false) {
    SCOPED_TRACE(std::to_string(sizeof(From)) + " bytes to " + std::to_string(sizeof(To)) +
                 ", with digits " + std::to_string(digits));
    constexpr uint32_t kCount = 301;
    std::mt19937 random(digits + most_exponent);
    // Few digits after the leading ones, so that ties are common.
    const Image before = Image::of<From>([&] {
        const double digits_of =
            (random() % 2 == 0 ? 1 : -1) *
            static_cast<double>(1 + random() % (1U << std::min(digits + 3, 27)));
        const double value =
            std::ldexp(digits_of, most_exponent - digits - 3 -
                                      static_cast<int>(random() % (most_exponent + 2)));
        return static_cast<std::conditional_t<std::is_integral_v<From>, double, float>>(value);
    });
    const Kind to = kind_of<To>();
    on_each_isa([&] {
        for (int number = 1; number <= (has_odd ? 6 : 5); ++number) {
            const auto mode = static_cast<RoundMode>(number);
            const Image after =
                before.after([&] { Cast(region<To>(1), region<From>(0), mode, kCount); });
            for (uint32_t i = 0; i < kCount; ++i) {
                const auto value = static_cast<long double>(before.get<From>(i * sizeof(From)));
                const long double step = digits == 0 || value == 0
                                             ? 1
                                             : std::ldexp(1.0L, std::ilogb(value) + 1 - digits);
                const double exact =
                    std::clamp(static_cast<double>(rounded(value, step, mode)), to.least, to.most);
                ASSERT_EQ(to.get(after, kRegion + i * sizeof(To)), exact)
                    << static_cast<double>(value) << " in mode " << number;
            }
        }
    });
}

TEST(VectorCast, RoundsInEveryMode) {
    check_roundings<half, float>(11, 15, true);
    check_roundings<bfloat16_t, float>(8, 40);
    check_roundings<half, int16_t>(11, 14);
    check_roundings<float, int32_t>(24, 30);
    check_roundings<float, int64_t>(24, 60);
    check_roundings<float, float>(0, 5);
    check_roundings<int32_t, float>(0, 34);
    check_roundings<int64_t, float>(0, 40);
    check_roundings<int16_t, float>(0, 17);
    check_roundings<int32_t, bfloat16_t>(0, 6);
    check_roundings<int32_t, half>(0, 6);
    check_roundings<int16_t, half>(0, 6);
    check_roundings<int8_t, half>(0, 9);
    check_roundings<uint8_t, half>(0, 9);
}

TEST(VectorCast, PacksAndUnpacksInt4) {
    int next = -12;
    const Image before =
        Image::of<half>([&] { return static_cast<float>(next = (next + 13) % 23 - 11); });
    on_each_isa([&] {
        const Image after = before.after([] {
            Cast(region<int4b_t>(1), region<half>(0), RoundMode::CAST_RINT, 150);
            Cast(region<half>(2), region<int4b_t>(1), RoundMode::CAST_NONE, 150);
        });
        for (uint32_t i = 0; i < 150; ++i) {
            const float expected = std::clamp<float>(before.get<half>(2 * i), -8, 7);
            ASSERT_EQ(after.get<uint8_t>(kRegion + i / 2) >> i % 2 * 4 & 15,
                      static_cast<int>(expected) & 15);
            ASSERT_EQ(after.get<half>(2 * kRegion + 2 * i), expected);
        }
        EXPECT_EQ(after.bytes[kRegion + 75], before.bytes[kRegion + 75]);
    });
    expect_words(
        findings_of({}, [] { Cast(region<half>(0), region<int4b_t>(1), RoundMode::CAST_NONE, 3); }),
        {"[misaligned]", "splits a byte"});
}

TEST(VectorArithmetic, ShiftRightCanRoundAndHalvesCanSaturate) {
    Image before;
    before.put<int16_t>(0, -7);
    before.put<int16_t>(2, 6);
    before.put(kRegion, half(60000.0F));
    before.put(kRegion + 2, half(NAN));
    const Image after = before.after([] {
        ShiftRight(region<int16_t>(0), region<int16_t>(0), 2, 2, 1, {}, true);
        Adds(region<half>(2), region<half>(1), 60000.0F, 2);
        SetSaturationFlag<SaturationMode::FLOAT>(true);
        Adds(region<half>(3), region<half>(1), 60000.0F, 2);
    });
    EXPECT_EQ(after.get<int16_t>(0), -2);
    EXPECT_EQ(after.get<int16_t>(2), 2);
    EXPECT_EQ(after.get<half>(2 * kRegion), INFINITY);
    EXPECT_EQ(after.get<half>(3 * kRegion), 65504);
    EXPECT_EQ(after.get<half>(3 * kRegion + 2), 0);
}

TEST(VectorArithmetic, TakesTheReferencesOtherTemplateArguments) {
    const Image before = Image::of<int32_t>([] { return 3; });
    const Image after = before.after([] {
        const auto threes = region<int32_t>(0);
        SetDeqScale(0.5F);
        SetVectorMask<int32_t>(1);
        Muls<int32_t, int32_t, false>(region<int32_t>(1), threes, 5, 64, 1, {});
        AddDeqRelu<false>(region<half>(2), threes, threes, 64, 1, {});
    });
    Image expected = before;
    expected.put<int32_t>(kRegion, 15);
    expected.put(2 * kRegion, half(3.0F));
    EXPECT_EQ(expected.difference(after), -1);
    expect_words(findings_of({}, [] { SetDeqScale(0.5F, 1, true); }), {"[not-modelled]"});
}

TEST(VectorArithmetic, CopyCountsTheElementsOfEachRepeat) {
    int next = 0;
    const Image before = Image::of<int32_t>([&] { return next++; });
    Image expected = before;
    for (uint32_t i = 0; i < 3 * 70; ++i) {
        expected.put<int32_t>(kRegion + i / 70 * 20 * 32 + i % 70 * 4, i / 70 * 10 * 8 + i % 70);
    }
    EXPECT_EQ(expected.difference(before.after([] {
        SetMaskCount();
        Copy(region<int32_t>(1), region<int32_t>(0), 70, 3, {1, 1, 20, 10});
    })),
              -1);
}

TEST(VectorArithmetic, NoRepeatMayReadWhatAnEarlierOneWrote) {
    const auto x = region<float>(0);
    const auto y = region<float>(1);
    const auto halves = region<half>(0);
    EXPECT_EQ(warnings_of([&] {
                  Adds(x, x[64], 1, 192);
                  Cast(halves, x, RoundMode::CAST_NONE, 256);
                  Abs(x, x, 64, 8, {8, 8, 1, 1});
                  Max(x, y, x, 64, 4, {1, 1, 1, 0, 8, 0});
              }),
              "");
    expect_words(warnings_of([&] { Adds(x[64], x, 1, 192); }),
                 {"[operand-overlap]", "in repeat 1 its source, from byte 0x100"});
    expect_words(warnings_of([&] {
                     Max(x, x, y, 64, 4, {1, 1, 1, 0, 0, 8});
                 }),
                 {"[operand-overlap]", "an earlier repeat"});
    expect_words(warnings_of([&] { Cast(x, halves, RoundMode::CAST_NONE, 64); }),
                 {"[operand-overlap]", "in repeat 0"});
}

TEST(ScalarCast, RoundsAsItsModeSays) {
    using enum RoundMode;
    EXPECT_EQ((Cast<float, int32_t, CAST_RINT>(2.5F)), 2);
    EXPECT_EQ((Cast<float, int32_t, CAST_ROUND>(-2.5F)), -3);
    EXPECT_EQ((Cast<float, int32_t, CAST_FLOOR>(-2.1F)), -3);
    EXPECT_EQ((ScalarCast<float, int32_t, CAST_CEIL>(2.1F)), 3);
    EXPECT_EQ((Cast<float, int32_t, CAST_CEIL>(3e9F)), INT32_MAX);
    for (const auto& [value, odd] : {std::pair{2048.0F, 2048.0F},
                                     {2048.5F, 2050.0F},
                                     {-2051.9F, -2050.0F},
                                     {1e6F, 65504.0F}}) {
        EXPECT_EQ(float{(Cast<float, half, CAST_ODD>(value))}, odd);
    }
    EXPECT_EQ(Cast(Cast(259.0F)), 260);
}

TEST(TensorElements, TakeTheOperatorsOfAReference) {
    const Image after = Image().after([] {
        const auto whole = region<int32_t>(0);
        const auto halves = region<half>(1);
        whole(0) = 7;
        whole(1) = whole(0)++;
        whole(0) <<= 2;
        whole(0) %= whole(1);
        halves(0) = 3;
        halves(0) /= 2;
        half copy = halves(0);
        const float wide = halves(0);
        halves(1) = ++copy + wide * halves(0) + static_cast<half>(halves(0));
    });
    EXPECT_EQ(after.get<int32_t>(0), 32 % 7);
    EXPECT_EQ(after.get<int32_t>(4), 7);
    EXPECT_EQ(after.get<half>(kRegion + 2), 2.5 + 2.25 + 1.5);
}

TEST(HostNumbers, HalvesRoundAfterEachOperationAndMinKeepsItsTypes) {
    EXPECT_EQ(static_cast<float>(half(2048.0F) + half(1.0F)), 2048);
    EXPECT_EQ(static_cast<float>(bfloat16_t(1.0F) / bfloat16_t(3.0F)), 1.0F / 3) << "in plain C++";
    EXPECT_EQ(half(2048.0F) + 1.0F, 2049);
    EXPECT_EQ(::min(-1, 5), -1);
    EXPECT_EQ(::min(uint64_t{1} << 40, uint64_t{3} << 40), uint64_t{1} << 40);
    EXPECT_EQ(::min(uint16_t{9}, 7U), 7U);
    EXPECT_EQ(::min(0.5F, 0.25F), 0.25F);
}

#undef FORMULA
#undef BINARY
#undef SCALAR
#undef UNARY
#undef MIXED

}  // namespace vector_arithmetic_test
