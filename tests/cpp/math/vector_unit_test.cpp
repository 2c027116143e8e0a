// The approximated functions over their whole range, on every instruction set. The kernel API's
// tests try each call, the exact ones too, against NumPy.
#include "math/vector_unit.hpp"

#include <cmath>

#include "math/every_isa.hpp"
#include "math/test_tiles.hpp"

namespace sunfleck::math {
namespace {

struct Approximated {
    const char* name;
    double (*exact)(double);
    double relative_error;
};

// The bounds are those of docs/compute.md.
const Approximated kApproximated[] = {
    {"recip", [](double x) { return 1 / x; }, 1e-6},
    {"sqrt", [](double x) { return std::sqrt(x); }, 1e-6},
    {"rsqrt", [](double x) { return 1 / std::sqrt(x); }, 1e-6},
    {"exp", [](double x) { return std::exp(x); }, 1e-6},
    {"exp2", [](double x) { return std::exp2(x); }, 1e-6},
    {"expm1", [](double x) { return std::expm1(x); }, 1e-6},
    {"log", [](double x) { return std::log(x); }, 1e-6},
    {"log1p", [](double x) { return std::log1p(x); }, 1e-6},
    {"tanh", [](double x) { return std::tanh(x); }, 1e-6},
    {"sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }, 1e-6},
    {"silu", [](double x) { return x / (1 + std::exp(-x)); }, 1e-6},
    {"erf", [](double x) { return std::erf(x); }, 1e-6},
    {"sin", [](double x) { return std::sin(x); }, 1e-6},
    {"cos", [](double x) { return std::cos(x); }, 1e-6},
    {"tan", [](double x) { return std::tan(x); }, 1e-6},
    {"asin", [](double x) { return std::asin(x); }, 1e-6},
    {"acos", [](double x) { return std::acos(x); }, 1e-6},
    {"atan", [](double x) { return std::atan(x); }, 1e-6},
    {"erfc", [](double x) { return std::erfc(x); }, 3e-5},
    {"gelu", [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2.0)); }, 3e-5},
    {"power", [](double x) { return std::pow(x, 3); }, 3e-5},
};

Matrix vector_result(const char* name, const Matrix& x) {
    Cells tile(x, true);
    VectorCall call{{tile.dst(DstKind::kFloat32)}, tile.dst(DstKind::kFloat32)};
    call.parameter = std::bit_cast<uint32_t>(name == std::string_view("power") ? 3.0F : 1.0F);
    apply(vector_function(name).value(), call);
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
            const Matrix result = vector_result(function.name, x);
            for (uint32_t i = 0; i < kTileElements; ++i) {
                SCOPED_TRACE(function.name);
                const double exact = function.exact(as_float(x[i]));
                if (std::isnan(exact)) {
                    ASSERT_EQ(result[i], 0x7FC00000U) << as_float(x[i]);
                } else if (std::abs(exact) >= 0x1p128) {
                    ASSERT_EQ(as_float(result[i]), std::copysign(INFINITY, exact))
                        << as_float(x[i]);
                } else if (std::abs(exact) < 0x1.ffffp127) {
                    ASSERT_NEAR(as_float(result[i]), exact,
                                std::abs(exact) * function.relative_error + 1e-35)
                        << as_float(x[i]);
                }
            }
            on_every_isa(
                [&] { ASSERT_EQ(vector_result(function.name, x), result) << function.name; });
        }
    }
}

TEST(VectorUnit, AnUnknownNameIsNoFunction) { EXPECT_FALSE(vector_function("cbrt").has_value()); }

}  // namespace
}  // namespace sunfleck::math
