#include "blackhole/chip/topology.hpp"

#include <fmt/format.h>

#include <deque>
#include <map>
#include <set>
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
    require("links between two islands", links, linked.empty() ? 0 : 1, kMostLinks);
    for (const auto& [one, other] : linked) {
        if (one >= cards || other >= cards || one == other) {
            throw std::invalid_argument(fmt::format(
                "a link joins two of the {} islands, not {} and {}", cards, one, other));
        }
    }
    for (unsigned card = 1; card < cards && !linked.empty(); ++card) {
        if (way(0, card).empty()) {
            throw std::invalid_argument(
                fmt::format("no links lead from island 0 to island {}", card));
        }
    }
}

std::vector<unsigned> Topology::neighbours(unsigned card) const {
    std::set<unsigned> found;
    for (const auto& [one, other] : linked) {
        if (one == card || other == card) {
            found.insert(one == card ? other : one);
        }
    }
    return {found.begin(), found.end()};
}

std::vector<unsigned> Topology::way(unsigned from, unsigned to) const {
    std::map<unsigned, std::vector<unsigned>> ways{{from, {}}};
    for (std::deque<unsigned> open{from}; !open.empty(); open.pop_front()) {
        for (const unsigned next : neighbours(open.front())) {
            if (const auto [entry, is_new] = ways.try_emplace(next, ways[open.front()]); is_new) {
                entry->second.push_back(next);
                open.push_back(next);
            }
        }
    }
    return ways[to];
}

// A core serves two links.
unsigned Topology::ranks_on(unsigned card) const {
    return grid.cores() - other_cores - neighbours(card).size() * ((links + 1) / 2);
}

unsigned Topology::first_rank(unsigned card) const {
    unsigned first = 0;
    for (unsigned earlier = 0; earlier < card; ++earlier) {
        first += ranks_on(earlier);
    }
    return first;
}

unsigned Topology::card_of_rank(unsigned rank) const {
    unsigned card = 0;
    while (card + 1 < cards && rank >= first_rank(card + 1)) {
        ++card;
    }
    return card;
}

TileId Topology::tile_of_rank(unsigned rank) const {
    const unsigned card = card_of_rank(rank);
    return card * grid.cores() + rank - first_rank(card);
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
