#include "blackhole/observe/crowding.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace sunfleck::blackhole {
namespace {

constexpr Fine kFineWindow = Crowding::kWindow * kFinePerCycle;
/// Queues form well below 100%.
constexpr Fine kFullLoad = kFineWindow * 3 / 4;

/// The part of a demand that fits into a window. The rest is left for the next.
Fine take_window(Fine& demand) {
    const Fine load = std::min(demand, kFineWindow);
    demand -= load;
    return load;
}

}  // namespace

void Crowding::end_windows(Cycles time) {
    while (time >= window_end_ && end_window()) {
    }
    window_end_ = std::max(window_end_, (time / kWindow + 1) * kWindow);
}

bool Crowding::end_window() {
    Fine fullest_bank = 0;
    Fine all_banks = 0;
    for (unsigned bank = 0; bank < device::kDramBanks; ++bank) {
        const Fine load =
            std::max({take_window(demand_.banks[bank]), take_window(demand_.endpoints[0][bank]),
                      take_window(demand_.endpoints[1][bank])});
        banks_full_[bank] += load >= kFullLoad ? 1 : 0;
        fullest_bank = std::max(fullest_bank, load);
        all_banks += load;
    }
    if (fullest_bank >= kFullLoad) {
        windows_.some_bank_full += kWindow;
        windows_.banks_busy_meanwhile += whole_cycles(all_banks);
    }
    std::array<Fine, 2> fullest_link{};
    for (unsigned noc = 0; noc < 2; ++noc) {
        for (unsigned link = 0; link < Links::kLinks; ++link) {
            Fine& data = demand_.links[noc][link];
            if (Fine& requests = demand_.channels[noc][link]; (data | requests) != 0) {
                const Fine load = std::max(take_window(data), take_window(requests));
                links_full_[noc][link] += load >= kFullLoad ? 1 : 0;
                fullest_link[noc] = std::max(fullest_link[noc], load);
            }
        }
        windows_.some_link_full[noc] += fullest_link[noc] >= kFullLoad ? kWindow : 0;
    }

    const Cycles start = window_end_ - kWindow;
    for (windows_.step = std::max(windows_.step, kWindow); start / windows_.step >= kMostPoints;
         windows_.step *= 2) {
        points_.resize(kMostPoints);
        for (size_t point = 0; point < kMostPoints / 2; ++point) {
            std::ranges::transform(points_[2 * point], points_[2 * point + 1],
                                   points_[point].begin(), std::plus());
        }
        points_.resize(kMostPoints / 2);
    }
    points_.resize(std::max<size_t>(points_.size(), start / windows_.step + 1));
    const std::array loads{fullest_bank, all_banks / device::kDramBanks, fullest_link[0],
                           fullest_link[1]};
    auto& point = points_[start / windows_.step];
    std::ranges::transform(point, loads, point.begin(), std::plus());

    window_end_ += kWindow;
    return std::ranges::max(loads) != 0;
}

void Crowding::finish(profile::Record& record) {
    while (end_window()) {
    }
    for (const auto& point : points_) {
        std::ranges::transform(point, windows_.busy.emplace_back().begin(), whole_cycles);
    }
    for (const uint32_t count : banks_full_) {
        windows_.banks_full.push_back(count * kWindow);
    }
    for (unsigned noc = 0; noc < 2; ++noc) {
        for (unsigned link = 0; link < Links::kLinks; ++link) {
            if (const uint32_t count = links_full_[noc][link]) {
                const auto [router, way] = Links::output_of(noc, link);
                windows_.links_full.push_back({noc, router.x, router.y, way, count * kWindow});
            }
        }
    }
    record.windows = std::move(windows_);
}

}  // namespace sunfleck::blackhole
