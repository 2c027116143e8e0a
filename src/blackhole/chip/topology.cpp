#include "blackhole/chip/topology.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "base/assert.hpp"

namespace sunfleck::blackhole {

void Topology::validate() const {
    const auto require = [](const char* what, unsigned count, unsigned least, unsigned most) {
        if (count < least || count > most) {
            throw std::invalid_argument(
                fmt::format("a system has {} to {} {}, not {}", least, most, what, count));
        }
    };
    constexpr Grid kWhole;
    require("cards", cards, 1, 32);
    require("columns of cores", grid.columns, 1, kWhole.columns);
    require("rows of cores", grid.rows, 1, kWhole.rows);
    require("X280 clusters on a card", x280_clusters, 1, kMostX280Clusters);
    require("Ethernet tiles on a card", ethernet_tiles, 0, kMostEthernetTiles);
}

CardMap Topology::map_of(unsigned card) const {
    SUNFLECK_ASSERT_THAT(card, <, cards);
    CardMap map{grid};
    for (size_t index = 0; index < map.first.size(); ++index) {
        const auto kind = static_cast<TileKind>(index);
        map.count[index] = on_each_card(kind);
        map.first[index] = first_of(kind) + card * on_each_card(kind);
    }
    return map;
}

TileName Topology::name_of(TileId tile) const {
    SUNFLECK_ASSERT_THAT(tile, <, tiles());
    auto kind = TileKind::kDram;
    while (tile < first_of(kind)) {
        kind = static_cast<TileKind>(static_cast<int>(kind) - 1);
    }
    const unsigned among_kind = tile - first_of(kind);
    return {kind, among_kind / on_each_card(kind), among_kind % on_each_card(kind)};
}

Place Topology::place_of(TileId tile, unsigned noc) const {
    const TileName name = name_of(tile);
    switch (name.kind) {
        case TileKind::kTensix:
            return grid.place(name.index);
        case TileKind::kEthernet:
            return ethernet_place(name.index);
        case TileKind::kX280:
            return x280_place(name.index);
        default:
            return dram_place(name.index, noc);
    }
}

}  // namespace sunfleck::blackhole
