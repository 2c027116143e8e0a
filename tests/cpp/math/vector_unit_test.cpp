// The approximated functions over their whole range, on every instruction set. The kernel API's
// tests try each call, the exact ones too, against NumPy.
#include "math/vector_unit.hpp"

#include <cmath>

#include "math/every_isa.hpp"
#include "math/test_tiles.hpp"

namespace sunfleck::math {
namespace {

struct Approximated {
    VectorFunction function;
    double (*exact)(double);
};

struct Claim {
    const char* name;
    double relative_error;
};

// What the table claims, and so docs/compute.md does.
#define SUNFLECK_CLAIM(id, arithmetic, store, error, ...) {#id, error},
constexpr Claim kClaims[] = {SUNFLECK_VECTOR_FUNCTIONS(SUNFLECK_CLAIM)};

const Approximated kApproximated[] = {
    {VectorFunction::kRecip, [](double x) { return 1 / x; }},
    {VectorFunction::kSqrt, [](double x) { return std::sqrt(x); }},
    {VectorFunction::kRsqrt, [](double x) { return 1 / std::sqrt(x); }},
    {VectorFunction::kExp, [](double x) { return std::exp(x); }},
    {VectorFunction::kExp2, [](double x) { return std::exp2(x); }},
    {VectorFunction::kExpm1, [](double x) { return std::expm1(x); }},
    {VectorFunction::kLog, [](double x) { return std::log(x); }},
    {VectorFunction::kLog1p, [](double x) { return std::log1p(x); }},
    {VectorFunction::kTanh, [](double x) { return std::tanh(x); }},
    {VectorFunction::kSigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
    {VectorFunction::kSilu, [](double x) { return x / (1 + std::exp(-x)); }},
    {VectorFunction::kErf, [](double x) { return std::erf(x); }},
    {VectorFunction::kSin, [](double x) { return std::sin(x); }},
    {VectorFunction::kCos, [](double x) { return std::cos(x); }},
    {VectorFunction::kTan, [](double x) { return std::tan(x); }},
    {VectorFunction::kAsin, [](double x) { return std::asin(x); }},
    {VectorFunction::kAcos, [](double x) { return std::acos(x); }},
    {VectorFunction::kAtan, [](double x) { return std::atan(x); }},
    {VectorFunction::kErfc, [](double x) { return std::erfc(x); }},
    {VectorFunction::kGelu, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2.0)); }},
    {VectorFunction::kPower, [](double x) { return std::pow(x, 3); }},
};

Matrix vector_result(VectorFunction function, const Matrix& x) {
    Cells tile(x, true);
    VectorCall call{{tile.dst(DstKind::kFloat32)}, tile.dst(DstKind::kFloat32)};
    call.parameters.fill(std::bit_cast<uint32_t>(function == VectorFunction::kPower ? 3.0F : 1.0F));
    apply(function, call);
    return tile.matrix();
}

TEST(VectorUnit, ApproximationsAreWithinTheirBoundsAndAlikeEverywhere) {
    std::mt19937 random(11);
    for (const auto& [lowest, highest] : {std::pair{122, 130}, {126, 134}, {130, 141}, {1, 254}}) {
        Matrix x = random_matrix(random, 23, lowest, highest);
        x[0] = 0x7F800000;
        x[1] = 0xFF800000;
        x[2] = 0xFFC12345;
        for (const Approximated& function : kApproximated) {
            const Claim& claim = kClaims[static_cast<size_t>(function.function)];
            const Matrix result = vector_result(function.function, x);
            for (uint32_t i = 0; i < kTileElements; ++i) {
                SCOPED_TRACE(claim.name);
                const double exact = function.exact(as_float(x[i]));
                if (std::isnan(exact)) {
                    ASSERT_EQ(result[i], 0x7FC00000U) << as_float(x[i]);
                } else if (std::abs(exact) >= 0x1p128) {
                    ASSERT_EQ(as_float(result[i]), std::copysign(INFINITY, exact))
                        << as_float(x[i]);
                } else if (std::abs(exact) < 0x1.ffffp127) {
                    ASSERT_NEAR(as_float(result[i]), exact,
                                std::abs(exact) * claim.relative_error + 1e-35)
                        << as_float(x[i]);
                }
            }
            on_every_isa(
                [&] { ASSERT_EQ(vector_result(function.function, x), result) << claim.name; });
        }
    }
}

}  // namespace
}  // namespace sunfleck::math
