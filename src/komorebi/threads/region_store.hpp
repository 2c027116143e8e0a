// The DRAM of one island's threads.
#pragma once

#include "blackhole/x280/cluster.hpp"
#include "host/allocation.hpp"
#include "sunfleck/program.hpp"

namespace sunfleck::detail {

constexpr uint32_t bank_of_cluster(uint32_t cluster) { return cluster == 1 ? 6 : 7; }

class RegionStore {
public:
    /// Places and fills the regions of the program's threads. Throws ProgramError, and an Error if
    /// there is no room.
    RegionStore(const std::shared_ptr<Device>& device, uint32_t island, const Program& program);

    /// By id.
    const std::vector<blackhole::Cluster::Region>& of(uint32_t cluster) const {
        return regions_.at(cluster);
    }

private:
    std::optional<Allocation> memory_;
    std::map<uint32_t, std::vector<blackhole::Cluster::Region>> regions_;
};

}  // namespace sunfleck::detail
