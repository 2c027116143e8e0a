#include "matmul/atlas/operands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ascend/chip/hardware.hpp"
#include "base/assert.hpp"
#include "catlass/gemm/block/sparse_stage.hpp"

namespace sunfleck::ascend {

using products::kA;
using products::kB;
using products::kOut;

namespace {

const char* name_of(products::Role role) { return role == kA ? "a" : "b"; }

}  // namespace

Operands::Operands(const products::Request& request)
    : request_(request), size_(request.first.element_bytes(kA)) {
    for (int axis = 0; axis < request.batch_rank; ++axis) {
        if (__builtin_mul_overflow(count_, request.batch[axis].extent, &count_) ||
            count_ > INT32_MAX) {
            products::refuse("there are more than 2147483647 batches");
        }
    }
}

Operands::View Operands::view(Role role, int64_t product) const {
    const products::Product& first = request_.first;
    const int size = first.element_bytes(role);
    int64_t offset = 0;
    for (int axis = request_.batch_rank - 1; axis >= 0 && product != 0; --axis) {
        offset += product % request_.batch[axis].extent * request_.batch[axis].strides[role];
        product /= request_.batch[axis].extent;
    }
    return {{first[role].data + offset * size, first[role].row_stride, first[role].column_stride},
            role == kB ? first.k : first.m,
            role == kA ? first.k : first.n,
            size};
}

std::optional<int64_t> Operands::step(Role role) const {
    std::optional<int64_t> step;
    int64_t inner = 1;
    for (int axis = request_.batch_rank - 1; axis >= 0; --axis) {
        const auto& dimension = request_.batch[axis];
        if (dimension.extent > 1) {
            step = step.value_or(dimension.strides[role]);
            if (dimension.strides[role] != *step * inner) {
                return std::nullopt;
            }
            inner *= dimension.extent;
        }
    }
    return step.value_or(0);
}

void Operands::enter(const char* name, uint8_t* data, int64_t bytes, bool read_only) {
    if (bytes > 0) {
        allocations_.push_back({reinterpret_cast<std::byte*>(data), bytes, name, read_only});
    }
}

uint8_t* Operands::allocate(const char* name, int64_t bytes, bool read_only) {
    uint8_t* data = copies_.emplace_back(bytes).data();
    enter(name, data, bytes, read_only);
    return data;
}

template <class Copy>
Operands::Matrix Operands::gather(Role role, int64_t capacity, Copy copy) {
    const int64_t copies = step(role) == 0 ? std::min<int64_t>(count_, 1) : count_;
    Matrix matrix{
        {allocate(name_of(role), copies * capacity * size_), 0, copies > 1 ? capacity : 0}};
    for (int64_t product = 0; product < copies; ++product) {
        copy(view(role, product), matrix.data + product * capacity * size_);
    }
    return matrix;
}

Operands::Matrix Operands::matrix(Role role) {
    const View from = view(role, 0);
    const auto lines_are_contiguous = [](int64_t lines, int64_t pitch, int64_t length,
                                         int64_t stride) {
        return (length == 1 || stride == 1) && (lines == 1 || pitch >= length);
    };
    const bool by_rows =
        lines_are_contiguous(from.rows, from.row_stride, from.columns, from.column_stride);
    const bool by_columns =
        lines_are_contiguous(from.columns, from.column_stride, from.rows, from.row_stride);
    const std::optional<int64_t> between = step(role);
    if (from.rows * from.columns * count_ == 0 || (!by_rows && !by_columns) || !between ||
        *between < 0) {
        Matrix copy = gather(role, from.rows * from.columns, [](const View& one, uint8_t* to) {
            products::copy(one, {to, one.columns, 1}, one.rows, one.columns, one.size);
        });
        copy.leading = from.columns;
        return copy;
    }
    // A single line is both; take it as the order in which it is one long line.
    const bool row_major = by_rows && (!by_columns || from.rows <= from.columns);
    const int64_t lines = row_major ? from.rows : from.columns;
    const int64_t length = row_major ? from.columns : from.rows;
    const int64_t leading = lines == 1 ? length : row_major ? from.row_stride : from.column_stride;
    enter(name_of(role), from.data,
          ((count_ - 1) * *between + (lines - 1) * leading + length) * size_);
    return {{from.data, leading, *between}, row_major ? Order::kRowMajor : Order::kColumnMajor};
}

Operands::Matrix Operands::fractal_b(Order order) {
    const View from = view(kB, 0);
    const bool by_rows = order == Order::kZn;
    const int64_t c0 = kUnitBytes / size_;
    const int64_t lines = round_up(by_rows ? from.rows : from.columns, kFractalRows);
    const int64_t length = round_up(by_rows ? from.columns : from.rows, c0);
    Matrix matrix = gather(kB, lines * length, [&](View one, uint8_t* to) {
        if (!by_rows) {
            std::swap(one.rows, one.columns);
            std::swap(one.row_stride, one.column_stride);
        }
        // Strips of c0 columns follow each other, and each is row-major.
        for (int64_t first = 0; first < one.columns; first += c0) {
            products::Matrix strip = one;
            strip.data += first * one.column_stride * one.size;
            products::copy(strip, {to + first * lines * one.size, c0, 1}, one.rows,
                           std::min(c0, one.columns - first), one.size);
        }
    });
    matrix.order = order;
    return matrix;
}

Operands::Matrix Operands::sparse_b(uint8_t*& index) {
    using Catlass::detail::SparseIndex;
    const View from = view(kB, 0);
    const int64_t kept = SparseIndex::Kept(from.rows);
    uint8_t* values = allocate("b", kept * from.columns);
    index = allocate("the indices of b",
                     SparseIndex::Offset(round_up(from.rows, SparseIndex::DEPTH), 0, from.columns));
    for (int64_t column = 0; column < from.columns; ++column) {
        for (int64_t k = 0; k < from.rows; k += 4) {
            std::array<uint8_t, 4> four{};
            for (int64_t i = 0; i < std::min<int64_t>(4, from.rows - k); ++i) {
                four[i] = from.data[(k + i) * from.row_stride + column * from.column_stride];
            }
            if (std::count(four.begin(), four.end(), 0) < 2) {
                products::refuse(
                    fmt::format("policy='sparse' needs two zeros in every four values of b along "
                                "K, but b[{}:{}, {}] has fewer; prune it first",
                                k, k + 4, column));
            }
            // The first kept value is one of places 0 to 2, and the second a later one.
            const int first = four[0] != 0 ? 0 : four[1] != 0 ? 1 : 2;
            const int second = four[3] != 0 || first == 2 ? 3 : four[2] != 0 || first == 1 ? 2 : 1;
            values[column * kept + k / 2] = four[first];
            values[column * kept + k / 2 + 1] = four[second];
            const int64_t pair = k % SparseIndex::DEPTH / 4;
            index[SparseIndex::Offset(k, column, from.columns) + column % kFractalRows * 8 +
                  pair / 2] |= (first | (second - 1) << 2) << pair % 2 * 4;
        }
    }
    return {{values, kept, 0}, Order::kColumnMajor};
}

uint8_t* Operands::vector(Role role, const char* name) {
    constexpr int64_t kSize = 4;
    const auto& from = request_.first[role];
    if (from.data == nullptr) {
        return nullptr;
    }
    if (step(role) != 0) {
        products::refuse(fmt::format(
            "on this machine {} is one vector, the same for every batch or group", name));
    }
    const bool by_row = role == products::kTokenScale;
    const int64_t length = count_ == 0 ? 0 : by_row ? request_.first.m : request_.first.n;
    uint8_t* data = allocate(name, length * kSize);
    products::copy({from.data, 0, by_row ? from.row_stride : from.column_stride}, {data, 0, 1}, 1,
                   length, kSize);
    return data;
}

uint8_t* Operands::group_ends() {
    const std::span<const int64_t> ends = request_.group_ends.value_or(std::span<const int64_t>());
    uint8_t* data = allocate("group_list", static_cast<int64_t>(ends.size_bytes()));
    std::copy_n(reinterpret_cast<const uint8_t*>(ends.data()), ends.size_bytes(), data);
    return data;
}

uint8_t* Operands::workspace(size_t bytes) {
    uint8_t* data = allocate("the workspace", static_cast<int64_t>(bytes), false);
    if (bytes > 0) {
        mark_unwritten(allocations_.back().data, bytes);
        allocations_.back().maybe_unwritten = true;
    }
    return data;
}

uint8_t* Operands::result() {
    SUNFLECK_ASSERT(staged_result_ == nullptr);
    const View out = view(kOut, 0);
    const int64_t results = request_.group_ends ? 1 : count_;
    const int64_t bytes = results * out.rows * out.columns * out.size;
    const bool dense = (out.columns == 1 || out.column_stride == 1) &&
                       (out.rows == 1 || out.row_stride == out.columns) &&
                       (results == 1 || step(kOut) == out.rows * out.columns);
    const auto begin = reinterpret_cast<uintptr_t>(out.data);
    const bool overlaps =
        std::any_of(allocations_.begin(), allocations_.end(), [&](const Allocation& input) {
            const auto start = reinterpret_cast<uintptr_t>(input.data);
            return start < begin + bytes && begin < start + input.bytes;
        });
    if (dense && !overlaps) {
        enter("the result", out.data, bytes, false);
        return out.data;
    }
    return staged_result_ = allocate("the result", bytes, false);
}

void Operands::deliver() const {
    uint8_t* from = staged_result_;
    for (int64_t product = 0; from != nullptr && product < (request_.group_ends ? 1 : count_);
         ++product) {
        const View to = view(kOut, product);
        products::copy({from, to.columns, 1}, to, to.rows, to.columns, to.size);
        from += to.rows * to.columns * to.size;
    }
}

}  // namespace sunfleck::ascend
