// Checks the arguments of `matmul`, and says which products they ask for.
#pragma once

#include "matmul/product.hpp"
#include "sunfleck/matmul.hpp"

namespace sunfleck::host_matmul {

/// Products of one shape along any number of batch dimensions, or the groups of one product.
struct Request {
    struct Dimension {
        std::int64_t extent;
        std::int64_t strides[kRoleCount];
    };

    /// Throws std::invalid_argument, naming the argument, unless they agree with each other.
    Request(const ConstArrayView& a, const ConstArrayView& b, const MatmulOptions& options);

    /// Throws unless `out` has the result's element and shape, and distinct places for them.
    void check_output(const ArrayView& out) const;
    /// `out` is one that `check_output` accepts.
    void set_output(const ArrayView& out);

    ArrayLayout result;  ///< dense
    Product first;
    int batch_rank = 0;
    Dimension batch[ArrayLayout::kMaxRank];  ///< With groups, one dimension, which `result` lacks.
    std::optional<std::span<const std::int64_t>> group_ends;

private:
    void set_batch(const ConstArrayView& a, const ConstArrayView& b);
    void set_groups(const ConstArrayView& a, const ConstArrayView& b);
    void set_result();
    void set_vector(Role role, const char* name, const ConstArrayView& vector);
    bool broadcast(Role role, const ArrayLayout& array, int leading_rank);

    bool has_rows_;     ///< false when A is a vector
    bool has_columns_;  ///< false when B is
};

}  // namespace sunfleck::host_matmul
