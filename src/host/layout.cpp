#include "sunfleck/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <string>

namespace sunfleck::layout {

Share partition(uint64_t items, uint32_t rank, uint32_t count) {
    if (rank >= count) {
        throw std::invalid_argument(fmt::format("rank {} is not among {} ranks", rank, count));
    }
    const uint64_t each = items / count;
    const uint64_t extra = items % count;
    return {rank * each + std::min<uint64_t>(rank, extra), each + (rank < extra ? 1 : 0)};
}

std::vector<XY> core_order(XY grid) { return Group{0, grid.first * grid.second}.cores(grid); }

std::vector<Panel> panels(const std::vector<uint32_t>& noc0_x) {
    std::vector<Panel> found;
    for (uint32_t column = 0; column < noc0_x.size(); ++column) {
        if (column == 0 || noc0_x[column] != noc0_x[column - 1] + 1) {
            found.emplace_back(column, column);
        }
        found.back().second = column;
    }
    return found;
}

std::vector<XY> Group::cores(XY grid) const {
    const uint64_t grid_cores = uint64_t{grid.first} * grid.second;
    if (count == 0 || uint64_t{first} + count > grid_cores) {
        throw std::invalid_argument(
            fmt::format("group ({}, {}) is not inside {} cores", first, count, grid_cores));
    }
    std::vector<XY> places;
    for (uint32_t core = first; core < first + count; ++core) {
        places.emplace_back(core % grid.first, core / grid.first);
    }
    return places;
}

std::vector<Rectangle> Group::rectangles(XY grid, const std::vector<Panel>& grid_panels) const {
    std::vector<Rectangle> bands;
    const std::vector<XY> places = cores(grid);
    const auto [first_x, first_y] = places.front();
    const auto [last_x, last_y] = places.back();
    for (uint32_t y = first_y; y <= last_y; ++y) {
        const Rectangle row{y == first_y ? first_x : 0, y, y == last_y ? last_x : grid.first - 1,
                            y};
        if (!bands.empty() && bands.back().x0 == row.x0 && bands.back().x1 == row.x1) {
            bands.back().y1 = y;
        } else {
            bands.push_back(row);
        }
    }
    std::vector<Rectangle> pieces;
    for (const Rectangle& band : bands) {
        for (const auto& [left, right] : grid_panels) {
            if (band.x0 <= right && left <= band.x1) {
                pieces.push_back(
                    {std::max(band.x0, left), band.y0, std::min(band.x1, right), band.y1});
            }
        }
    }
    return pieces;
}

}  // namespace sunfleck::layout
