// The card as a driver sees it over PCIe: its identity, and movable windows onto its tiles.
#pragma once

#include <optional>

#include "metal/ttnn/sparse_memory.hpp"

namespace sunfleck::ttnn {

/// An address in each tile of a rectangle, in translated NoC coordinates.
struct TileAddress {
    unsigned first_x, first_y, last_x, last_y;
    uint64_t address;
};

class Pcie {
public:
    Pcie();

    /// A word of the configuration space.
    static uint32_t configuration(uint32_t device, uint32_t offset);

    /// Nothing for an address of the interface's own registers.
    std::optional<TileAddress> through_window(uint64_t address);
    SparseMemory& registers() { return registers_; }

private:
    SparseMemory registers_;
};

}  // namespace sunfleck::ttnn
