// Session's cards and tensors. `load` is in komorebi/, and `launch` in metal/.
#include <fmt/format.h>

#include "host/allocation.hpp"
#include "host/format_conversions.hpp"
#include "host/internals.hpp"
#include "math/host_codec.hpp"

namespace sunfleck {
namespace {

using detail::Device;

const detail::Allocation& own(const std::shared_ptr<detail::Allocation>& tensor,
                              const std::shared_ptr<Device>& device) {
    if (tensor->device != device) {
        throw std::invalid_argument("the tensor belongs to another Session");
    }
    return *tensor;
}

/// Tells the run, if there is one.
void announce_transfer(const detail::Allocation& tensor, size_t bytes, bool writes) {
    const bool is_whole = bytes == tensor.region.pages * tensor.page_bytes;
    for (const std::shared_ptr<detail::Tenant>& tenant : std::vector(tensor.device->tenants)) {
        tenant->transfer(bytes, writes, writes ? is_whole : !tensor.shard_grid);
    }
}

void shut_down(Device& device, void (detail::Tenant::*leave)()) {
    if (device.belongs_to_this_process()) {
        const Device::Access access(device, true);
        device.close(leave);
    }
}

}  // namespace

Session::Session(SessionOptions options) : device_(std::make_shared<Device>(std::move(options))) {}

Session::~Session() {
    try {
        if (device_ != nullptr) {
            shut_down(*device_, &detail::Tenant::drop);
        }
    } catch (const Error&) {
        // Another thread is in a call on its run or tensors, and the card lives on with those.
    }
}

void Session::close() { shut_down(*device_, &detail::Tenant::stop); }

void Session::abandon() { shut_down(*device_, &detail::Tenant::abort); }

layout::XY Session::grid() const {
    return {device_->topology.grid.columns, device_->topology.grid.rows};
}

std::pair<uint32_t, uint32_t> Session::l1() const {
    const Device::Access access(*device_);
    const uint32_t first =
        device_->system().options().first_data_address + device_->more_kernel_bytes;
    return {first - device::kFirmwareBytes, device::kL1Bytes - first};
}

layout::Nocs Session::nocs() const {
    layout::Nocs nocs{.grid = grid()};
    std::vector<uint32_t> columns;
    for (const layout::XY& place : layout::core_order(grid())) {
        const blackhole::Place physical = device_->topology.grid.place(nocs.words.size());
        const layout::XY translated{device::tensix_x(place.first), device::tensix_y(place.second)};
        nocs.noc0[place] = {physical.x, physical.y};
        nocs.noc_xy[place] = translated;
        nocs.words.push_back(translated.first | translated.second << 16);
        if (place.second == 0) {
            columns.push_back(physical.x);
        }
    }
    nocs.panels = layout::panels(columns);
    return nocs;
}

Tensor Session::empty(const Shape& shape, DType dtype, Layout layout,
                      std::optional<layout::XY> shard_grid) {
    return empty_on(0, shape, dtype, layout, shard_grid);
}

Tensor Session::empty_on(uint32_t island, const Shape& shape, DType dtype, Layout layout,
                         std::optional<layout::XY> shard_grid) {
    const Device::Access access(*device_);
    if (island >= device_->topology.cards) {
        throw std::invalid_argument(fmt::format("there is no island {}; the session has {}", island,
                                                device_->topology.cards));
    }
    return Tensor(
        std::make_shared<detail::Allocation>(device_, shape, dtype, layout, shard_grid, island));
}

uint32_t Session::ranks() const { return device_->topology.ranks(); }

std::vector<layout::Group> Session::islands() const {
    std::vector<layout::Group> groups;
    for (unsigned card = 0; card < device_->topology.cards; ++card) {
        groups.push_back({device_->topology.first_rank(card), device_->topology.ranks_on(card)});
    }
    return groups;
}

std::vector<uint32_t> Session::neighbours(uint32_t island) const {
    return device_->topology.neighbours(island);
}

uint32_t Session::pll_mhz() const { return device_->x280_clock.megahertz; }

Tensor Session::tensor(ConstValues values, const Shape& shape, DType dtype, Layout layout,
                       std::optional<layout::XY> shard_grid) {
    if (!follows_later_release()) {
        const Device::Access access(*device_);
        device_->require_idle("session.tensor", true);
    }
    Tensor tensor = empty(shape, dtype, layout, shard_grid);
    const Device::Access access(*device_);
    announce_transfer(*tensor.allocation_, tensor.nbytes(), true);
    detail::write_values(*tensor.allocation_, values);
    return tensor;
}

bool Session::has_live_run() const {
    const Device::Access access(*device_);
    return !device_->system().is_idle();
}

void Session::require_idle(const std::string& action) const {
    const Device::Access access(*device_);
    device_->require_idle(action);
}

void Session::read(const Tensor& tensor, uint64_t first, std::span<std::byte> out) {
    const Device::Access access(*device_);
    announce_transfer(own(tensor.allocation_, device_), out.size(), false);
    tensor.allocation_->read_pages(first, out);
}

void Session::write(const Tensor& tensor, uint64_t first, std::span<const std::byte> pages) {
    const Device::Access access(*device_);
    announce_transfer(own(tensor.allocation_, device_), pages.size(), true);
    tensor.allocation_->write_pages(first, pages);
}

BufferContents Session::read_buffer(uint32_t core, uint32_t index) {
    const Device::Access access(*device_);
    blackhole::Tensix* tensix = core < device_->topology.ranks()
                                    ? &device_->system().core(device_->topology.tile_of_rank(core))
                                    : nullptr;
    const blackhole::CircularBuffer* buffer =
        tensix != nullptr ? tensix->find_buffer(index) : nullptr;
    if (buffer == nullptr) {
        throw std::invalid_argument(
            fmt::format("the latest program has no buffer {} on core {}", index, core));
    }
    tensix->units().settle();
    const std::byte* bytes = tensix->l1(buffer->address);
    BufferContents contents{{index, dtype_of(buffer->format), buffer->page_bytes, buffer->pages},
                            buffer->front.page,
                            buffer->filled(),
                            {bytes, bytes + size_t{buffer->pages} * buffer->page_bytes}};
    if (buffer->page_bytes == math::tile_bytes(buffer->format)) {
        const size_t tile = math::kTileElements * math::value_bytes(buffer->format);
        contents.tiles.resize(buffer->pages * tile);
        for (size_t page = 0; page < buffer->pages; ++page) {
            math::decode_tile(buffer->format, bytes + page * buffer->page_bytes,
                              &contents.tiles[page * tile], math::kTileSide);
        }
    }
    return contents;
}

const std::vector<report::Finding>& detail::warnings_of(const Session& session) {
    return Internals::device_of(session).sink.warnings();
}

}  // namespace sunfleck
