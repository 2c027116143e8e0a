// Tensors over islands.
#include <fmt/format.h>

#include <algorithm>

#include "host/allocation.hpp"
#include "host/internals.hpp"
#include "sunfleck_device/km_services.h"

namespace sunfleck {
namespace {

/// Its shape counted in pages.
Shape page_grid_of(const Tensor& tensor) {
    constexpr size_t kTileSide = 32;
    Shape grid = tensor.shape();
    if (tensor.layout() == Layout::kTile) {
        grid.back() /= kTileSide;
        grid.end()[-2] /= kTileSide;
    } else {
        grid.back() = 1;
    }
    return grid;
}

void describe_split(detail::Joining& joining, size_t dimension) {
    const Tensor& sample = joining.sample();
    const Shape grid = page_grid_of(sample);
    if (dimension + (sample.layout() == Layout::kRow ? 1 : 0) >= std::max<size_t>(grid.size(), 2) ||
        dimension >= grid.size()) {
        throw std::invalid_argument(
            fmt::format("a tensor of shape {} has no pages along dimension {}",
                        detail::text_of(sample.shape()), dimension));
    }
    joining.inner = detail::size_of({grid.begin() + dimension + 1, grid.end()});
    joining.starts = {0};
    joining.pages = 0;
    for (const std::optional<Tensor>& part : joining.parts) {
        joining.starts.push_back(joining.starts.back() +
                                 (part ? page_grid_of(*part)[dimension] : 0));
        joining.pages += part ? part->pages() : 0;
    }
}

}  // namespace

uint32_t JoinedTensor::address() const {
    const uint32_t own = joining_->sample().address();
    return joining_->parts.size() > 1 ? km::detail::kFirstTensorWord + joining_->index : own;
}

const std::vector<std::optional<Tensor>>& JoinedTensor::parts() const { return joining_->parts; }

JoinedTensor Session::join(std::vector<std::optional<Tensor>> parts,
                           std::optional<size_t> dimension) {
    const detail::Device::Access access(*device_);
    const auto missing =
        static_cast<size_t>(std::ranges::count(parts, false, &std::optional<Tensor>::has_value));
    if (parts.size() != device_->topology.cards || missing == parts.size() ||
        (missing != 0 && !dimension)) {
        throw std::invalid_argument(fmt::format("a joined tensor has a part for each of {} islands",
                                                device_->topology.cards));
    }
    auto& joinings = device_->joinings;
    const size_t index =
        std::ranges::find_if(joinings, &std::weak_ptr<const detail::Joining>::expired) -
        joinings.begin();
    if (index == km::detail::kMostJoinedTensors && parts.size() > 1) {
        throw Error("32 tensors over islands exist already, which is the most; free one");
    }
    const auto joining = std::make_shared<detail::Joining>(
        detail::Joining{static_cast<uint32_t>(index), std::move(parts)});
    const Tensor& sample = joining->sample();
    joining->pages = sample.pages();
    if (dimension) {
        describe_split(*joining, *dimension);
    }
    const auto likeness = [&](const Tensor& part) {
        Shape shape = part.shape();
        shape.resize(sample.shape().size());
        shape[dimension.value_or(0)] *= dimension ? 0 : 1;
        return std::tuple(shape, part.shape().size(), part.dtype(), part.layout(), part.in_dram());
    };
    for (size_t island = 0; island < joining->parts.size(); ++island) {
        const std::optional<Tensor>& part = joining->parts[island];
        if (part && (part->allocation_->device != device_ || part->allocation_->card != island ||
                     !part->in_dram() || likeness(*part) != likeness(sample))) {
            throw std::invalid_argument(fmt::format(
                "part {0} is not a DRAM tensor of island {0} that is like the others", island));
        }
    }
    joinings.resize(std::max(joinings.size(), index + 1));
    joinings[index] = joining;
    for (const std::shared_ptr<detail::Tenant>& tenant : device_->tenants) {
        tenant->note_joinings();
    }
    return JoinedTensor(joining);
}

}  // namespace sunfleck
