// Finds the flushes and invalidations that an X280 program lacks.
//
// It follows a cache that never evicts: a line stays from its first use until the program flushes
// it. So a finding does not depend on whether the real cache happened to drop the line in time.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "blackhole/x280/cluster.hpp"

namespace sunfleck::blackhole::checker {

class CacheWatch {
public:
    void add(Cluster& cluster) { watched_.push_back({&cluster}); }
    void remove(const Cluster& cluster);

    /// An X280 core's access to its bank, through its cache.
    void note_cached(KernelCpu& cpu, uint32_t address, uint32_t bytes, bool stores, uintptr_t site);
    /// One that passes every cache by, in the present call of `cpu`. That is null for the host.
    void note_outside(TileId bank, uint32_t address, uint32_t bytes, bool writes,
                      const KernelCpu* cpu);
    void note_flush(KernelCpu& cpu, uint32_t address, uint32_t bytes);

    /// "byte 8 of region 'sums' of thread 1", or nothing if the address is in no region.
    std::string name_of(TileId bank, uint32_t address) const;

    bool has_findings() const { return !findings_.empty(); }
    std::vector<UnlocatedFinding> take_findings() { return std::exchange(findings_, {}); }

private:
    struct Access {
        const KernelCpu* cpu = nullptr;
        uintptr_t site = 0;
    };
    /// The masks have a bit for each byte.
    struct Line {
        uint64_t unflushed = 0;
        uint64_t stale = 0;
        Access store;
        Access outside_write;
    };
    struct Watched {
        Cluster* cluster;
        /// By address.
        std::unordered_map<uint32_t, Line> lines{};
    };

    Watched& watched_by(const KernelCpu& cpu);
    void meet(Watched& watched, uint32_t address, uint32_t bytes, bool writes, Access access);
    void report(report::Rule rule, TileId bank, uint32_t address, const char* what, Access thread,
                const char* its_action, Access other, const char* other_action);

    std::vector<Watched> watched_;
    std::set<std::tuple<std::string_view, uintptr_t, uintptr_t>> reported_;
    std::vector<UnlocatedFinding> findings_;
};

}  // namespace sunfleck::blackhole::checker
