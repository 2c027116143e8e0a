// Where the tiles of a Blackhole P150 are on its torus.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "sunfleck_device/l1_map.h"

namespace sunfleck::blackhole {

/// A router, in physical NoC 0 coordinates.
struct Place {
    uint8_t x = 0;
    uint8_t y = 0;
};

constexpr unsigned kTorusWidth = 17;
constexpr unsigned kTorusHeight = 12;

/// The four clusters lie in the middle column.
constexpr Place x280_place(unsigned cluster) { return {8, static_cast<uint8_t>(3 + 2 * cluster)}; }

/// They lie above the Tensix columns, and are taken from the two edges inwards.
constexpr Place ethernet_place(unsigned tile) {
    return {static_cast<uint8_t>(tile % 2 == 0 ? 1 + tile / 2 : 16 - tile / 2), 1};
}

/// The tile through which a NoC reaches a DRAM bank.
constexpr Place dram_place(unsigned bank, unsigned noc) {
    constexpr uint8_t kRows[2][device::kDramBanks] = {{11, 2, 9, 5, 11, 3, 8, 6},
                                                      {1, 10, 4, 7, 1, 10, 4, 7}};
    return {static_cast<uint8_t>(bank < 4 ? 0 : 9), kRows[noc][bank]};
}

/// Steps along a one-way ring. NoC 0 runs towards higher coordinates, NoC 1 towards lower.
constexpr unsigned ring_steps(unsigned from, unsigned to, unsigned size, unsigned noc) {
    const int steps = noc == 0 ? int(to) - int(from) : int(from) - int(to);
    return steps < 0 ? steps + size : steps;
}

constexpr unsigned hops(Place from, Place to, unsigned noc) {
    return ring_steps(from.x, to.x, kTorusWidth, noc) + ring_steps(from.y, to.y, kTorusHeight, noc);
}

/// The enabled Tensix cores, numbered row by row. Up to 12 by 10.
struct Grid {
    /// One column is fused off on each side of the middle, which leaves two panels of six.
    static constexpr unsigned kPanelColumns = 6;

    unsigned columns = 12;
    unsigned rows = 10;

    constexpr unsigned cores() const { return columns * rows; }

    constexpr Place place(unsigned core) const {
        const unsigned column = core % columns;
        return {static_cast<uint8_t>(column < kPanelColumns ? column + 1 : column + 5),
                static_cast<uint8_t>(core / columns + 2)};
    }

    /// The core at translated coordinates.
    constexpr std::optional<unsigned> core_at(unsigned x, unsigned y) const {
        const unsigned column = x <= 7 ? x - 1 : x - 3;
        const unsigned row = y - 2;
        return x != 8 && x != 9 && column < columns && row < rows
                   ? std::optional(row * columns + column)
                   : std::nullopt;
    }
};

}  // namespace sunfleck::blackhole
