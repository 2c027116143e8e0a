#include "host/allocation.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstring>

#include "base/format.hpp"
#include "host/format_conversions.hpp"

namespace sunfleck::detail {
namespace {

using blackhole::Memories;

constexpr size_t kHuge = size_t{1} << 56;

void check_shape(const Shape& shape, DType dtype, Layout layout) {
    if (shape.empty() || size_of(shape) == 0) {
        throw std::invalid_argument("a tensor needs a dimension and an element; the shape is " +
                                    text_of(shape));
    }
    if (layout == Layout::kTile && shape.size() < 2) {
        throw std::invalid_argument("the tile layout needs two dimensions or more; the shape is " +
                                    text_of(shape));
    }
    if (layout == Layout::kRow && math::is_block_float(format_of(dtype))) {
        throw std::invalid_argument(std::string(name_of(dtype)) +
                                    " exists only in the tile layout");
    }
}

void check_shards(const Shape& shape, Layout layout, layout::XY shards, blackhole::Grid grid) {
    if (shards.first > grid.columns || shards.second > grid.rows) {
        throw std::invalid_argument("shard_grid " + text_of({shards.first, shards.second}) +
                                    " is not inside the grid " +
                                    text_of({grid.columns, grid.rows}));
    }
    if (layout != Layout::kRow || shape.size() != 2 || shape[0] != shards.first * shards.second) {
        throw std::invalid_argument(
            fmt::format("a sharded tensor is a 2-D row tensor with one row for each of {} cores; "
                        "the shape is {}",
                        shards.first * shards.second, text_of(shape)));
    }
}

uint64_t page_count(const Allocation& tensor, uint64_t first, size_t bytes) {
    tensor.require_alive();
    const uint64_t count = bytes / tensor.page_bytes;
    if (bytes % tensor.page_bytes != 0) {
        throw std::invalid_argument(
            fmt::format("{} bytes are not whole pages of {}", bytes, tensor.page_bytes));
    }
    if (first > tensor.region.pages || count > tensor.region.pages - first) {
        throw Error(fmt::format("{} pages from page {} are not inside a tensor of {}", count, first,
                                tensor.region.pages));
    }
    return count;
}

}  // namespace

size_t size_of(const Shape& shape) {
    size_t size = 1;
    for (const size_t extent : shape) {
        size = extent != 0 && size > kHuge / extent ? kHuge : size * extent;
    }
    return size;
}

std::string text_of(const Shape& shape) { return fmt::format("({})", fmt::join(shape, ", ")); }

Allocation::Allocation(std::shared_ptr<Device> owner, const Shape& wanted_shape, DType wanted_dtype,
                       Layout wanted_layout, std::optional<layout::XY> shards, unsigned on_card)
    : device(std::move(owner)),
      card(on_card),
      given_shape(wanted_shape),
      shape(wanted_shape),
      dtype(wanted_dtype),
      layout(wanted_layout),
      shard_grid(shards) {
    check_shape(shape, dtype, layout);
    if (shards) {
        check_shards(shape, layout, *shards, device->topology.grid);
        if (!follows_later_release()) {
            device->require_idle("making a tensor in L1", true);
        }
    }
    const bool tiled = layout == Layout::kTile;
    for (size_t axis = shape.size() - 2; tiled && axis < shape.size(); ++axis) {
        shape[axis] = (std::min(shape[axis], kHuge) + math::kTileSide - 1) / math::kTileSide *
                      math::kTileSide;
    }
    const uint64_t row = std::min(shape.back(), kHuge);
    const uint64_t pages = size_of(shape) / (tiled ? math::kTileElements : row);
    const uint64_t bytes = tiled ? tile_bytes(dtype) : row * math::element_bytes(format_of(dtype));
    const uint64_t alignment = shards ? Memories::kL1Alignment : Memories::kDramAlignment;
    const uint64_t stride = (bytes + alignment - 1) / alignment * alignment;

    Memories& memories = device->card(card).memories();
    blackhole::Allocator& allocator = shards ? memories.l1_tensors : memories.dram_tensors;
    const unsigned banks = shards ? pages : device::kDramBanks;
    const std::optional<blackhole::Region> place =
        stride <= UINT32_MAX ? allocator.allocate(pages, stride, banks) : std::nullopt;
    if (!place) {
        throw Error(
            fmt::format("out of {}: a {} tensor of shape {} needs {} bytes in each {}, and the "
                        "largest free range has {}; free other tensors, or make it smaller",
                        shards ? "L1" : "DRAM", name_of(dtype), text_of(given_shape),
                        (pages + banks - 1) / banks * stride, shards ? "core" : "of the 8 banks",
                        allocator.largest_gap()));
    }
    if (shards && !device->system().is_idle() && place->address < device->loaded_l1_end) {
        allocator.free(place->address);
        throw Error(
            fmt::format("out of L1: a {} tensor of shape {} would lie on the loaded program's "
                        "buffers; make it before the load",
                        name_of(dtype), text_of(given_shape)));
    }
    page_bytes = bytes;
    region = *place;
    freed = false;
    if (device->is_checked()) {
        device->system().blank_tensors().add(card, region, shards.has_value());
    }
}

void Allocation::note_transfer(report::Data direction, uint64_t first_page, uint64_t pages,
                               std::span<const std::byte> bytes) const {
    if (!device->is_checked()) {
        return;
    }
    const std::string name = fmt::format("a {} tensor of shape {}", name_of(dtype), text_of(shape));
    report::record_data(direction, name, bytes);
    blackhole::BlankTensors& blanks = device->system().blank_tensors();
    const blackhole::HostPages moved{
        {card, region.address}, first_page, pages, page_bytes, shape != given_shape};
    if (direction == report::Data::kInput) {
        blanks.note_write(moved);
    } else if (const std::string junk = blanks.describe_junk(moved); !junk.empty()) {
        device->sink.add({.rule = "never-written",
                          .message = fmt::format("the host reads {}, but {}", name, junk),
                          .fix = "let the kernels' shares and sizes cover all of it, or make it "
                                 "with session.tensor: on the card the rest holds junk"});
        device->throw_errors("a read of a tensor");
    }
}

void Allocation::release() {
    if (!std::exchange(freed, true)) {
        device->release({card, region.address, !shard_grid});
    }
}

void Allocation::require_alive() const {
    if (freed) {
        throw Error("the tensor has been freed");
    }
}

std::byte* Allocation::page(uint64_t number) const {
    const Memories& memories = device->card(card).memories();
    return shard_grid ? memories.l1(number) + region.address
                      : memories.bank(number % device::kDramBanks) + region.address +
                            number / device::kDramBanks * region.page_stride;
}

void Allocation::read_pages(uint64_t first, std::span<std::byte> out) const {
    for (uint64_t index = 0, count = page_count(*this, first, out.size()); index < count; ++index) {
        std::memcpy(&out[index * page_bytes], page(first + index), page_bytes);
    }
    note_transfer(report::Data::kOutput, first, out.size() / page_bytes, out);
}

void Allocation::write_pages(uint64_t first, std::span<const std::byte> in) const {
    for (uint64_t index = 0, count = page_count(*this, first, in.size()); index < count; ++index) {
        std::memcpy(page(first + index), &in[index * page_bytes], page_bytes);
    }
    note_transfer(report::Data::kInput, first, in.size() / page_bytes, in);
}

}  // namespace sunfleck::detail
