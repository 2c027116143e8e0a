#include "komorebi/dispatchers.hpp"

#include <algorithm>

namespace sunfleck::detail {

Dispatchers::Dispatchers(Device& owner, const Dispatcher::Options& options, Holdings first_holdings)
    : device(owner), holdings(std::move(first_holdings)) {
    for (uint32_t island = 0; island < device.topology.cards; ++island) {
        all_.emplace_back(device, island, options, holdings);
    }
}

void Dispatchers::add(Dispatcher::Agent& agent) {
    for (Dispatcher& each : all_) {
        each.add(agent);
    }
}

void Dispatchers::plan() { std::ranges::for_each(all_, &Dispatcher::plan); }

std::vector<uint32_t> Dispatchers::islands_of(const Job& job) const {
    std::vector<uint32_t> islands;
    for (const Dispatcher& each : all_) {
        if (job.thread() ? island_of_thread(*job.thread()) == each.island
                         : !job.is_queued() && job.group.overlaps(each.ranks)) {
            islands.push_back(each.island);
        }
    }
    return islands;
}

Cycles Dispatchers::carry(uint32_t from, uint32_t to, Cycles time, uint32_t bytes) {
    if (from != to) {
        device.card(from).observers().tell(&blackhole::Observer::relayed, all_[from].tile(),
                                           all_[to].tile());
    }
    return device.system().crossings().carry(from, to, 0, bytes, time);
}

const Dispatcher* Dispatchers::missed() const {
    const auto found = std::ranges::find_if(
        all_, [](const Dispatcher& each) { return each.missed().has_value(); });
    return found != all_.end() ? &*found : nullptr;
}

Cycles Dispatchers::free_at() const {
    return std::ranges::max_element(all_, {}, &Dispatcher::free_at)->free_at();
}

Cycles Dispatchers::next_time() const {
    return std::ranges::min_element(all_, {}, &Dispatcher::next_time)->next_time();
}

Cycles Dispatchers::next_deadline() const {
    return give_ups_under_way != 0
               ? 0
               : std::ranges::min_element(all_, {}, &Dispatcher::next_deadline)->next_deadline();
}

void Dispatchers::advance(Cycles end) {
    bool has_mail = false;
    for (Dispatcher& each : all_) {
        has_mail |= each.read_mail();
    }
    if (has_mail) {
        plan();
    }
    while (next_time() < end && missed() == nullptr) {
        std::ranges::min_element(all_, {}, &Dispatcher::next_time)->act();
        plan();
    }
    if (follower_ != nullptr) {
        follower_->advance(end);
    }
}

std::optional<Peer::Deadline> Dispatchers::deadline_of(unsigned core) const {
    return all_[core / device.topology.grid.cores()].deadline_of(core);
}

}  // namespace sunfleck::detail
