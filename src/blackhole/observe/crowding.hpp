// How full the banks and links are from one window of time to the next. A mean over the run would
// hide a bank that is full while the others have nothing to do, if they take turns at that.
#pragma once

#include <array>
#include <vector>

#include "blackhole/noc/links.hpp"
#include "report/profile_record.hpp"
#include "sunfleck_device/host_calls.h"

namespace sunfleck::blackhole {

class Crowding {
public:
    /// Several times what the largest packet takes.
    static constexpr Cycles kWindow = 1024;

    /// The time for which something is needed by the packets that depart in the present window.
    struct Demand {
        std::array<std::array<Fine, Links::kLinks>, 2> links{};
        /// A link's channel for requests, which small packets fill sooner than the link.
        std::array<std::array<Fine, Links::kLinks>, 2> channels{};
        std::array<Fine, device::kDramBanks> banks{};
        /// A bank's way to each NoC, which small packets fill sooner than the bank.
        std::array<std::array<Fine, device::kDramBanks>, 2> endpoints{};
    };
    Demand& demand() { return demand_; }

    /// Ends the windows that are over by then.
    void advance(Cycles time) {
        if (time >= window_end_) {
            end_windows(time);
        }
    }
    /// Gives the record its windows, and the times for which each bank and link was full.
    void finish(profile::Record& record);

private:
    /// The record's series has at most so many points.
    static constexpr size_t kMostPoints = 128;

    void end_windows(Cycles time);
    /// False if nothing was in use.
    bool end_window();

    Demand demand_;
    Cycles window_end_ = kWindow;
    /// These count windows.
    std::array<std::array<uint32_t, Links::kLinks>, 2> links_full_{};
    std::array<uint32_t, device::kDramBanks> banks_full_{};
    profile::Windows windows_;
    /// Sums of the windows' loads, for each `windows_.step` of time.
    std::vector<std::array<uint64_t, profile::Windows::kSeries>> points_;
};

}  // namespace sunfleck::blackhole
