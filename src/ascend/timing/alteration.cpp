#include "ascend/timing/alteration.hpp"

#include <algorithm>
#include <utility>

namespace sunfleck::ascend {

Alteration::Alteration(Change change, size_t cores) : change_(std::move(change)), cores_(cores) {
    for (size_t event = 0; event < kEvents.size(); ++event) {
        is_staged_[event] = std::ranges::count(change_.staged_events, kEvents[event].name) != 0;
    }
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        if (change_.faster_pipe == kPipeNames[pipe]) {
            faster_pipe_ = static_cast<pipe_t>(pipe);
        }
    }
}

Alteration::Flag& Alteration::flag_of_core(uint32_t core, uint32_t flag) {
    cores_[core].flags.resize(kFlags);
    return cores_[core].flags[flag];
}

void Alteration::set(uint32_t core, uint32_t flag, double time) {
    flag_of_core(core, flag).sets.push_back(time);
}

// A line that takes one of n buffers in each turn waits for the end of turn k - n. With one more it
// waits for turn k - n - 1, which is what that line waited for the time before. Going by the line,
// and not by the flag, keeps two queues apart although they draw their ids from one pool.
std::optional<double> Alteration::try_wait(uint32_t core, uint32_t flag, const Site& site) {
    std::vector<Waiter>& waiters = cores_[core].waiters;
    const auto waiter = std::ranges::find_if(waiters, [&](const Waiter& each) {
        return each.site.line == site.line && each.site.file == site.file &&
               each.flag / kFlagsPerEvent == flag / kFlagsPerEvent;
    });
    if (waiter == waiters.end()) {
        waiters.push_back({site, flag, flag_of_core(core, flag).waits++});
        return 0;
    }
    const std::vector<double>& sets = flag_of_core(core, waiter->flag).sets;
    if (waiter->set >= sets.size()) {
        return std::nullopt;
    }
    const double time = sets[waiter->set];
    *waiter = {site, flag, flag_of_core(core, flag).waits++};
    return time;
}

}  // namespace sunfleck::ascend
