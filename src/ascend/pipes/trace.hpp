// What a core did, for the time model to replay. A kernel cannot read a clock, so what it does
// never depends on how long things take, and the two can be worked out one after the other.
#pragma once

#include <array>

#include "ascend/chip/fifo.hpp"
#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

/// An action of the scalar unit.
struct Issue {
    enum class What : uint8_t { kQueue, kDrain, kCrossCoreWait };

    What what;
    uint8_t which;  ///< the pipe, or the cross-core flag
    Site site;
};

enum class Kind : uint8_t { kWork, kSet, kWait, kBarrier, kCrossCoreSet };

/// An entry of a pipe's queue.
struct Step {
    Kind kind = Kind::kWork;
    bool transfers = false;  ///< It has a Transfer.
    uint8_t mode = 0;        ///< of a cross-core flag
    uint16_t flag = 0;
    Cost cost;
    /// Flips of unit flags are numbered from 1: the one that it follows, and the one that it makes.
    uint32_t follows_flip = 0;
    uint32_t flip = 0;
    Label label;
};

struct Transfer {
    Access access;
    bool writes = false;
};

struct Trace {
    Fifo<Issue> issues;
    std::array<Fifo<Step>, kPipes> steps;
    std::array<Fifo<Transfer>, kPipes> transfers;
    bool ended = false;
};

}  // namespace sunfleck::ascend
