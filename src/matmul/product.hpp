// One two-dimensional product, already checked: what every machine's `matmul` works on.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "sunfleck/matmul.hpp"

namespace sunfleck::products {

/// The largest m, n or k.
inline constexpr std::int64_t kMaxExtent = INT32_MAX;

/// Strides count elements. A vector is a matrix with a stride of 0; what is absent has no data.
struct Matrix {
    std::uint8_t* data = nullptr;
    std::int64_t row_stride = 0;
    std::int64_t column_stride = 0;
};

/// Copies elements of 1, 2 or 4 bytes between matrices that do not overlap.
void copy(Matrix from, Matrix to, std::int64_t rows, std::int64_t columns, int element_bytes);

enum Role { kA, kB, kOut, kBias, kScale, kTokenScale, kRoleCount };

/// out = (a b) * scale * token scale + bias. All but A and B are m by n. The bias and the scales
/// have 4-byte elements.
struct Product {
    ArrayElement element = ArrayElement::kFloat32;  ///< of A and B
    ArrayElement result = ArrayElement::kFloat32;
    std::int64_t m = 0;
    std::int64_t n = 0;
    std::int64_t k = 0;
    std::array<Matrix, kRoleCount> matrices;

    Matrix& operator[](int role) { return matrices[role]; }
    const Matrix& operator[](int role) const { return matrices[role]; }
    bool has(int role) const { return matrices[role].data != nullptr; }
    bool is_scaled() const { return has(kScale) || has(kTokenScale); }

    int element_bytes(int role) const {
        return role <= kB     ? array_element_bytes(element)
               : role == kOut ? array_element_bytes(result)
                              : 4;
    }

    /// Moves a matrix on by that many elements.
    void advance(int role, std::int64_t elements) {
        if (has(role)) {
            matrices[role].data += elements * element_bytes(role);
        }
    }

    /// The same result, computed as the transpose of B' A'.
    void transpose() {
        std::swap(m, n);
        std::swap(matrices[kA], matrices[kB]);
        for (Matrix& matrix : matrices) {
            std::swap(matrix.row_stride, matrix.column_stride);
        }
    }
};

}  // namespace sunfleck::products
