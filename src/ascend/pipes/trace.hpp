// What a core did, for the time model to replay. What a kernel does depends on how long things take
// only if it reads the clock, and it then waits for the replay. So one can follow the other.
#pragma once

#include <array>

#include "ascend/chip/fifo.hpp"
#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// An action of the scalar unit.
struct Issue {
    enum class What : uint8_t { kQueue, kDrain, kCrossCoreWait, kPost, kAwaitPost };

    What what;
    uint8_t which;  ///< the pipe, or the cross-core flag
};

enum class Kind : uint8_t { kWork, kSet, kWait, kBarrier, kCrossCoreSet };

/// An entry of a pipe's queue. A trace has many, so what only some need is kept apart.
struct Step {
    Kind kind = Kind::kWork;
    bool transfers = false;        ///< It has a Transfer.
    bool uses_unit_flags = false;  ///< It has Flips.
    uint8_t mode = 0;              ///< of a cross-core flag
    uint32_t flag = 0;
    Cost cost;
};

/// Flips of unit flags are numbered from 1.
struct Flips {
    uint32_t followed = 0;
    uint32_t made = 0;
};

struct Transfer {
    Access access;
    bool writes = false;
    bool converts_to_nz = false;
};

/// A core's posts are numbered from 0: see PostOffice.
struct PostId {
    uint32_t core;
    uint32_t number;
};

struct Trace {
    void add(Issue issue, const Site& site) {
        issues.push(issue);
        if (is_labelled && issue.what != Issue::What::kQueue) {
            sites.push(site);
        }
    }

    Fifo<Issue> issues;
    std::array<Fifo<Step>, kPipes> steps;
    std::array<Fifo<Transfer>, kPipes> transfers;
    std::array<Fifo<Flips>, kPipes> flips;
    /// Only if some observer follows spans: for each step, and for each issue but a kQueue.
    bool is_labelled = false;
    std::array<Fifo<Label>, kPipes> labels;
    Fifo<Site> sites;
    /// For each kAwaitPost, once it is known.
    Fifo<PostId> awaited;
    bool takes_part = true;   ///< See FlagNetwork.
    bool is_started = false;  ///< It has a kernel to run.
    /// It only reads the same words again and again, so the replay does not wait for it.
    bool spins = false;
    bool ended = false;
};

}  // namespace sunfleck::ascend
