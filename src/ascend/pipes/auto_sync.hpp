// The orderings that the card's compiler puts into a vector core's code: between two instructions
// of V, and between the scalar unit and V, MTE2 or MTE3, where they touch the same memory. It
// orders nothing among those three pipes.
//
// This sees the instructions in program order. In UB it compares bytes, and in GM allocations.
#pragma once

#include <map>

#include "ascend/chip/instruction.hpp"

namespace sunfleck::ascend {

class AutoSync {
public:
    static constexpr std::array kWatched{PIPE_V, PIPE_MTE2, PIPE_MTE3};

    /// Whether `next` needs an ordering after `pipe`, of whose steps it already follows `known`.
    bool must_follow(const Instruction& next, pipe_t pipe, uint32_t known) const;
    void note(const Instruction& instruction);
    void note_vector_barrier() { pipes_[PIPE_V].fenced = pipes_[PIPE_V].issued; }

private:
    struct Nothing {};
    struct OfPipe {
        uint32_t issued = 0;
        uint32_t fenced = 0;  ///< by its latest barrier, which may still be in its queue
        // Each of these has its reads, and then its writes.
        std::array<check::AccessLog<Nothing>, 2> in_ub;
        std::array<std::map<const Allocation*, uint32_t>, 2> latest_in_gm;
    };

    std::array<OfPipe, kPipes> pipes_;
};

}  // namespace sunfleck::ascend
