// One two-dimensional product, already checked: what `matmul` reduces batches and groups to.
#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "sunfleck/detail/gemm_kernels.hpp"

namespace sunfleck::host_matmul {

using detail::gemm::Element;

/// The largest m, n or k.
inline constexpr std::int64_t kMaxExtent = INT32_MAX;

/// Strides count elements. A vector is a matrix with a stride of 0; what is absent has no data.
struct Matrix {
    std::uint8_t* data = nullptr;
    std::int64_t row_stride = 0;
    std::int64_t column_stride = 0;
};

enum Role { kA, kB, kOut, kBias, kScale, kTokenScale, kRoleCount };

/// out = (a b) * scale * token scale + bias. All but A and B are m by n and have 4-byte elements.
struct Product {
    Element element = Element::kFloat32;
    std::int64_t m = 0;
    std::int64_t n = 0;
    std::int64_t k = 0;
    std::array<Matrix, kRoleCount> matrices;

    Matrix& operator[](int role) { return matrices[role]; }
    const Matrix& operator[](int role) const { return matrices[role]; }
    bool has(int role) const { return matrices[role].data != nullptr; }
    bool is_scaled() const { return has(kScale) || has(kTokenScale); }

    /// Moves a matrix on by that many elements.
    void advance(int role, std::int64_t elements) {
        if (has(role)) {
            matrices[role].data += elements * (role <= kB ? element_bytes(element) : 4);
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

/// A rough cost, in units of the least that is worth handing to a thread.
double work_of(const Product& product);

/// The most threads that would speed up that much work. At least 1.
int useful_threads(double work);

/// Runs the Block MMAD instance that suits the shape. The output overlaps nothing.
void multiply(Product product, int threads);

/// Partial sums, from which `finish` makes the output.
struct Planes {
    Matrix first;
    int count = 1;
    std::int64_t stride = 0;
};

/// Adds the planes in order, applies the scales and the bias, and writes the output, which may
/// itself be the only plane.
void finish(const Product& product, const Planes& planes, int threads);

}  // namespace sunfleck::host_matmul
