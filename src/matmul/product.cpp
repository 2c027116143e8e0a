#include "matmul/product.hpp"

#include <algorithm>
#include <cstring>

#include "base/assert.hpp"

namespace sunfleck::products {
namespace {

/// Goes square by square, so that a transposition uses each cache line of both sides whole.
template <int kBytes>
void copy_elements(Matrix from, Matrix to, std::int64_t rows, std::int64_t columns) {
    constexpr std::int64_t kSide = 16;
    for (std::int64_t top = 0; top < rows; top += kSide) {
        for (std::int64_t left = 0; left < columns; left += kSide) {
            const std::int64_t right = std::min(left + kSide, columns);
            for (std::int64_t row = top; row < std::min(top + kSide, rows); ++row) {
                for (std::int64_t column = left; column < right; ++column) {
                    std::memcpy(
                        to.data + kBytes * (row * to.row_stride + column * to.column_stride),
                        from.data + kBytes * (row * from.row_stride + column * from.column_stride),
                        kBytes);
                }
            }
        }
    }
}

}  // namespace

void copy(Matrix from, Matrix to, std::int64_t rows, std::int64_t columns, int element_bytes) {
    if (from.column_stride == 1 && to.column_stride == 1 && columns > 0) {
        for (std::int64_t row = 0; row < rows; ++row) {
            std::memcpy(to.data + element_bytes * row * to.row_stride,
                        from.data + element_bytes * row * from.row_stride, element_bytes * columns);
        }
    } else if (element_bytes == 4) {
        copy_elements<4>(from, to, rows, columns);
    } else if (element_bytes == 2) {
        copy_elements<2>(from, to, rows, columns);
    } else {
        SUNFLECK_ASSERT_THAT(element_bytes, ==, 1);
        copy_elements<1>(from, to, rows, columns);
    }
}

}  // namespace sunfleck::products
