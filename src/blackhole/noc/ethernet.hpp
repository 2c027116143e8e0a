#pragma once

#include "base/os/mapping.hpp"
#include "blackhole/noc/l1_tile.hpp"

namespace sunfleck::blackhole {

/// An Ethernet tile, as its own card sees it: an L1 that cores can read, write and add to. Its CPUs
/// and its link are not modelled, so nothing that lands here leaves the card.
class Ethernet final : public L1Tile {
public:
    explicit Ethernet(TileId tile)
        : Ethernet(tile, os::Mapping::anonymous(device::kEthernetL1Bytes)) {}

private:
    Ethernet(TileId tile, os::Mapping memory)
        : L1Tile(tile, memory.data()), memory_(std::move(memory)) {}

    os::Mapping memory_;
};

}  // namespace sunfleck::blackhole
