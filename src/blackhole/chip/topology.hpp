// The tiles of a system of cards, and their numbers.
//
// Tiles are numbered by kind, and within a kind card by card. Tensix tiles come first, so a core's
// number is its tile's, and on card 0 it is the number that programs know it by.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "blackhole/chip/grid.hpp"

namespace sunfleck::blackhole {

using TileId = uint16_t;

enum class TileKind : uint8_t { kTensix, kEthernet, kX280, kDram };

/// A tile, by where it is and not by its number.
struct TileName {
    TileKind kind;
    unsigned card;
    unsigned index;  ///< Among that card's tiles of this kind.
};

/// The tiles of one card.
struct CardMap {
    Grid grid;
    /// By TileKind.
    std::array<TileId, 4> first{};
    std::array<TileId, 4> count{};

    TileId tile(TileKind kind, unsigned index) const {
        return first[static_cast<int>(kind)] + index;
    }
    unsigned index_of(TileKind kind, TileId tile) const {
        return tile - first[static_cast<int>(kind)];
    }
    unsigned tiles(TileKind kind) const { return count[static_cast<int>(kind)]; }
};

struct Topology {
    static constexpr unsigned kMostX280Clusters = 4;
    static constexpr unsigned kMostEthernetTiles = 12;
    static constexpr unsigned kMostLinks = 4;

    unsigned cards = 1;
    // What is switched on in each card. The rest answers to no address.
    Grid grid;
    unsigned x280_clusters = 1;
    unsigned ethernet_tiles = 0;
    /// The pairs of cards that are linked, and by how many links each.
    std::vector<std::pair<unsigned, unsigned>> linked{};
    unsigned links = 0;
    /// Of each card: cores after the ranks that do other work than that of links.
    unsigned other_cores = 0;

    constexpr unsigned on_each_card(TileKind kind) const {
        return std::array{grid.cores(), ethernet_tiles, x280_clusters,
                          device::kDramBanks}[static_cast<int>(kind)];
    }
    /// The lowest number of this kind, which is also how many tiles the kinds before it have.
    constexpr unsigned first_of(TileKind kind) const {
        unsigned first = 0;
        for (int earlier = 0; earlier < static_cast<int>(kind); ++earlier) {
            first += cards * on_each_card(static_cast<TileKind>(earlier));
        }
        return first;
    }
    constexpr unsigned cores() const { return cards * grid.cores(); }
    /// Tensix and Ethernet tiles, which have an L1.
    constexpr unsigned l1_tiles() const { return first_of(TileKind::kX280); }
    constexpr unsigned tiles() const {
        return first_of(TileKind::kDram) + cards * device::kDramBanks;
    }

    /// A card's last cores serve its links, and the others are its ranks. Ranks count on from card
    /// to card.
    unsigned ranks_on(unsigned card) const;
    /// `card` may be one past the last, which gives the number of ranks.
    unsigned first_rank(unsigned card) const;
    unsigned ranks() const { return first_rank(cards); }
    unsigned card_of_rank(unsigned rank) const;
    TileId tile_of_rank(unsigned rank) const;
    unsigned rank_of(TileId core) const {
        return first_rank(core / grid.cores()) + core % grid.cores();
    }
    std::vector<unsigned> neighbours(unsigned card) const;
    /// The cards after `from` on a shortest way, `to` included. Empty if there is none.
    std::vector<unsigned> way(unsigned from, unsigned to) const;

    /// Throws std::invalid_argument if no card is like this.
    void validate() const;
    CardMap map_of(unsigned card) const;
    TileName name_of(TileId tile) const;
    /// The router through which this NoC reaches the tile.
    Place place_of(TileId tile, unsigned noc) const;
};

}  // namespace sunfleck::blackhole
