#include "komorebi/forwarder.hpp"

#include <algorithm>

namespace sunfleck::detail {

bool Forwarder::claims(const Dispatcher& dispatcher, const Job& job) const {
    return job.family == 0 &&
           std::ranges::any_of(dispatchers_.islands_of(job),
                               [&](uint32_t island) { return island != dispatcher.island; });
}

void Forwarder::take(Dispatcher& dispatcher, const Job& job) {
    // A change of program orders itself on each island.
    if ((job.flags & KM_FLAG_EXCLUSIVE) != 0 && job.handler != KM_HANDLER_LOAD) {
        return dispatcher.reject(job, kRefusedFlags);
    }
    const std::vector<uint32_t> islands = dispatchers_.islands_of(job);
    Job part = job;
    part.source = Job::Source::kForwarder;
    part.family = dispatchers_.new_family();
    wholes_.emplace(
        part.family,
        Whole{job, dispatcher.free_at(), islands.front(), islands.size(), {job.handle}});
    for (const uint32_t island : islands) {
        if (island == dispatcher.island) {
            part.arrives_at = 0;
            dispatcher.submit_first(part);
        } else {
            part.arrives_at = dispatchers_.carry(dispatcher.island, island,
                                                 dispatcher.free_at() + dispatcher.send_latency(),
                                                 sizeof(km_command_t) + job.block.size());
            dispatchers_[island].submit_from_afar(part);
            dispatcher.work(blackhole::costs::kDispatchIssue);
        }
    }
}

void Forwarder::on_event(const Job& job, const Event& event, Cycles time) {
    if (job.source != Job::Source::kForwarder) {
        return;
    }
    Whole& whole = wholes_.at(job.family);
    const Dispatcher& origin = dispatchers_[whole.job.island];
    --whole.parts_left;
    time = dispatchers_.carry(job.island, origin.island, time) +
           (job.island != origin.island ? origin.receive_latency() : 0);
    whole.ends_at = std::max(whole.ends_at, time);
    constexpr uint32_t kFromAfar = 0x80;
    if (event.kind == Event::Kind::kTimeout) {
        const bool is_first = whole.event.kind != Event::Kind::kTimeout;
        const uint32_t lowest = is_first ? kFromAfar + job.island
                                         : std::min(whole.event.auxiliary, kFromAfar + job.island);
        whole.event = {job.handle, event.kind, lowest, event.ticks};
        whole.job.failure = is_first ? job.failure : whole.job.failure;
    } else if (whole.event.kind == Event::Kind::kDone &&
               (event.kind != Event::Kind::kDone || job.island == whole.first_island)) {
        whole.event = event;
    }
}

std::map<uint64_t, Forwarder::Whole>::const_iterator Forwarder::next_ended(uint32_t island) const {
    auto first = wholes_.end();
    for (auto entry = wholes_.begin(); entry != wholes_.end(); ++entry) {
        const Whole& whole = entry->second;
        if (whole.parts_left == 0 && whole.job.island == island &&
            (first == wholes_.end() || whole.ends_at < first->second.ends_at)) {
            first = entry;
        }
    }
    return first;
}

Cycles Forwarder::ready_at(const Dispatcher& dispatcher) const {
    const auto next = next_ended(dispatcher.island);
    return next != wholes_.end() ? next->second.ends_at : kNever;
}

void Forwarder::act(Dispatcher& dispatcher, Cycles time) {
    Whole whole = wholes_.extract(next_ended(dispatcher.island)).mapped();
    if (whole.event.kind == Event::Kind::kDone && whole.event.ticks) {
        whole.event.ticks = (time - whole.began) / blackhole::costs::kCyclesPerTick;
    }
    dispatcher.work(blackhole::costs::kDispatchRetire);
    dispatcher.announce(whole.job, whole.event, dispatcher.free_at());
}

}  // namespace sunfleck::detail
