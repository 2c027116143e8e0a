// The host's part in happens-before: runs, loads, halts and tensors.
#include <fmt/format.h>

#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole {

std::unique_ptr<Checker> Checker::create(const Topology& topology, std::span<Tensix* const> cores,
                                         const Bounds& bounds, BlankTensors& blanks, bool poison) {
    if (cores.size() + 1 + size_t{topology.cards} * topology.x280_clusters >
        checker::Stamp::kMostCores) {
        throw std::invalid_argument(
            fmt::format("a checked system has at most {} cores, not {}; use fewer cards",
                        checker::Stamp::kMostCores, cores.size()));
    }
    return std::make_unique<checker::RaceChecker>(topology, cores, bounds, blanks, poison);
}

namespace checker {
namespace {

/// A race with an access of a core's earlier loads than these has no line for that access.
constexpr size_t kRememberedLoads = 8;

}  // namespace

RaceChecker::RaceChecker(const Topology& topology, std::span<Tensix* const> cores,
                         const Bounds& bounds, BlankTensors& blanks, bool poison)
    : topology_(topology),
      first_cluster_(topology.first_of(TileKind::kX280)),
      first_bank_(topology.first_of(TileKind::kDram)),
      homes_(cores.size() + 1 + (first_bank_ - first_cluster_)),
      tensix_(cores),
      bounds_(bounds),
      blanks_(blanks),
      poison_(poison) {
    start_afresh();
}

void RaceChecker::start_afresh() {
    cores_ = std::vector<CoreState>(homes_);
    for (unsigned core = 0; core < cores_.size(); ++core) {
        for (unsigned role = 0; role < kRoles; ++role) {
            Knowledge& knows = cores_[core].cpus[role].knows = Knowledge(core, homes_);
            knows.at(role) = 1;
        }
    }
    l1s_ = std::vector<L1State>(topology_.tiles());
    shadows_.clear();
    arena_.clear();
    shadows_.resize(topology_.tiles(), check::Shadow<Cell>(arena_));
    host_ = nothing_known(first_bank_);
    for (TileId cluster = first_cluster_; cluster < first_bank_; ++cluster) {
        clusters_.insert_or_assign(cluster, host_);
    }
    channels_.clear();
    caches_ = {};
    listed_sites_.clear();
    places_in_list_.clear();
    unsettled_store_.reset();
    findings_.clear();
    suspicions_.clear();
    reported_.clear();
}

// Everything after a run follows all of it.
void RaceChecker::run_ended() {
    blanks_.short_writes.end_run();
    start_afresh();
}

void RaceChecker::loaded(std::span<Tensix* const> cores) {
    for (const Tensix* core : cores) {
        CoreState& state = cores_[core->id];
        state.runtime_end = core->image().runtime_end;
        if (!state.loads.empty()) {
            forget_contents(*core);
        }
        if (state.loads.size() == kRememberedLoads) {
            state.loads.erase(state.loads.begin());
        }
        Load& load = state.loads.emplace_back();
        for (unsigned role = 0; role < kRoles; ++role) {
            CpuState& cpu = state.cpus[role];
            cpu.knows.join(host_);
            cpu.doubtful_wait = {};
            load.code[role] = core->cpus()[role].code();
            load.first_steps[role] = cpu.knows.at(role);
        }
        for (size_t route = 0; route < state.routes.size(); ++route) {
            load.first_steps[kRoles + route] = state.routes[route].step + 1;
        }
        state.mail.fill(host_);
        state.dst.fill(host_);
    }
}

// To the next program, what the last one left in L1 is as good as never written. An access that the
// host knows nothing of stays, since it can still race.
void RaceChecker::forget_contents(const Tensix& core) {
    const std::vector<Region> tensors = core.memories.l1_tensors.regions();
    l1s_[core.id].words.forget_below(tensors.empty() ? device::kL1Bytes : tensors.front().address);
    for (const BufferLayout& buffer : core.image().buffers) {
        shadows_[core.id].for_each(
            buffer.address, buffer.pages * buffer.page_bytes, [&](Cell& cell, uint32_t, uint32_t) {
                cell.write = cell.write.is_unknown_to(host_) ? cell.write : Stamp{};
            });
    }
}

void RaceChecker::collect(const Tensix& core) {
    settle_store();
    for (const Processor& cpu : core.cpus()) {
        CpuState& own = state_of(cpu);
        const Stamp now = stamp_of(cpu, Use::kLoad, 0);
        for (Flight& flight : std::exchange(own.flights, {})) {
            restamp(flight, now.actor, now.step);
        }
        for (size_t route = 0; route < cores_[core.id].routes.size(); ++route) {
            own.knows.at(kRoles + route) = cores_[core.id].routes[route].step;
        }
        own.polled = {};
        own.answers.clear();
        host_.join(share(cpu));
    }
}

// The dispatcher has waited for the core, and nothing goes on there without its word.
void RaceChecker::gathered(Tensix& core) {
    collect(core);
    for (const Processor& cpu : core.cpus()) {
        state_of(cpu).knows.join(host_);
    }
    for (auto& [tile, knows] : clusters_) {
        knows.join(host_);
    }
}

void RaceChecker::dropping_buffers(Tensix& core) {
    gathered(core);
    for (const BufferLayout& buffer : core.image().buffers) {
        shadows_[core.id].for_each(buffer.address, buffer.pages * buffer.page_bytes,
                                   [](Cell& cell, uint32_t, uint32_t) { cell = {}; });
    }
    cores_[core.id].hand_overs.clear();
    cores_[core.id].fronts.clear();
    cores_[core.id].operands.clear();
}

// A halted core's transfers are dropped, or land before the next load starts. So the host knows of
// all that it has done.
void RaceChecker::halting(std::span<Tensix* const> cores) {
    TileSet is_halted(cores_.size());
    for (const Tensix* core : cores) {
        is_halted[core->id] = true;
        collect(*core);
        cores_[core->id].hand_overs.clear();
        cores_[core->id].fronts.clear();
        cores_[core->id].operands.clear();
    }
    // A core may be halted to be loaded again, while the dispatcher goes on.
    for (auto& [tile, knows] : clusters_) {
        knows.join(host_);
    }
    for (L1State& l1 : l1s_) {
        std::erase_if(l1.arriving, [&](const Signal& signal) { return is_halted[signal.core]; });
    }
    std::erase_if(reported_, [&](const auto& key) { return is_halted[std::get<0>(key)]; });
}

uintptr_t RaceChecker::code_of(Stamp stamp) const {
    if (stamp.site >= Stamp::kFirstListedSite) {
        return stamp.site == Stamp::kLastSite ? 0
                                              : listed_sites_[stamp.site - Stamp::kFirstListedSite];
    }
    const std::vector<Load>& loads = cores_[stamp.core()].loads;
    const auto load = std::find_if(loads.rbegin(), loads.rend(), [&](const Load& candidate) {
        return stamp.in_flight != 0 || stamp.step == 0 ||
               candidate.first_steps[stamp.actor % Knowledge::kActorsPerCore] <=
                   static_cast<int32_t>(stamp.step);
    });
    if (load == loads.rend()) {
        return 0;
    }
    return load->code[static_cast<int>(stamp.role())].library->library().base() +
           2 * uintptr_t{stamp.site};
}

}  // namespace checker
}  // namespace sunfleck::blackhole
