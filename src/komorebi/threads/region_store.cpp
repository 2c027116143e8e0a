#include "komorebi/threads/region_store.hpp"

#include <fmt/format.h>

#include <cstring>

#include "kmx_layout.h"

namespace sunfleck::detail {

RegionStore::RegionStore(const std::shared_ptr<Device>& device, uint32_t island,
                         const Program& program) {
    constexpr uint64_t kPage = 4096;
    struct Place {
        uint32_t bank;
        uint64_t offset;
    };
    std::map<const Region*, Place> places;
    std::array<uint64_t, device::kDramBanks> ends{};
    const std::optional<Dynamic>& messages = program.messages;
    const Region queues{"x280_queues", messages
                                           ? uint64_t{messages->x280_ranks} *
                                                 messages->queue_messages * messages->message_bytes
                                           : 0};
    for (const Thread& thread : program.threads) {
        std::vector<const Region*> all;
        for (const Region& region : thread.regions) {
            all.push_back(&region);
        }
        for (const std::string& name : thread.shared) {
            all.push_back(&*std::ranges::find(program.regions, name, &Region::name));
        }
        if (queues.bytes != 0 && thread.cluster == messages->x280_cluster) {
            all.push_back(&queues);
        }
        const uint32_t bank = bank_of_cluster(thread.cluster);
        for (const Region* region : all) {
            const auto [place, is_new] = places.emplace(region, Place{bank, ends[bank]});
            if (place->second.bank != bank) {
                throw ProgramError(
                    fmt::format("{}: shared region '{}' has users on two banks; only clusters 2 "
                                "and 3 have one in common",
                                program.name, region->name));
            }
            ends[bank] += is_new
                              ? (std::min(region->bytes, 2 * blackhole::Cluster::kMostRegionBytes) +
                                 kPage - 1) /
                                    kPage * kPage
                              : 0;
            regions_[thread.cluster].push_back({region->name,
                                                static_cast<uint32_t>(place->second.offset),
                                                static_cast<uint32_t>(region->bytes)});
        }
        if (ends[bank] > blackhole::Cluster::kMostRegionBytes || all.size() > KMX_REGIONS_MAX) {
            throw ProgramError(
                fmt::format("{}: the regions of a bank have at most 2 GiB together, and a thread "
                            "has at most 16, x280_queues included",
                            program.name));
        }
    }
    // A tensor with one page on each bank.
    memory_.emplace(device, Shape{device::kDramBanks, (std::ranges::max(ends) + kPage) / 4},
                    DType::kUint32, Layout::kRow, std::nullopt, island);
    device->system().blank_tensors().remove({island, memory_->region.address});
    const uint32_t first = (memory_->region.address + kPage - 1) / kPage * kPage;
    for (auto& [cluster, regions] : regions_) {
        std::ranges::for_each(regions,
                              [&](blackhole::Cluster::Region& region) { region.address += first; });
    }
    for (const auto& [region, place] : places) {
        std::ranges::copy(region->contents,
                          device->card(island).memories().bank(place.bank) + first + place.offset);
    }
}

}  // namespace sunfleck::detail
