// The grid of cores, and how work is shared out over it.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "sunfleck/export.hpp"

namespace sunfleck::layout {

/// A grid's columns and rows, a core's place in it, or NoC coordinates.
using XY = std::pair<uint32_t, uint32_t>;
/// The first and last of some columns that are neighbours on the NoC.
using Panel = std::pair<uint32_t, uint32_t>;

/// Corners included.
struct Rectangle {
    uint32_t x0, y0, x1, y1;
};

struct Share {
    uint64_t start;
    uint64_t count;
};

/// What `km::partition` gives this rank.
SUNFLECK_API Share partition(uint64_t items, uint32_t rank, uint32_t count);

/// Every core, row by row.
SUNFLECK_API std::vector<XY> core_order(XY grid);

/// The panels of columns with these NoC 0 x coordinates.
SUNFLECK_API std::vector<Panel> panels(const std::vector<uint32_t>& noc0_x);

/// Consecutive cores.
struct SUNFLECK_API Group {
    uint32_t first = 0;
    uint32_t count = 0;

    /// Throws std::invalid_argument if the group is empty or leaves the grid.
    std::vector<XY> cores(XY grid) const;
    /// Rectangles that cover the group, none of them across two panels.
    std::vector<Rectangle> rectangles(XY grid, const std::vector<Panel>& grid_panels) const;

    bool overlaps(const Group& other) const {
        return first < other.first + other.count && other.first < first + count;
    }
    bool operator==(const Group&) const = default;
};

/// Where the cores are on the NoCs.
struct Nocs {
    XY grid;
    std::vector<Panel> panels;
    std::map<XY, XY> noc0;        ///< Physical NoC 0 coordinates.
    std::map<XY, XY> noc_xy;      ///< Translated coordinates, which kernels use.
    std::vector<uint32_t> words;  ///< Translated x + (y << 16), in core order.
};

}  // namespace sunfleck::layout
