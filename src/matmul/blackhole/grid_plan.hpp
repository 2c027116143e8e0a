// How a product is shared out over the grid of cores. kernels/matmul/plan.h has the method.
//
// The working cores form bands, one below the other at the grid's left. A band is a rectangle with
// a row of cores for each row of blocks of C, and its broadcasts stay inside it. A C with many rows
// needs all the grid's rows for one band. With few, further bands take further columns of C, and if
// those run out too, further slices of K.
//
// Invariants: for each slice, the blocks of all commands cover each tile of C once, and only those
// at its far edges are short or empty.
#pragma once

#include <optional>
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
    GridPlan(Session& session, const Matrices& matrices);

    Program program(Fidelity fidelity) const;
    /// To be run one after another.
    std::vector<Command> commands() const;
    /// Whether the core owns a block of C, and how many do.
    bool works(uint32_t core) const;
    uint32_t working_cores() const { return down_.cores * across_.cores * slices_; }

private:
    /// The matrix whose format the addend's buffer has; C if there is no addend.
    const blackhole::TiledMatrix& addend() const;
    /// The tensor of the slices' products; C if there is one slice.
    const Tensor& parts() const;
    /// The buffers whose size does not depend on the step.
    std::vector<Buffer> result_buffers() const;
    uint32_t choose_step(uint32_t l1_bytes) const;
    uint32_t choose_slices() const;
    /// That of the readers, who bring A. The writers bring B on the other.
    uint32_t noc_of_a() const;
    /// Empty for a band below the last.
    layout::Area band(uint32_t number) const;
    /// The consecutive cores that include the bands.
    layout::Group group() const;
    std::vector<CoreArgs> arguments() const;

    Matrices matrices_;
    layout::Nocs nocs_;
    Cut down_;
    Cut across_;
    uint32_t bands_;       ///< Of one slice.
    uint32_t band_width_;  ///< In cores. A slice's last band may be narrower.
    uint32_t inner_;       ///< Tiles along K.
    uint32_t slices_;
    uint32_t step_;  ///< The tiles along K that a block has.
    std::optional<Tensor> parts_;
};

}  // namespace sunfleck::grid_matmul
