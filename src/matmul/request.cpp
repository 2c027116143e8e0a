#include "matmul/request.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

namespace sunfleck {
namespace {

std::string name_of(ArrayElement element) {
    constexpr const char* kNames[] = {"float32", "bfloat16", "float16", "int8", "int32"};
    return kNames[static_cast<int>(element)];
}

std::string shape_of(const ArrayLayout& array) {
    std::string text = "(";
    for (int i = 0; i < array.rank; ++i) {
        text += (i > 0 ? ", " : "") + std::to_string(array.shape[i]);
    }
    return text + (array.rank == 1 ? ",)" : ")");
}

std::string shapes_of(const ArrayLayout& a, const ArrayLayout& b) {
    return "a has shape " + shape_of(a) + " and b has shape " + shape_of(b);
}

[[noreturn]] void refuse(const std::string& why) { throw std::invalid_argument("matmul: " + why); }

[[noreturn]] void refuse_element(const char* name, ArrayElement actual, ArrayElement wanted) {
    throw MatmulTypeError("matmul: " + std::string(name) + " must be " + name_of(wanted) +
                          " here, not " + name_of(actual));
}

bool is_empty(const ArrayLayout& array) {
    return std::count(array.shape, array.shape + array.rank, 0) > 0;
}

void check_address(const char* name, const ConstArrayView& array) {
    if ((array.data == nullptr ||
         reinterpret_cast<std::uintptr_t>(array.data) % array_element_bytes(array.element) != 0) &&
        !is_empty(array)) {
        refuse(std::string(name) + " is null, or not aligned to the size of its elements");
    }
}

std::uint8_t* bytes_at(const ConstArrayView& array) {
    return static_cast<std::uint8_t*>(const_cast<void*>(array.data));
}

host_matmul::Element element_of(const ArrayLayout& a, const ArrayLayout& b) {
    using host_matmul::Element;
    if (a.element != b.element || a.element == ArrayElement::kInt32) {
        throw MatmulTypeError("matmul: a is " + name_of(a.element) + " and b is " +
                              name_of(b.element) +
                              "; convert both to one of float32, bfloat16, float16 and int8");
    }
    constexpr Element kElements[] = {Element::kFloat32, Element::kBfloat16, Element::kHalf,
                                     Element::kInt8};
    return kElements[static_cast<int>(a.element)];
}

/// True if each dimension steps over all that the dimensions with smaller strides span.
bool has_distinct_places(const ArrayLayout& array) {
    for (int i = 0; i < array.rank; ++i) {
        const std::int64_t step = std::abs(array.strides[i]);
        std::int64_t span = 0;
        for (int j = 0; j < array.rank; ++j) {
            if (j != i && std::abs(array.strides[j]) <= step) {
                span += std::abs(array.strides[j]) * (array.shape[j] - 1);
            }
        }
        if (array.shape[i] > 1 && step <= span) {
            return false;
        }
    }
    return true;
}

}  // namespace

ArrayLayout::ArrayLayout(ArrayElement element, std::span<const std::int64_t> extents,
                         std::span<const std::int64_t> steps)
    : element(element), rank(static_cast<int>(extents.size())) {
    if (extents.size() > kMaxRank) {
        refuse("an array has " + std::to_string(extents.size()) + " dimensions; the most is " +
               std::to_string(kMaxRank) + ", so merge some");
    }
    if (!steps.empty() && steps.size() != extents.size()) {
        refuse("an array needs one stride for each dimension, or none");
    }
    std::int64_t dense = 1;
    for (int i = rank - 1; i >= 0; --i) {
        shape[i] = extents[i];
        strides[i] = steps.empty() ? dense : steps[i];
        if (shape[i] < 0 || __builtin_mul_overflow(dense, shape[i], &dense)) {
            refuse("an array has a negative extent, or more elements than memory can hold");
        }
    }
}

namespace host_matmul {

Request::Request(const ConstArrayView& a, const ConstArrayView& b, const MatmulOptions& options)
    : group_ends(options.group_list), has_rows_(a.rank > 1), has_columns_(b.rank > 1) {
    first.element = element_of(a, b);
    if (a.rank == 0 || b.rank == 0) {
        refuse(shapes_of(a, b) + ", but each needs at least one dimension");
    }
    check_address("a", a);
    check_address("b", b);
    const int k_of_b = has_columns_ ? b.rank - 2 : 0;
    first.m = has_rows_ ? a.shape[a.rank - 2] : 1;
    first.n = has_columns_ ? b.shape[b.rank - 1] : 1;
    first.k = a.shape[a.rank - 1];
    if (b.shape[k_of_b] != first.k) {
        refuse(shapes_of(a, b) + ", but the " + std::to_string(first.k) +
               " columns of a must match the " + std::to_string(b.shape[k_of_b]) + " rows of b");
    }
    if (std::max({first.m, first.n, first.k}) > kMaxExtent) {
        refuse(shapes_of(a, b) + ", but no side may exceed " + std::to_string(kMaxExtent));
    }
    first[kA] = {bytes_at(a), has_rows_ ? a.strides[a.rank - 2] : 0, a.strides[a.rank - 1]};
    first[kB] = {bytes_at(b), b.strides[k_of_b], has_columns_ ? b.strides[b.rank - 1] : 0};
    if (group_ends) {
        set_groups(a, b);
    } else {
        set_batch(a, b);
    }

    const bool scaled = options.scale || options.per_token_scale;
    result.element =
        first.element == Element::kInt8 && !scaled ? ArrayElement::kInt32 : ArrayElement::kFloat32;
    set_result();
    if (options.bias) {
        set_vector(kBias, "bias", *options.bias);
    }
    if (options.scale) {
        set_vector(kScale, "scale", *options.scale);
    }
    if (options.per_token_scale) {
        set_vector(kTokenScale, "per_token_scale", *options.per_token_scale);
    }
}

/// Lines the array's leading dimensions up with the last ones of the batch.
bool Request::broadcast(Role role, const ArrayLayout& array, int leading_rank) {
    if (leading_rank > batch_rank) {
        return false;
    }
    for (int i = 0; i < leading_rank; ++i) {
        Dimension& dimension = batch[batch_rank - leading_rank + i];
        if (array.shape[i] != 1) {
            if (array.shape[i] != dimension.extent) {
                return false;
            }
            dimension.strides[role] = array.strides[i];
        }
    }
    return true;
}

void Request::set_batch(const ConstArrayView& a, const ConstArrayView& b) {
    batch_rank = std::max({a.rank - 2, b.rank - 2, 0});
    for (int i = 0; i < batch_rank; ++i) {
        const auto extent_in = [&](const ArrayLayout& array) {
            const int dimension = i - batch_rank + array.rank - 2;
            return dimension >= 0 ? array.shape[dimension] : 1;
        };
        batch[i] = {extent_in(a) != 1 ? extent_in(a) : extent_in(b), {}};
    }
    if (!broadcast(kA, a, a.rank - 2) || !broadcast(kB, b, b.rank - 2)) {
        refuse(shapes_of(a, b) + ", but their leading dimensions must be equal or 1");
    }
}

void Request::set_groups(const ConstArrayView& a, const ConstArrayView& b) {
    const std::span<const std::int64_t> ends = *group_ends;
    if (a.rank != 2 || b.rank != 3 || b.shape[0] != std::ssize(ends)) {
        refuse(shapes_of(a, b) + ", but this group_list needs (m, k) and (" +
               std::to_string(ends.size()) + ", k, n)");
    }
    if (!std::is_sorted(ends.begin(), ends.end()) || (!ends.empty() && ends.front() < 0) ||
        (ends.empty() ? 0 : ends.back()) != first.m) {
        refuse(
            "group_list holds the row at which each group ends, so it must rise from 0 or more "
            "to the " +
            std::to_string(first.m) + " rows of a");
    }
    batch_rank = 1;
    batch[0] = {b.shape[0], {}};
    batch[0].strides[kB] = b.strides[0];
}

void Request::set_result() {
    std::int64_t shape[ArrayLayout::kMaxRank];
    std::size_t rank = 0;
    for (int i = 0; i < batch_rank && !group_ends; ++i) {
        shape[rank++] = batch[i].extent;
    }
    if (has_rows_) {
        shape[rank++] = first.m;
    }
    if (has_columns_) {
        shape[rank++] = first.n;
    }
    result = ArrayLayout(result.element, {shape, rank});
}

void Request::set_vector(Role role, const char* name, const ConstArrayView& vector) {
    const ArrayElement wanted = role == kBias ? result.element : ArrayElement::kFloat32;
    if (vector.element != wanted) {
        refuse_element(name, vector.element, wanted);
    }
    check_address(name, vector);
    const bool by_row = role == kTokenScale;
    const std::int64_t length = by_row ? first.m : first.n;
    const std::int64_t given = vector.rank > 0 ? vector.shape[vector.rank - 1] : 1;
    if ((given != length && given != 1) || !broadcast(role, vector, vector.rank - 1)) {
        refuse(std::string(name) + " has shape " + shape_of(vector) + ", but needs (" +
               std::to_string(length) + ",): one value for each " + (by_row ? "row" : "column") +
               (batch_rank > 0 ? ", after any of the batch's dimensions" : ""));
    }
    const std::int64_t stride = given == 1 ? 0 : vector.strides[vector.rank - 1];
    first[role] = {bytes_at(vector), by_row ? stride : 0, by_row ? 0 : stride};
}

void Request::check_output(const ArrayView& out) const {
    if (out.element != result.element) {
        refuse_element("out", out.element, result.element);
    }
    if (!std::equal(out.shape, out.shape + out.rank, result.shape, result.shape + result.rank)) {
        refuse("out has shape " + shape_of(out) + ", but the result has shape " + shape_of(result));
    }
    check_address("out", out);
    if (!is_empty(out) && !has_distinct_places(out)) {
        refuse("out has strides that put several elements in one place; pass an ordinary array");
    }
}

void Request::set_output(const ArrayView& out) {
    int rank = out.rank;
    first[kOut].data = static_cast<std::uint8_t*>(out.data);
    first[kOut].column_stride = has_columns_ ? out.strides[--rank] : 1;
    first[kOut].row_stride = has_rows_ ? out.strides[--rank] : 0;
    broadcast(kOut, out, rank);
}

}  // namespace host_matmul
}  // namespace sunfleck
