// What `sunfleck profile --what-if` changes about a core's CPUs. A run has at most one change.
//
// Deeper buffers and lower fidelities are not here: those are other images.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace sunfleck::blackhole {

struct Change {
    /// A bit for each role whose transfers take the other NoC.
    unsigned other_noc_roles = 0;
    /// Each CPU's packets for DRAM are timed as if they went to one bank after another.
    bool spreads_over_banks = false;

    /// A mover waits at only one in `barriers` of its barriers for reads, or for writes. Until then
    /// it holds back its pushes to `buffers`, or its pops from them.
    struct Batch {
        bool reads = true;
        uint32_t barriers = 1;
        std::vector<uint32_t> buffers;
    };
    /// By role: the reader's and the writer's.
    std::array<Batch, 2> batches;

    /// Calls whose transfers to and from DRAM take no time: see Trial::Call.
    std::vector<uint64_t> free_calls;
    /// The name of a zone whose code and work take no time.
    std::string free_zone;

    /// The CPUs note what they do, for the choice of changes.
    bool surveys = false;
};

}  // namespace sunfleck::blackhole
