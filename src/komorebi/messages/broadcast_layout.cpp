#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "sunfleck/talk.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::layout {
namespace {

constexpr uint32_t kNoRank = 0xFF;
constexpr uint32_t kMostPages = 65535;

std::string text_of(XY core) { return fmt::format("({}, {})", core.first, core.second); }

XY place_of(const std::map<XY, XY>& places, XY core) {
    const auto found = places.find(core);
    if (found == places.end()) {
        throw std::invalid_argument("core " + text_of(core) +
                                    " has no NoC coordinates; use those of session.nocs()");
    }
    return found->second;
}

void check_buffer(const BroadcastBuffer& buffer) {
    if (buffer.broadcast >= KM_BROADCASTS) {
        throw std::invalid_argument(fmt::format("broadcast id {} is not 0 or 1", buffer.broadcast));
    }
    if ((buffer.window != 0 || buffer.pages != 0) &&
        (buffer.window - 1 >= km::detail::kWidestWindow || buffer.pages == 0 ||
         buffer.pages > kMostPages / buffer.window)) {
        throw std::invalid_argument(fmt::format(
            "a window of {} blocks of {} pages: the window is 1 to 8, a block has at least 1 page "
            "and the buffer at most 65,535; or both are 0, for words alone",
            buffer.window, buffer.pages));
    }
}

}  // namespace

std::vector<Broadcast> broadcasts(XY grid, const std::vector<Panel>& grid_panels, Area area,
                                  Along along, uint32_t noc) {
    if (area.columns == 0 || area.rows == 0 || uint64_t{area.x0} + area.columns > grid.first ||
        uint64_t{area.y0} + area.rows > grid.second) {
        throw std::invalid_argument(fmt::format(
            "a rectangle of {} columns and {} rows from {} is empty, or not inside the grid {}",
            area.columns, area.rows, text_of({area.x0, area.y0}), text_of(grid)));
    }
    if (noc > 1) {
        throw std::invalid_argument(fmt::format("noc {} is not 0 or 1", noc));
    }
    std::vector<Broadcast> found;
    const auto add = [&](XY first, XY last) {
        if (last.first - first.first + last.second - first.second > km::detail::kMostReceivers) {
            throw std::invalid_argument("a broadcast from " + text_of(first) + " to " +
                                        text_of(last) + " has over 16 cores");
        }
        std::vector<XY>& cores = found.emplace_back().cores;
        for (uint32_t y = first.second; y <= last.second; ++y) {
            for (uint32_t x = first.first; x <= last.first; ++x) {
                cores.insert(noc == 0 ? cores.end() : cores.begin(), {x, y});
            }
        }
    };
    const uint32_t x1 = area.x0 + area.columns - 1;
    const uint32_t y1 = area.y0 + area.rows - 1;
    for (uint32_t x = area.x0; along == Along::kColumn && x <= x1; ++x) {
        add({x, area.y0}, {x, y1});
    }
    for (uint32_t y = area.y0; along == Along::kRow && y <= y1; ++y) {
        for (const auto& [left, right] : grid_panels) {
            if (std::max(area.x0, left) <= std::min(x1, right)) {
                add({std::max(area.x0, left), y}, {std::min(x1, right), y});
            }
        }
    }
    return found;
}

std::optional<std::pair<uint32_t, uint32_t>> broadcast_rect(const Broadcast& broadcast,
                                                            const Nocs& nocs, uint32_t noc) {
    const std::vector<XY>& cores = broadcast.cores;
    if (cores.size() < 2) {
        return std::nullopt;
    }
    const bool along_row = cores[0].second == cores[1].second;
    for (size_t rank = 1; rank < cores.size(); ++rank) {
        const XY near = place_of(nocs.noc0, cores[noc == 0 ? rank - 1 : rank]);
        if (place_of(nocs.noc0, cores[noc == 0 ? rank : rank - 1]) !=
            (along_row ? XY{near.first + 1, near.second} : XY{near.first, near.second + 1})) {
            throw std::invalid_argument(
                fmt::format("cores {} and {} are not next to each other on NoC {}, so one "
                            "multicast cannot reach both",
                            text_of(cores[rank - 1]), text_of(cores[rank]), noc));
        }
    }
    const auto word_of = [&](XY core) {
        const auto [x, y] = place_of(nocs.noc_xy, core);
        return x + (y << 16);
    };
    return std::pair(word_of(cores[1]), word_of(cores.back()));
}

std::map<uint32_t, BroadcastWords> broadcast_args(const Nocs& nocs, Group group, Area area,
                                                  Along along, uint32_t noc, BroadcastBuffer buffer,
                                                  bool split_panels) {
    check_buffer(buffer);
    const std::vector<Broadcast> lines = broadcasts(nocs.grid, nocs.panels, area, along, noc);
    const auto index_of = [&](XY core) { return core.second * nocs.grid.first + core.first; };
    const auto words_of = [&](uint32_t rank, uint32_t receivers, uint32_t sender, XY corners) {
        return BroadcastWords{buffer.broadcast,
                              group.first | group.count << 16,
                              rank,
                              receivers,
                              sender,
                              corners.first,
                              corners.second,
                              noc,
                              buffer.cb,
                              buffer.window,
                              buffer.pages};
    };
    std::map<uint32_t, BroadcastWords> words;
    for (const XY& core : group.cores(nocs.grid)) {
        words[index_of(core)] = words_of(kNoRank, 0, 0, {});
    }
    for (const Broadcast& line : lines) {
        for (const XY& core : line.cores) {
            if (!words.contains(index_of(core))) {
                throw std::invalid_argument(fmt::format(
                    "core {} of the rectangle is number {}, outside the group {}", text_of(core),
                    index_of(core), text_of({group.first, group.count})));
            }
        }
        const XY corners = broadcast_rect(line, nocs, noc).value_or(XY{});
        for (uint32_t rank = 0; rank < line.cores.size(); ++rank) {
            words[index_of(line.cores[rank])] =
                words_of(rank, line.cores.size() - 1, index_of(line.cores[0]), corners);
        }
    }
    if (along == Along::kRow && lines.size() > area.rows && !split_panels &&
        !follows_later_release()) {
        throw std::invalid_argument(
            fmt::format("a row of columns {} to {} crosses from one panel into the next, where its "
                        "cores are not next to each other on the NoC. Pass split_panels=True for "
                        "one broadcast, with its own sender, in each panel; or set "
                        "SUNFLECK_KOMOREBI=0.6, where that is the rule",
                        area.x0, area.x0 + area.columns - 1));
    }
    return words;
}

}  // namespace sunfleck::layout
