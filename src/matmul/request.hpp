// Checks the arguments of `matmul` for every machine, and says which products they ask for. So a
// mistake gets the same error everywhere, and a machine only adds what it cannot do.
//
// Invariants of a Request:
//  - every matrix of every product lies inside the caller's array, and is aligned
//  - m, n and k are at most kMaxExtent, and may be 0
//  - a stride of 0 stands for broadcasting, in a matrix as in a batch dimension
//  - the output's elements have distinct places, but may overlap the inputs
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "matmul/product.hpp"
#include "sunfleck/matmul.hpp"

namespace sunfleck::products {

using Extents = std::span<const std::int64_t>;

/// Products of one shape along any number of batch dimensions, or the groups of one product.
struct Request {
    struct Dimension {
        std::int64_t extent;
        std::int64_t strides[kRoleCount];
    };

    /// Throws std::invalid_argument, naming the argument, unless they agree with each other.
    Request(const ConstArrayView& a, const ConstArrayView& b, const MatmulOptions& options);

    /// Lets a float32 result be written as `element` instead, if that is a 16-bit float.
    void allow_narrow_result(ArrayElement element);
    /// Throws unless `out` has the result's element and shape, and distinct places for them.
    void set_output(const ArrayView& out);

    ArrayLayout result;  ///< dense
    Product first;
    int batch_rank = 0;
    Dimension batch[ArrayLayout::kMaxRank];  ///< With groups, one dimension, which `result` lacks.
    std::optional<Extents> group_ends;

private:
    void set_batch(const ConstArrayView& a, const ConstArrayView& b);
    void set_groups(const ConstArrayView& a, const ConstArrayView& b);
    void set_result();
    void set_vector(Role role, const char* name, const ConstArrayView& vector);
    bool broadcast(Role role, const ArrayLayout& array, int leading_rank);

    bool has_rows_;     ///< false when A is a vector
    bool has_columns_;  ///< false when B is
};

inline Extents shape_of(const ArrayLayout& array) {
    return {array.shape, array.shape + array.rank};
}
/// As Python prints a tuple.
std::string shape_text(Extents shape);

// The checks that need only shapes, for operands that are not in the host's memory.

/// Throws unless the last dimensions of `a` and `b` make a product.
void check_sides(Extents a, Extents b);
void check_output_shape(Extents out, Extents result);

/// Throws std::invalid_argument with "matmul: " before the text.
[[noreturn]] void refuse(std::string_view why);
[[noreturn]] void refuse_shapes(Extents a, Extents b, std::string_view why);

}  // namespace sunfleck::products
