#include "matmul/request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "base/assert.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck {
namespace {

using products::refuse;

const char* element_name(ArrayElement element) {
    switch (element) {
        case ArrayElement::kFloat32:
            return "float32";
        case ArrayElement::kBfloat16:
            return "bfloat16";
        case ArrayElement::kFloat16:
            return "float16";
        case ArrayElement::kInt8:
            return "int8";
        case ArrayElement::kInt32:
            return "int32";
    }
    return "of no known type";
}

void check_element(const char* name, ArrayElement actual, ArrayElement wanted) {
    if (actual != wanted) {
        throw MatmulTypeError(fmt::format("matmul: {} must be {} here, not {}", name,
                                          element_name(wanted), element_name(actual)));
    }
}

bool is_empty(const ArrayLayout& array) {
    return std::count(array.shape, array.shape + array.rank, 0) > 0;
}

void check_address(const char* name, const ConstArrayView& array) {
    if ((array.data == nullptr ||
         reinterpret_cast<std::uintptr_t>(array.data) % array_element_bytes(array.element) != 0) &&
        !is_empty(array)) {
        refuse(fmt::format("{} is null, or not aligned to the size of its elements", name));
    }
}

std::uint8_t* bytes_at(const ConstArrayView& array) {
    return static_cast<std::uint8_t*>(const_cast<void*>(array.data));
}

ArrayElement common_element(const ArrayLayout& a, const ArrayLayout& b) {
    if (a.element != b.element || a.element >= ArrayElement::kInt32) {
        throw MatmulTypeError(fmt::format(
            "matmul: a is {} and b is {}; convert both to the same one of float32, bfloat16, "
            "float16 and int8",
            element_name(a.element), element_name(b.element)));
    }
    return a.element;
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
    if (element > ArrayElement::kInt32) {
        refuse(fmt::format("{} is not an ArrayElement", static_cast<int>(element)));
    }
    if (extents.size() > kMaxRank) {
        refuse(fmt::format("an array has {} dimensions; the most is {}, so merge some",
                           extents.size(), kMaxRank));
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

namespace products {

std::string shape_text(Extents shape) {
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

void refuse(std::string_view why) { throw std::invalid_argument(fmt::format("matmul: {}", why)); }

void refuse_shapes(Extents a, Extents b, std::string_view why) {
    refuse(fmt::format("cannot multiply {} by {}: {}", shape_text(a), shape_text(b), why));
}

void check_sides(Extents a, Extents b) {
    if (a.empty() || b.empty()) {
        refuse_shapes(a, b, "each needs at least one dimension");
    }
    const Extents of_a = a.last(a.size() > 1 ? 2 : 1);
    const Extents of_b = b.last(b.size() > 1 ? 2 : 1);
    if (of_a.back() != of_b.front()) {
        refuse_shapes(a, b,
                      fmt::format("the {} columns of a must match the {} rows of b", of_a.back(),
                                  of_b.front()));
    }
    if (std::max({of_a.front(), of_a.back(), of_b.back()}) > kMaxExtent) {
        refuse_shapes(a, b, fmt::format("no side may exceed {}", kMaxExtent));
    }
}

void check_output_shape(Extents out, Extents result) {
    if (!std::equal(out.begin(), out.end(), result.begin(), result.end())) {
        refuse(fmt::format("out has shape {}, but the result has shape {}", shape_text(out),
                           shape_text(result)));
    }
}

Request::Request(const ConstArrayView& a, const ConstArrayView& b, const MatmulOptions& options)
    : group_ends(options.group_list), has_rows_(a.rank > 1), has_columns_(b.rank > 1) {
    first.element = common_element(a, b);
    check_sides(shape_of(a), shape_of(b));
    detail::host::check_threads(options.threads);
    check_address("a", a);
    check_address("b", b);
    const int k_of_b = has_columns_ ? b.rank - 2 : 0;
    first.m = has_rows_ ? a.shape[a.rank - 2] : 1;
    first.n = has_columns_ ? b.shape[b.rank - 1] : 1;
    first.k = a.shape[a.rank - 1];
    first[kA] = {bytes_at(a), has_rows_ ? a.strides[a.rank - 2] : 0, a.strides[a.rank - 1]};
    first[kB] = {bytes_at(b), b.strides[k_of_b], has_columns_ ? b.strides[b.rank - 1] : 0};
    if (group_ends) {
        set_groups(a, b);
    } else {
        set_batch(a, b);
    }

    const bool scaled = options.scale || options.per_token_scale;
    first.result = first.element == ArrayElement::kInt8 && !scaled ? ArrayElement::kInt32
                                                                   : ArrayElement::kFloat32;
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
        refuse_shapes(shape_of(a), shape_of(b), "their leading dimensions must be equal or 1");
    }
}

void Request::set_groups(const ConstArrayView& a, const ConstArrayView& b) {
    const Extents ends = *group_ends;
    if (a.rank != 2 || b.rank != 3 || b.shape[0] != std::ssize(ends)) {
        refuse_shapes(shape_of(a), shape_of(b),
                      fmt::format("this group_list needs (m, k) and ({}, k, n)", ends.size()));
    }
    if (!std::is_sorted(ends.begin(), ends.end()) || (!ends.empty() && ends.front() < 0) ||
        (ends.empty() ? 0 : ends.back()) != first.m) {
        refuse(
            fmt::format("group_list holds the row at which each group ends, so it must rise from 0 "
                        "or more to the {} rows of a",
                        first.m));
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
    result = ArrayLayout(first.result, {shape, rank});
}

void Request::set_vector(Role role, const char* name, const ConstArrayView& vector) {
    check_element(name, vector.element, role == kBias ? first.result : ArrayElement::kFloat32);
    check_address(name, vector);
    const bool by_row = role == kTokenScale;
    const std::int64_t length = by_row ? first.m : first.n;
    const std::int64_t given = vector.rank > 0 ? vector.shape[vector.rank - 1] : 1;
    if ((given != length && given != 1) || !broadcast(role, vector, vector.rank - 1)) {
        refuse(fmt::format("{} has shape {}, but needs ({},): one value for each {}{}", name,
                           shape_text(shape_of(vector)), length, by_row ? "row" : "column",
                           batch_rank > 0 ? ", after any of the batch's dimensions" : ""));
    }
    const std::int64_t stride = given == 1 ? 0 : vector.strides[vector.rank - 1];
    first[role] = {bytes_at(vector), by_row ? stride : 0, by_row ? 0 : stride};
}

void Request::allow_narrow_result(ArrayElement element) {
    if (first.result == ArrayElement::kFloat32 &&
        (element == ArrayElement::kFloat16 || element == ArrayElement::kBfloat16)) {
        result.element = first.result = element;
    }
}

void Request::set_output(const ArrayView& out) {
    check_element("out", out.element, result.element);
    check_output_shape(shape_of(out), shape_of(result));
    check_address("out", out);
    if (!is_empty(out) && !has_distinct_places(out)) {
        refuse("out has strides that put several elements in one place; pass an ordinary array");
    }
    int rank = out.rank;
    first[kOut].data = static_cast<std::uint8_t*>(out.data);
    first[kOut].column_stride = has_columns_ ? out.strides[--rank] : 1;
    first[kOut].row_stride = has_rows_ ? out.strides[--rank] : 0;
    const bool matches_batch = broadcast(kOut, out, rank);
    SUNFLECK_ASSERT(matches_batch);
}

}  // namespace products
}  // namespace sunfleck
