// Puts the caller's arrays where a kernel can reach them. A matrix whose rows or columns are
// contiguous stays where it is, so that its pitch counts in the modelled time; others are copied.
//
// Invariants: every byte that a kernel may touch is in one of `allocations`, and the result
// overlaps none of the others. The caller's inputs are never written.
#pragma once

#include <deque>
#include <vector>

#include "ascend/chip/global_memory.hpp"
#include "matmul/atlas/plan.hpp"
#include "matmul/request.hpp"

namespace sunfleck::ascend {

class Operands {
public:
    using Role = products::Role;

    struct Matrix : detail::Call::Matrix {
        Order order = Order::kRowMajor;
    };

    /// `request` has its output set, and must outlive this.
    explicit Operands(const products::Request& request);

    /// The products: batches, or groups.
    int64_t count() const { return count_; }

    /// A or B as it lies, if it can stay.
    Matrix matrix(Role role);
    /// A copy of B in the order zN or nZ.
    Matrix fractal_b(Order order);
    /// B's kept values. Throws std::invalid_argument unless it is 4:2 sparse.
    Matrix sparse_b(uint8_t*& index);
    /// Null for an absent one. Throws std::invalid_argument if it differs between the products.
    uint8_t* vector(Role role, const char* name);
    uint8_t* group_ends();
    uint8_t* workspace(size_t bytes);
    /// Where the dense result goes. Call it last, and `deliver` after the run.
    uint8_t* result();
    void deliver() const;

    const std::vector<Allocation>& allocations() const { return allocations_; }

private:
    struct View : products::Matrix {
        int64_t rows;
        int64_t columns;
        int size;  ///< of an element
    };

    View view(Role role, int64_t product) const;
    /// The elements from each product's matrix to the next, if that is always the same.
    std::optional<int64_t> step(Role role) const;
    /// Gives each product's matrix `capacity` elements, which `copy(view, first)` fills.
    template <class Copy>
    Matrix gather(Role role, int64_t capacity, Copy copy);
    uint8_t* allocate(const char* name, int64_t bytes, bool read_only = true);
    void enter(const char* name, uint8_t* data, int64_t bytes, bool read_only = true);

    const products::Request& request_;
    const int64_t size_;
    int64_t count_ = 1;
    std::deque<std::vector<uint8_t>> copies_;
    std::vector<Allocation> allocations_;
    uint8_t* staged_result_ = nullptr;
};

}  // namespace sunfleck::ascend
