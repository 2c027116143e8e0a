// One product on the host's processor. Its output has 4-byte elements.
#pragma once

#include <cstdint>

#include "matmul/product.hpp"

namespace sunfleck::host_matmul {

using namespace products;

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
