#include <fmt/format.h>

#include <cstring>

#include "host/allocation.hpp"
#include "host/format_conversions.hpp"
#include "math/host_codec.hpp"
#include "sunfleck/detail/host_resources.hpp"

namespace sunfleck {
namespace {

using detail::Allocation;
using detail::Device;
using math::kTileSide;

void check_type(const Allocation& tensor, DType value_type) {
    const DType wanted = math::is_float(format_of(tensor.dtype)) ? DType::kFloat32 : tensor.dtype;
    if (value_type != wanted) {
        throw std::invalid_argument(fmt::format("the values of a {} tensor are {}, not {}",
                                                name_of(tensor.dtype), name_of(wanted),
                                                name_of(value_type)));
    }
}

void check_use(const Allocation& tensor, DType value_type, const char* action) {
    tensor.require_alive();
    tensor.device->require_idle(action);
    check_type(tensor, value_type);
}

[[noreturn]] void refuse_count(const Allocation& tensor, size_t count) {
    throw std::invalid_argument(fmt::format("{} values do not fit a tensor of shape {}", count,
                                            detail::text_of(tensor.shape)));
}

/// Calls `visit(page, offset)` for the pages of whole rows, with the byte offset of each page's
/// first value from that of `first_row`. A large tensor is shared out among the session's threads.
template <class Visit>
void for_each_page(const Allocation& tensor, size_t first_row, size_t rows, Visit visit) {
    const bool tiled = tensor.layout == Layout::kTile;
    const size_t columns = tensor.shape.back();
    const size_t height = tiled ? kTileSide : 1;
    const size_t width = tiled ? kTileSide : columns;
    const size_t value_bytes = math::value_bytes(format_of(tensor.dtype));
    constexpr size_t kBytesInATask = 1 << 20;
    const size_t band = height * (1 + kBytesInATask / (height * columns * value_bytes));
    const auto tasks = static_cast<int64_t>((rows + band - 1) / band);
    const int threads = detail::host::thread_count(tensor.device->settings.threads, tasks);
    detail::host::for_each_index(threads, tasks, [&](size_t task) {
        uint64_t page = (first_row + task * band) / height * (columns / width);
        for (size_t row = task * band; row < std::min(rows, (task + 1) * band); row += height) {
            for (size_t column = 0; column < columns; column += width) {
                visit(tensor.page(page++), (row * columns + column) * value_bytes);
            }
        }
    });
}

void encode_rows(const Allocation& tensor, size_t first_row, size_t rows, const void* values) {
    const auto encode = tensor.layout == Layout::kTile ? math::encode_tile : math::encode_row;
    for_each_page(tensor, first_row, rows, [&](std::byte* page, size_t offset) {
        encode(format_of(tensor.dtype), static_cast<const std::byte*>(values) + offset,
               tensor.shape.back(), page);
    });
    const auto pages_in = [&](size_t count) {
        return tensor.layout == Layout::kTile ? count * tensor.shape.back() / math::kTileElements
                                              : count;
    };
    tensor.note_transfer(report::Data::kInput, pages_in(first_row), pages_in(rows),
                         {static_cast<const std::byte*>(values),
                          rows * tensor.shape.back() * math::value_bytes(format_of(tensor.dtype))});
}

/// Pads one band of 32 rows at a time.
void encode_unpadded(const Allocation& tensor, ConstValues values) {
    const size_t value_bytes = math::value_bytes(format_of(tensor.dtype));
    const size_t rows = tensor.given_shape.end()[-2];
    const size_t row_bytes = tensor.given_shape.back() * value_bytes;
    const size_t padded_row_bytes = tensor.shape.back() * value_bytes;
    std::vector<std::byte> band(kTileSide * padded_row_bytes);
    const auto* next = static_cast<const std::byte*>(values.data);
    const auto* end = next + values.count * value_bytes;
    for (size_t first_row = 0; next != end; first_row += kTileSide) {
        const size_t present =
            std::min<size_t>(kTileSide, rows - first_row % tensor.shape.end()[-2]);
        std::fill(band.begin() + present * padded_row_bytes, band.end(), std::byte{0});
        for (size_t row = 0; row < present; ++row, next += row_bytes) {
            std::memcpy(&band[row * padded_row_bytes], next, row_bytes);
        }
        encode_rows(tensor, first_row, kTileSide, band.data());
    }
}

}  // namespace

uint32_t Tensor::address() const {
    allocation_->require_alive();
    return allocation_->region.address;
}
const Shape& Tensor::shape() const { return allocation_->shape; }
size_t Tensor::size() const { return detail::size_of(shape()); }
DType Tensor::dtype() const { return allocation_->dtype; }
Layout Tensor::layout() const { return allocation_->layout; }
std::optional<layout::XY> Tensor::shard_grid() const { return allocation_->shard_grid; }
uint64_t Tensor::pages() const { return allocation_->region.pages; }
uint32_t Tensor::page_bytes() const { return allocation_->page_bytes; }
uint32_t Tensor::aligned_page_bytes() const { return allocation_->region.page_stride; }

std::vector<uint32_t> Tensor::accessor_args() const {
    constexpr uint32_t kSharded = 1;
    constexpr uint32_t kInDram = 2;
    if (in_dram()) {
        return {kInDram, aligned_page_bytes()};
    }
    const auto cores = static_cast<uint32_t>(pages());
    std::vector<uint32_t> words{kSharded,
                                aligned_page_bytes(),
                                /*rank*/ 1,
                                cores,
                                /*tensor shape*/ cores,
                                /*shard shape*/ 1};
    const unsigned columns = allocation_->device->topology.grid.columns;
    for (uint32_t core = 0; core < cores; ++core) {
        const uint32_t place =
            device::tensix_x(core % columns) << 8 | device::tensix_y(core / columns);
        if (core % 2 == 0) {
            words.push_back(place);
        } else {
            words.back() |= place << 16;
        }
    }
    return words;
}

void Tensor::write(ConstValues values) const {
    const Device::Access access(*allocation_->device);
    check_use(*allocation_, values.type, "tensor.write");
    detail::write_values(*allocation_, values);
}

void detail::write_values(const Allocation& tensor, ConstValues values) {
    check_type(tensor, values.type);
    if (values.count == size_of(tensor.shape)) {
        encode_rows(tensor, 0, values.count / tensor.shape.back(), values.data);
    } else if (values.count == size_of(tensor.given_shape)) {
        encode_unpadded(tensor, values);
    } else {
        refuse_count(tensor, values.count);
    }
}

void Tensor::write_rows(size_t first_row, ConstValues values) const {
    const Device::Access access(*allocation_->device);
    check_use(*allocation_, values.type, "tensor.write");
    const size_t height = layout() == Layout::kTile ? kTileSide : 1;
    const size_t rows = size() / shape().back();
    if (first_row % height != 0 || values.count % (height * shape().back()) != 0 ||
        first_row > rows || values.count / shape().back() > rows - first_row) {
        refuse_count(*allocation_, values.count);
    }
    encode_rows(*allocation_, first_row, values.count / shape().back(), values.data);
}

void Tensor::read(Values out) const {
    const Device::Access access(*allocation_->device);
    check_use(*allocation_, out.type, "tensor.read");
    if (out.count != size()) {
        refuse_count(*allocation_, out.count);
    }
    const math::Format format = format_of(dtype());
    const size_t columns = shape().back();
    for_each_page(*allocation_, 0, size() / columns, [&](const std::byte* page, size_t offset) {
        std::byte* values = static_cast<std::byte*>(out.data) + offset;
        layout() == Layout::kTile ? math::decode_tile(format, page, values, columns)
                                  : math::decode_row(format, page, columns, values);
    });
    allocation_->note_transfer(
        report::Data::kOutput, 0, pages(),
        {static_cast<const std::byte*>(out.data), size() * math::value_bytes(format)});
}

void Tensor::read_bytes(std::span<std::byte> out) const {
    const Device::Access access(*allocation_->device);
    allocation_->device->require_idle("tensor.read_bytes");
    allocation_->read_pages(0, out);
}

void Tensor::free() const {
    const Device::Access access(*allocation_->device, true);
    allocation_->release();
    if (allocation_->device->is_open()) {
        allocation_->device->free_released();
    }
}

}  // namespace sunfleck
