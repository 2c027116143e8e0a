// A round of a System: the workers' steps, and the networks' turn after them.
#include "base/prefetch.hpp"
#include "blackhole/system.hpp"

namespace sunfleck::blackhole {
namespace {

// While the network is quiet, windows grow with the length of the quiet spell: what a polling
// kernel sees is then late by under 1% of the time that it has polled.
constexpr Cycles kQuietCyclesPerHorizon = 1 << 15;
constexpr Cycles kMostHorizonsPerWindow = 64;
constexpr Cycles kRunOnHorizons = 2;
constexpr Cycles kLongRun = 1 << 21;
constexpr Cycles kLongestSolo = 1 << 16;

using base::prefetch;

}  // namespace

Cycles System::next_time() const { return std::min(next_time_of_cards(), next_time_of_clusters()); }

Cycles System::next_time_of_clusters() const {
    Cycles time = kNever;
    for (const Cluster* cluster : clusters_) {
        time = std::min(time, cluster->next_time());
    }
    return time;
}

Cycles System::next_time_of_cards() const {
    Cycles time =
        std::min({simulation_.next_time(), run_ahead_.next_time(), crossings_.next_time()});
    for (const std::unique_ptr<Card>& each : cards_) {
        time = std::min(time, each->network().next_time());
    }
    return time;
}

Cycles System::step(size_t id, Cycles end, unsigned worker) {
    L1Tile& tile = *l1_tiles_[id];
    Tensix* tensix = id < cores_.size() ? static_cast<Tensix*>(&tile) : nullptr;
    Outbox& outbox = outboxes_[worker];
    if (std::exchange(outbox.round_end, end) != end && worker != 0) {
        deliveries_.prefetch();
    }
    deliveries_.for_each(id, [&](const Delivery& delivery) { tile.receive(delivery); });
    // A tile that is awake anyway runs on past the round's end, which saves fetching its state
    // again for every step of a page. Its requests still wait their turn, and a parked CPU still
    // wakes at the time of what it waits for.
    const size_t earlier_requests = outbox.requests.size();
    const Cycles next = tile.step(end + kRunOnHorizons * horizon_, outbox);
    // The host fetches the DRAM that these will copy while the card is busy sending them.
    for (const Request& request : std::span(outbox.requests).subspan(earlier_requests)) {
        if (request.is_for_dram()) {
            prefetch<base::Cache::kOuter>(tiles_[request.target].memory + request.remote,
                                          request.bytes);
        }
    }
    if (tensix != nullptr && tensix->output().is_new) [[unlikely]] {
        tensix->output().is_new = false;
        outbox.tiles_with_output.push_back(id);
    }
    return next;
}

Cycles System::run_round(Cycles earliest, Cycles next_outside_event, Cycles next_deadline) {
    deadline_is_far_ = next_deadline - std::min(next_deadline, earliest) >= Tape::kMostLead;
    const Cycles next_of_others =
        std::min({next_outside_event, next_time_of_clusters(), crossings_.next_time()});
    Cycles end = std::min(simulation_.next_time(), next_of_others);
    if (run_ahead_.has_networks_to_itself() && deliveries_.empty() && end > earliest + horizon_) {
        run_ahead_.glide({earliest, !deadline_is_far_}, end);
        quiet_since_ = end = std::max(earliest, std::min(end, next_time()));
        now_ = std::max(now_, end);
    } else {
        end = run_tiles(earliest, next_of_others);
    }
    run_ahead_.feed({now_, !deadline_is_far_});
    return end;
}

// While nothing else is due, a cluster may run on alone, until it does what others would see.
bool System::run_clusters(Cycles round_end, Cycles next_outside_event) {
    bool any_ran = false;
    for (Cluster* cluster : clusters_) {
        if (cluster->next_time() >= round_end) {
            continue;
        }
        Cycles quiet_end =
            std::min({next_outside_event, next_time_of_cards(), round_end + kLongestSolo});
        for (const Cluster* other : clusters_) {
            quiet_end = other == cluster ? quiet_end : std::min(quiet_end, other->next_time());
        }
        cluster->run(round_end, std::max(round_end, quiet_end));
        // It may have given the caller work, so no later one runs on alone.
        next_outside_event = 0;
        any_ran = true;
        if (std::exchange(cluster->output().is_new, false)) {
            bulletin_.collect(cluster->output());
        }
    }
    return any_ran;
}

Cycles System::run_tiles(Cycles earliest, Cycles next_outside_event) {
    const auto is_busy = [](const std::unique_ptr<Card>& each) {
        return each->network().next_time() != kNever;
    };
    if (!deliveries_.empty() || std::any_of(cards_.begin(), cards_.end(), is_busy)) {
        quiet_since_ = earliest;
    }
    const Cycles quiet = earliest - std::min(earliest, quiet_since_);
    const Cycles extra =
        std::min({quiet / kQuietCyclesPerHorizon * horizon_, kMostHorizonsPerWindow * horizon_,
                  next_outside_event - earliest});
    const Cycles end = simulation_.run_round(earliest + horizon_ + extra);
    now_ = std::max(now_, end);

    deliveries_.clear();
    for (const Outbox& outbox : std::span(outboxes_).subspan(1)) {
        prefetch(outbox.requests.data(), outbox.requests.size() * sizeof(Request));
    }
    const bool is_linked = topology().links != 0;
    std::vector<TileId> gone_ahead;
    for (Outbox& outbox : outboxes_) {
        for (const Request& request : outbox.requests) {
            const unsigned own_card = tiles_[request.sender].card;
            if (is_linked && !request.is_multicast && tiles_[request.target].card != own_card) {
                crossings_.accept(request);
            } else {
                card(own_card).network().accept(request);
            }
        }
        outbox.requests.clear();
        for (const TileId id : outbox.tiles_with_output) {
            bulletin_.collect(core(id).output());
            if (std::exchange(core(id).output().has_gone_ahead, false)) {
                gone_ahead.push_back(id);
            }
        }
        outbox.tiles_with_output.clear();
    }
    std::ranges::sort(gone_ahead);
    for (const TileId id : gone_ahead) {
        run_ahead_.adopt(id);
    }
    run_ahead_.feed({now_, !deadline_is_far_});
    for (const std::unique_ptr<Card>& each : cards_) {
        each->network().resolve(end, horizon_);
    }
    crossings_.resolve(end);
    return end;
}

std::vector<Processor*> System::long_runners() {
    std::vector<Processor*> runners;
    for (Tensix* tensix : cores_) {
        for (Processor& cpu : tensix->cpus()) {
            if (cpu.private_streak() >= kLongRun) {
                runners.push_back(&cpu);
            }
        }
    }
    return runners;
}

void System::run_alone(Processor& cpu, Cycles end) {
    cpu.tensix.run_private_code(cpu, end);
    simulation_.refresh();
}

void System::skip_ahead(Processor& cpu, Cycles end) {
    cpu.skip_to(end);
    simulation_.refresh();
}

}  // namespace sunfleck::blackhole
