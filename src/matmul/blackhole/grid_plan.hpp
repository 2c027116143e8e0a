// How a product is shared out over the grid of cores. kernels/matmul/plan.h has the method.
//
// Invariants: the working cores are a rectangle at the grid's top left. The blocks of all commands
// cover each tile of C once, and only those at its far edges are short or empty.
#pragma once

#include <vector>

#include "sunfleck/blackhole_matmul.hpp"
#include "sunfleck_device/grid_matmul.h"

namespace sunfleck::grid_matmul {

/// Matrices of one session, whose shapes and formats have been checked.
struct Matrices {
    const blackhole::TiledMatrix& a;
    const blackhole::TiledMatrix& b;
    const blackhole::TiledMatrix& c;
    const std::optional<blackhole::TiledMatrix>& add;
};

/// How one side of C is cut, in tiles: as evenly as the fewest commands allow.
struct Cut {
    Cut(uint32_t tiles, uint32_t most_cores);

    /// The tiles that one command covers.
    uint32_t reach() const { return block * cores; }

    uint32_t length;
    uint32_t block;  ///< One core's share in one command.
    uint32_t cores;
};

class GridPlan {
public:
    /// Throws std::invalid_argument if K is too long. The matrices must outlive the plan.
    GridPlan(const Session& session, const Matrices& matrices);

    Program program(Fidelity fidelity) const;
    /// To be run one after another.
    std::vector<Command> commands() const;
    /// Whether the core owns a block of C, and how many do.
    bool works(uint32_t core) const;
    uint32_t working_cores() const { return down_.cores * across_.cores; }

private:
    /// The matrix whose format the addend's buffer has; C if there is no addend.
    const blackhole::TiledMatrix& addend() const;
    /// The buffers whose size does not depend on the step.
    std::vector<Buffer> result_buffers() const;
    uint32_t choose_step(uint32_t l1_bytes) const;
    /// The consecutive cores that include the rectangle.
    layout::Group group() const;
    std::vector<CoreArgs> arguments() const;

    Matrices matrices_;
    layout::Nocs nocs_;
    Cut down_;
    Cut across_;
    uint32_t inner_;  ///< Tiles along K,
    uint32_t step_;   ///< and how many of them a block has.
};

}  // namespace sunfleck::grid_matmul
