#include "blackhole/card.hpp"

#include "blackhole/compute/compute_engine.hpp"

namespace sunfleck::blackhole {

Card::Card(const Surroundings& system, unsigned number, uint32_t first_data_address)
    : map_(system.topology.map_of(number)),
      memories_(map_.grid, first_data_address),
      network_(map_, system.tiles, system.deliveries) {
    static_assert(kTorusWidth * kTorusHeight <= UINT8_MAX, "a rank tells every tile of a card");
    system.cards.emplace_back(map_, &memories_);
    uint8_t rank = 0;
    const auto add_each = [&](TileKind kind, auto make) {
        for (unsigned index = 0; index < map_.tiles(kind); ++index) {
            const TileId id = map_.tile(kind, index);
            Tile& tile = system.tiles[id];
            tile.places = {system.topology.place_of(id, 0), system.topology.place_of(id, 1)};
            tile.card = number;
            tile.rank = ++rank;
            make(tile, id, index);
        }
    };
    add_each(TileKind::kTensix, [&](Tile& tile, TileId /*id*/, unsigned index) {
        const Tensix::Card card{system.cards,   number,    system.topology.first_rank(number),
                                map_,           memories_, system.severities,
                                system.settings};
        tile.memory = cores_.emplace_back(card, index, std::make_unique<ComputeEngine>()).l1();
    });
    add_each(TileKind::kEthernet, [&](Tile& tile, TileId id, unsigned /*index*/) {
        tile.memory = ethernet_.emplace_back(id).l1();
    });
    add_each(TileKind::kX280, [&](Tile& tile, TileId id, unsigned /*index*/) {
        tile.receiver = &x280_.emplace_back(id, network_);
    });
    add_each(TileKind::kDram, [&](Tile& tile, TileId /*id*/, unsigned index) {
        tile.memory = memories_.bank(index);
        tile.bank = static_cast<int8_t>(index);
    });
}

void Card::restart(const Observers& observers) {
    observers_ = observers;
    network_.restart(observers);
    for (Tensix& core : cores_) {
        core.restart(observers);
    }
    for (Ethernet& tile : ethernet_) {
        tile.restart(observers);
    }
    for (X280& cluster : x280_) {
        cluster.clear_mail();
    }
}

}  // namespace sunfleck::blackhole
