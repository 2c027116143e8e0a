#include "metal/buffer_plan.hpp"

#include <fmt/format.h>

#include <bit>

#include "host/allocation.hpp"
#include "host/format_conversions.hpp"
#include "host/internals.hpp"

namespace sunfleck::detail {
namespace {

math::TileShape tile_of(const std::string& name, const PlacedBuffer& placed) {
    const uint32_t rows = placed.tile_rows;
    const uint32_t columns = placed.tile_columns;
    if (!std::has_single_bit(rows) || rows > math::kTileSide ||
        (columns != math::kFaceSide && columns != math::kTileSide)) {
        throw std::invalid_argument(
            fmt::format("{}: the tiles of buffer {} are {} x {}; a tile has 1, 2, 4, 8, 16 or 32 "
                        "rows, and 16 or 32 columns",
                        name, placed.buffer.index, rows, columns));
    }
    return {static_cast<uint8_t>(std::min<uint32_t>(rows, math::kFaceSide)),
            static_cast<uint8_t>(rows > math::kFaceSide ? 2 : 1),
            static_cast<uint8_t>(columns / math::kFaceSide)};
}

uint64_t bytes_of(const Buffer& buffer) { return uint64_t{buffer.pages} * buffer.page_bytes; }

}  // namespace

void require_among(const std::string& whose, const std::vector<uint32_t>& cores,
                   const Launch& launch) {
    std::set left(launch.cores.begin(), launch.cores.end());
    for (const uint32_t core : cores) {
        if (left.erase(core) == 0) {
            throw std::invalid_argument(
                fmt::format("{} names core {}{}", whose, core,
                            std::ranges::count(launch.cores, core) != 0
                                ? " twice"
                                : ", which is not among the launch's cores"));
        }
    }
    if (cores.empty()) {
        throw std::invalid_argument(whose + " has an empty list of cores");
    }
}

BufferPlan::BufferPlan(std::string name, const Launch& launch, Device& device)
    : name_(std::move(name)),
      device_(device),
      taken_bytes_(device.topology.cores()),
      by_core_(taken_bytes_.size()),
      declared_(taken_bytes_.size()) {
    for (const Buffer& buffer : launch.buffers) {
        add({buffer}, launch.cores);
    }
    for (const PlacedBuffer& placed : launch.placed_buffers) {
        const std::vector<uint32_t> cores = placed.cores.value_or(launch.cores);
        require_among(fmt::format("{}: buffer {}", name_, placed.buffer.index), cores, launch);
        add(placed, cores);
    }
}

uint32_t BufferPlan::take(const std::vector<uint32_t>& cores, uint64_t bytes) {
    uint64_t offset = 0;
    for (const uint32_t core : cores) {
        offset = std::max(offset, taken_bytes_[core]);
    }
    const uint64_t end = offset + footprint_of(bytes);
    require_free_l1(name_ + ": the buffers", end, device_);
    for (const uint32_t core : cores) {
        taken_bytes_[core] = end;
    }
    return device_.system().options().first_data_address + offset;
}

void BufferPlan::add(const PlacedBuffer& placed, const std::vector<uint32_t>& cores) {
    const Buffer& buffer = placed.buffer;
    const auto* tensor = std::get_if<Tensor>(&placed.over);
    const auto* other = std::get_if<uint32_t>(&placed.over);
    blackhole::BufferLayout layout{.index = buffer.index,
                                   .format = format_of(buffer.format),
                                   .page_bytes = buffer.page_bytes,
                                   .pages = buffer.pages,
                                   .tile = tile_of(name_, placed),
                                   .is_on_tensor = tensor != nullptr};
    if (other == nullptr) {
        layout.address = tensor != nullptr ? address_over(buffer, *tensor, std::ranges::max(cores))
                                           : take(cores, bytes_of(buffer));
    }
    for (const uint32_t core : cores) {
        if (other != nullptr) {
            const blackhole::BufferLayout& shared = below(buffer, *other, core);
            layout.address = shared.address;
            layout.is_on_tensor = shared.is_on_tensor;
        }
        by_core_[core].push_back(layout);
        declared_[core].push_back(buffer);
    }
}

const blackhole::BufferLayout* BufferPlan::find(uint32_t index, uint32_t core) const {
    const auto found = std::ranges::find(by_core_[core], index, &blackhole::BufferLayout::index);
    return found != by_core_[core].end() ? &*found : nullptr;
}

void BufferPlan::require_of_this_session(const Tensor& tensor, const std::string& use) const {
    const Allocation& memory = Internals::allocation_of(tensor);
    memory.require_alive();
    if (memory.device.get() != &device_) {
        throw std::invalid_argument(
            fmt::format("{}: {} is a tensor of another session", name_, use));
    }
}

uint32_t BufferPlan::address_over(const Buffer& buffer, const Tensor& tensor,
                                  uint32_t last_core) const {
    require_of_this_session(tensor, fmt::format("what buffer {} lies over", buffer.index));
    if (tensor.in_dram() || last_core >= tensor.pages()) {
        throw std::invalid_argument(
            fmt::format("{}: buffer {} lies over a tensor that has no row in the L1 of core {}; "
                        "give the tensor a shard_grid with that core",
                        name_, buffer.index, last_core));
    }
    const uint64_t room = tensor.aligned_page_bytes();
    if (bytes_of(buffer) > room) {
        throw ProgramError(fmt::format("{}: buffer {} has {} bytes, and its tensor {} on each core",
                                       name_, buffer.index, bytes_of(buffer), room));
    }
    return tensor.address();
}

const blackhole::BufferLayout& BufferPlan::below(const Buffer& buffer, uint32_t other,
                                                 uint32_t core) const {
    const blackhole::BufferLayout* found = find(other, core);
    if (found == nullptr || bytes_of(buffer) > uint64_t{found->pages} * found->page_bytes) {
        throw ProgramError(
            fmt::format("{}: buffer {} lies over buffer {}, which on core {} must come before it "
                        "and be at least as large",
                        name_, buffer.index, other, core));
    }
    return *found;
}

}  // namespace sunfleck::detail
