// Shares the products of a batch, or of groups, among the threads.
#include "sunfleck/matmul.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

#include "matmul/host/product.hpp"
#include "matmul/request.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck {
namespace {

using namespace host_matmul;

/// Batches that share B and lie end to end are one taller product, which packs B only once.
void merge_batches_into_rows(Request& request) {
    Product& product = request.first;
    for (; request.batch_rank > 0 && !request.group_ends; --request.batch_rank) {
        const Request::Dimension& last = request.batch[request.batch_rank - 1];
        if (last.extent == 1) {
            continue;
        }
        if (last.strides[kB] != 0 || last.extent > kMaxExtent / product.m) {
            return;
        }
        Product merged = product;
        for (const Role role : {kA, kOut, kBias, kScale, kTokenScale}) {
            if (product.m == 1) {
                merged[role].row_stride = last.strides[role];
            } else if (last.strides[role] != product.m * product[role].row_stride) {
                return;
            }
        }
        merged.m *= last.extent;
        product = merged;
    }
}

Product product_at(const Request& request, std::int64_t index) {
    Product product = request.first;
    if (request.group_ends) {
        const std::int64_t begin = index == 0 ? 0 : (*request.group_ends)[index - 1];
        product.m = (*request.group_ends)[index] - begin;
        for (const Role role : {kA, kOut, kTokenScale}) {
            product.advance(role, begin * product[role].row_stride);
        }
    }
    for (int i = request.batch_rank - 1; i >= 0; --i) {
        const Request::Dimension& dimension = request.batch[i];
        for (int role = 0; role < kRoleCount; ++role) {
            product.advance(role, index % dimension.extent * dimension.strides[role]);
        }
        index /= dimension.extent;
    }
    return product;
}

void run(Request& request, int requested_threads) {
    merge_batches_into_rows(request);
    std::int64_t count = 1;
    for (int i = 0; i < request.batch_rank; ++i) {
        count *= request.batch[i].extent;
    }
    double largest = work_of(request.first);
    double total = largest * count;
    if (request.group_ends) {
        largest = total = 0;
        for (std::int64_t group = 0; group < count; ++group) {
            const double one = work_of(product_at(request, group));
            largest = std::max(largest, one);
            total += one;
        }
    }
    const int threads = detail::host::thread_count(requested_threads, useful_threads(total));

    // A thread takes whole products if they are too small to share or many enough to even out.
    constexpr int kProductsPerThread = 4;
    if (count == 1 ||
        (useful_threads(largest) >= threads && largest * kProductsPerThread * threads > total)) {
        for (std::int64_t index = 0; index < count; ++index) {
            multiply(product_at(request, index), threads);
        }
        return;
    }
    const std::int64_t per_task = std::max<std::int64_t>(count / (threads * 16), 1);
    detail::host::for_each_index(threads, (count + per_task - 1) / per_task,
                                 [&](std::int64_t task) {
                                     for (std::int64_t i = task * per_task;
                                          i < std::min(count, (task + 1) * per_task); ++i) {
                                         multiply(product_at(request, i), 1);
                                     }
                                 });
}

/// The addresses from an array's lowest byte to just past its highest.
struct Range {
    std::uintptr_t begin;
    std::uintptr_t end;

    Range(const void* data, const ArrayLayout& array)
        : begin(reinterpret_cast<std::uintptr_t>(data)),
          end(begin + array_element_bytes(array.element)) {
        for (int i = 0; i < array.rank; ++i) {
            const std::int64_t reach = std::max<std::int64_t>(array.shape[i] - 1, 0) *
                                       array.strides[i] * array_element_bytes(array.element);
            (reach < 0 ? begin : end) += reach;
        }
    }

    bool meets(const ConstArrayView& array) const {
        const Range other(array.data, array);
        return begin < other.end && other.begin < end;
    }
    bool meets(const std::optional<ConstArrayView>& array) const { return array && meets(*array); }
};

/// Copies dense 4-byte elements into the dimensions of `out` from `dimension` on.
void scatter(const std::uint8_t*& from, std::uint8_t* to, const ArrayLayout& out, int dimension) {
    const bool is_dense_row = dimension + 1 == out.rank && out.strides[dimension] == 1;
    if (dimension == out.rank || is_dense_row) {
        const std::size_t bytes = is_dense_row ? 4 * out.shape[dimension] : 4;
        std::memcpy(to, from, bytes);
        from += bytes;
        return;
    }
    for (std::int64_t i = 0; i < out.shape[dimension]; ++i) {
        scatter(from, to + 4 * i * out.strides[dimension], out, dimension + 1);
    }
}

}  // namespace

ArrayLayout matmul_result(const ConstArrayView& a, const ConstArrayView& b,
                          const MatmulOptions& options) {
    return Request(a, b, options).result;
}

void matmul(const ConstArrayView& a, const ConstArrayView& b, const ArrayView& out,
            const MatmulOptions& options) {
    Request request(a, b, options);
    request.set_output(out);
    const std::int64_t elements = out.rank == 0 ? 1 : out.shape[0] * request.result.strides[0];
    if (elements == 0) {
        return;
    }
    const Range written(out.data, out);
    const bool meets_groups =
        options.group_list && written.meets(ConstArrayView(
                                  options.group_list->data(), ArrayElement::kInt8,
                                  {static_cast<std::int64_t>(options.group_list->size_bytes())}));
    if (written.meets(a) || written.meets(b) || written.meets(options.bias) ||
        written.meets(options.scale) || written.meets(options.per_token_scale) || meets_groups) {
        const auto temporary = std::make_unique_for_overwrite<std::uint8_t[]>(4 * elements);
        Request staged(a, b, options);
        staged.set_output({temporary.get(), staged.result});
        run(staged, options.threads);
        const std::uint8_t* from = temporary.get();
        scatter(from, static_cast<std::uint8_t*>(out.data), out, 0);
        return;
    }
    run(request, options.threads);
}

}  // namespace sunfleck
