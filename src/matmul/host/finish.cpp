// What follows the multiplication: the sums of split-K, the scales, and a bias that was not fused.
#include <algorithm>
#include <cstring>

#include "base/assert.hpp"
#include "matmul/host/product.hpp"
#include "sunfleck/detail/gemm_kernels.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck::host_matmul {
namespace {

constexpr int kLanes = 4;
using Words = std::uint32_t __attribute__((vector_size(4 * kLanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * kLanes)));
using Floats = float __attribute__((vector_size(4 * kLanes)));

/// Up to kLanes neighbours in a row of any matrix.
struct Place {
    std::int64_t row;
    std::int64_t column;
    int count;

    std::uint8_t* in(const Matrix& matrix, int lane) const {
        return matrix.data + 4 * (row * matrix.row_stride + (column + lane) * matrix.column_stride);
    }

    [[gnu::always_inline]] Words load(const Matrix& matrix) const {
        Words value{};
        if (count == kLanes && matrix.column_stride == 1) {
            std::memcpy(&value, in(matrix, 0), sizeof value);
            return value;
        }
        const auto word = [&](int lane) {
            return *reinterpret_cast<detail::gemm::Word*>(in(matrix, std::min(lane, count - 1)));
        };
        return Words{word(0), word(1), word(2), word(3)};
    }

    [[gnu::always_inline]] void store(const Matrix& matrix, Words value) const {
        if (count == kLanes && matrix.column_stride == 1) {
            std::memcpy(in(matrix, 0), &value, sizeof value);
            return;
        }
        for (int lane = 0; lane < count; ++lane) {
            *reinterpret_cast<detail::gemm::Word*>(in(matrix, lane)) = value[lane];
        }
    }
};

Words add(Words a, Words b, bool as_integers) {
    return as_integers ? a + b : Words(Floats(a) + Floats(b));
}

/// Takes copies, which the compiler knows that no store can change.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void finish_rows(const Product product, const Planes planes, std::int64_t begin, std::int64_t end) {
    const bool integer_sums = product.element == ArrayElement::kInt8;
    const bool integer_result = integer_sums && !product.is_scaled();
    for (std::int64_t row = begin; row < end; ++row) {
        for (std::int64_t column = 0; column < product.n; column += kLanes) {
            const Place place{row, column,
                              static_cast<int>(std::min<std::int64_t>(kLanes, product.n - column))};
            Matrix plane = planes.first;
            Words value = place.load(plane);
            for (int i = 1; i < planes.count; ++i) {
                plane.data += 4 * planes.stride;
                value = add(value, place.load(plane), integer_sums);
            }
            if (integer_sums && !integer_result) {
                value = Words(__builtin_convertvector(Ints(value), Floats));
            }
            if (product.has(kScale)) {
                value = Words(Floats(value) * Floats(place.load(product[kScale])));
            }
            if (product.has(kTokenScale)) {
                value = Words(Floats(value) * Floats(place.load(product[kTokenScale])));
            }
            if (product.has(kBias)) {
                value = add(value, place.load(product[kBias]), integer_result);
            }
            place.store(product[kOut], value);
        }
    }
}

}  // namespace

void finish(const Product& product, const Planes& planes, int threads) {
    SUNFLECK_ASSERT(planes.count > 0 && product.n > 0);
    constexpr std::int64_t kElementsPerTask = 1 << 15;
    const std::int64_t rows =
        std::max<std::int64_t>(kElementsPerTask / planes.count / product.n, 1);
    detail::host::for_each_index(threads, (product.m + rows - 1) / rows, [&](std::int64_t task) {
        finish_rows(product, planes, task * rows, std::min(product.m, (task + 1) * rows));
    });
}

}  // namespace sunfleck::host_matmul
