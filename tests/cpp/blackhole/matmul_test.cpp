#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "gemm/matrices.hpp"
#include "sunfleck/blackhole_matmul.hpp"

namespace blackhole_matmul_test {
namespace {

using namespace sunfleck;
using blackhole::TiledMatrix;

auto is_refused_with(const char* text) {
    return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(text));
}

std::vector<float> small_integers(size_t count, gemm_test::Random& random) {
    std::vector<float> values(count);
    for (float& value : values) {
        value = static_cast<float>(random.between(-4, 4));
    }
    return values;
}

TiledMatrix unwritten(Session& session, const Shape& shape, DType format = DType::kFloat32) {
    return {session.empty(shape, format, Layout::kTile), shape};
}

TEST(BlackholeMatmul, ArraysAndTilesGiveThePlainLoopsResultInTheSameTime) {
    constexpr int kM = 70, kK = 45, kN = 64;
    gemm_test::Random random(7);
    const std::vector<float> a = small_integers(kM * kK, random);
    const std::vector<float> b = small_integers(kK * kN, random);
    std::vector<float> expected(kM * kN);
    for (int i = 0; i < kM * kN; ++i) {
        for (int k = 0; k < kK; ++k) {
            expected[i] += a[i / kN * kK + k] * b[k * kN + i % kN];
        }
    }

    Session session;
    std::vector<float> c(kM * kN);
    const blackhole::MatmulReport of_arrays = blackhole::matmul(
        session, {a.data(), {kM, kK}}, {b.data(), {kK, kN}}, {c.data(), {kM, kN}});
    EXPECT_EQ(c, expected);

    const auto upload = [&](const std::vector<float>& values, const Shape& shape) {
        return TiledMatrix{session.tensor(values, shape, DType::kFloat32, Layout::kTile), shape};
    };
    const TiledMatrix left = upload(a, {kM, kK});
    const TiledMatrix right = upload(b, {kK, kN});
    const TiledMatrix out = unwritten(session, blackhole::matmul_result(left, right));
    const blackhole::MatmulReport of_tiles = blackhole::matmul(session, left, right, out);
    expected.resize(out.tensor.size());
    EXPECT_EQ(out.tensor.read(), expected);
    EXPECT_GT(of_tiles.microseconds, 0);
    EXPECT_EQ(of_tiles.microseconds, of_arrays.microseconds);
}

TEST(BlackholeMatmul, RefusesOptionsThatItCannotHonour) {
    Session session;
    float data[4] = {};
    const ArrayView x(data, {2, 2});
    const auto call = [&](const MatmulOptions& options, const blackhole::Precision& precision) {
        return [&, options, precision] { blackhole::matmul(session, x, x, x, options, precision); };
    };
    EXPECT_THAT(call({.threads = 2}, {}), is_refused_with("threads from its session"));
    EXPECT_THAT(call({}, {.fidelity = Fidelity{}}), is_refused_with("fidelity must be"));
    EXPECT_THAT(call({}, {.format = DType::kFloat16}), is_refused_with("not 'float16'"));
}

TEST(BlackholeMatmul, RefusesTensorsThatAreNotTheMatricesNamed) {
    Session session;
    Session other;
    const TiledMatrix a = unwritten(session, {64, 64});
    const TiledMatrix out = unwritten(session, {64, 64});
    const auto call = [&](const TiledMatrix& b, const std::optional<TiledMatrix>& add = {}) {
        return [&, b, add] { blackhole::matmul(session, a, b, out, add); };
    };
    const auto called_square = [&](const Shape& shape, Layout layout) {
        return TiledMatrix{session.empty(shape, DType::kFloat32, layout), {64, 64}};
    };
    EXPECT_THAT(call(unwritten(session, {32, 64})), is_refused_with("the 64 columns of a"));
    EXPECT_THAT(call(unwritten(session, {64, 32})), is_refused_with("out has shape (64, 64)"));
    EXPECT_THAT(call(a, unwritten(session, {32, 64})), is_refused_with("add has shape (32, 64)"));
    EXPECT_THAT(call(out), is_refused_with("out is the same tensor as b"));
    EXPECT_THAT(call(unwritten(other, {64, 64})), is_refused_with("another Session"));
    EXPECT_THAT(call(unwritten(session, {64, 64}, DType::kInt32)), is_refused_with("format of b"));
    EXPECT_THAT(call(called_square({64, 64}, Layout::kRow)), is_refused_with("not that in tiles"));
    EXPECT_THAT(call(called_square({32, 64}, Layout::kTile)), is_refused_with("not that in tiles"));
    EXPECT_THAT(call(called_square({64, 96}, Layout::kTile)), is_refused_with("not that in tiles"));
}

}  // namespace
}  // namespace blackhole_matmul_test
