#include "sunfleck/matmul.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>

#include "gemm/matrices.hpp"

namespace gemm_test {
namespace {

using sunfleck::ArrayElement;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

sunfleck::ConstArrayView view_of(Matrix& matrix) {
    constexpr ArrayElement kNames[] = {ArrayElement::kFloat32, ArrayElement::kBfloat16,
                                       ArrayElement::kFloat16, ArrayElement::kInt8};
    return {matrix.data(),
            kNames[static_cast<int>(matrix.element)],
            {matrix.rows, matrix.columns},
            {matrix.row_stride, matrix.column_stride}};
}

void expect_matmul(Matrix& a, Matrix& b) {
    SCOPED_TRACE(describe(a, b));
    const std::vector<double> expected = reference_product(a, b);
    const auto sum = a.element == Element::kInt8 ? ArrayElement::kInt32 : ArrayElement::kFloat32;
    on_every_processor([&] {
        Result c(a.element, a.rows, b.columns);
        sunfleck::matmul(view_of(a), view_of(b),
                         {c.data(), sum, {a.rows, b.columns}, {c.stride, 1}}, {.threads = 3});
        EXPECT_TRUE(c.equals(expected));
    });
}

TEST(Matmul, RaggedEmptyAndStridedShapesMatchThePlainLoop) {
    Random random(3);
    for (int trial = 0; trial < 160; ++trial) {
        const auto side = [&] { return random.between(0, random.between(0, 1) == 0 ? 6 : 70); };
        const Element element = kElements[trial % 4];
        const int k = side();
        Matrix a(element, side(), k, random);
        Matrix b(element, k, side(), random);
        expect_matmul(a, b);
    }
}

TEST(Matmul, EveryPolicyMatchesThePlainLoop) {
    constexpr Order kRows = Order::kRowMajor;
    constexpr Order kColumns = Order::kColumnMajor;
    constexpr struct {
        int m, n, k;
        Order a, b;
    } kCases[] = {
        {3, 4100, 11, kRows, kRows},        // vectors: scaled rows, in two blocks
        {4, 7, 4131, kColumns, kColumns},   // vectors: dot products, in two tiles of K
        {70, 2, 131, kRows, kRows},         // vectors, transposed
        {14, 131, 292, kRows, kRows},       // skinny
        {6, 270, 67, kColumns, kRows},      // skinny, with a single register block
        {263, 70, 35, kRows, kRows},        // ping-pong
        {101, 5, 300, kColumns, kColumns},  // ping-pong, in tall strips
        {7, 67, 1100, kRows, kColumns},     // ping-pong, in several tiles of K
        {260, 9, 70, kRows, kRows},         // narrow
        {5, 6, 8300, kRows, kRows},         // split-K
    };
    Random random(4);
    for (const auto& [m, n, k, order_a, order_b] : kCases) {
        for (const Element element : kElements) {
            Matrix a(element, m, k, order_a, 1, random);
            Matrix b(element, k, n, order_b, 0, random);
            expect_matmul(a, b);
        }
    }
}

TEST(Matmul, NanAndInfinityReachOnlyTheirOwnRowsAndColumns) {
    Random random(5);
    for (int trial = 0; trial < 36; ++trial) {
        const Element element = kElements[trial % 3];
        Matrix a(element, random.between(2, 9), random.between(1, 37), random);
        Matrix b(element, a.columns, random.between(2, 70), random);
        a.set(a.rows - 1, a.columns - 1, HUGE_VAL);
        b.set(b.rows - 1, b.columns - 1, -HUGE_VAL);
        b.set(0, 0, std::numeric_limits<double>::quiet_NaN());
        expect_matmul(a, b);
    }
}

TEST(Matmul, Int8IsExactAtTheEndsOfItsRange) {
    Random random(6);
    for (const auto& [x, y] : {std::array{-128, -128}, {-128, 127}, {127, 127}}) {
        for (const int m : {1, 6}) {
            Matrix a(Element::kInt8, m, 260, random);
            Matrix b(Element::kInt8, 260, 66, random);
            for (int k = 0; k < b.rows; ++k) {
                a.set(0, k, x);
                b.set(k, 0, y);
            }
            expect_matmul(a, b);
        }
    }
}

TEST(Matmul, AppliesScalesThenBiasToEachGroup) {
    const std::int8_t a[] = {1, 2, 3, 4, 5, 6};
    const std::int8_t b[] = {1, 0, 0, 1, 9, 9, 9, 9, 0, -1, -1, 0};
    const float scale[] = {2, 0.5F};
    const float token[] = {1, 10, 100};
    const float bias[] = {0.25F, 0.75F};
    const std::int64_t ends[] = {1, 1, 3};
    std::array<float, 6> c{};
    sunfleck::matmul({a, {3, 2}}, {b, {3, 2, 2}}, {c.data(), {3, 2}},
                     {.bias = {{bias, {2}}},
                      .scale = {{scale, {2}}},
                      .per_token_scale = {{token, {3}}},
                      .group_list = ends});
    EXPECT_THAT(c, ElementsAre(2.25, 1.75, -79.75, -14.25, -1199.75, -249.25));
}

TEST(Matmul, OutMayBeAnInput) {
    std::array<float, 4> a{1, 2, 3, 4};
    const sunfleck::ArrayView view(a.data(), {2, 2});
    sunfleck::matmul(view, view, {a.data(), {2, 2}, {1, 2}});
    EXPECT_THAT(a, ElementsAre(7, 15, 10, 22));
}

TEST(Matmul, RefusesWhatDoesNotFit) {
    std::array<float, 6> data{};
    const sunfleck::ArrayView wide(data.data(), {2, 3});
    const sunfleck::ArrayView tall(data.data(), {3, 2});
    const auto refuses = [](const char* text) {
        return ThrowsMessage<std::invalid_argument>(HasSubstr(text));
    };
    EXPECT_THAT([&] { sunfleck::matmul(wide, wide, wide); }, refuses("the 3 columns of a"));
    EXPECT_THAT([&] { sunfleck::matmul(wide, tall, wide); }, refuses("has shape (2, 2)"));
    EXPECT_THAT(
        [&] {
            sunfleck::matmul(wide, tall, {nullptr, ArrayElement::kFloat32, {2, 2}});
        },
        refuses("out is null"));
    EXPECT_THAT(
        [&] {
            sunfleck::matmul(wide, tall, {data.data(), {2, 2}}, {.threads = -1});
        },
        refuses("threads must be"));
    EXPECT_THAT([&] { sunfleck::ArrayView(data.data(), {2, -1}); }, refuses("negative"));
    EXPECT_THAT([&] { sunfleck::ArrayView(data.data(), {2, 3}, {1}); }, refuses("one stride"));
    EXPECT_THAT([&] { sunfleck::ArrayView(data.data(), ArrayElement{9}, {2}); },
                refuses("9 is not"));
}

}  // namespace
}  // namespace gemm_test
