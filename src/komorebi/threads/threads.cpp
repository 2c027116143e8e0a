#include "komorebi/threads/threads.hpp"

#include <fmt/format.h>

#include "komorebi/core_state.hpp"
#include "komorebi/threads/thread_build.hpp"

namespace sunfleck::detail {

std::optional<size_t> Threads::program_of(std::span<const PlacedProgram> placed) {
    std::optional<size_t> owner;
    for (size_t index = 0; index < placed.size(); ++index) {
        const Program& program = placed[index].program;
        const auto require_thread = [&](uint32_t cluster, const char* user) {
            if (std::ranges::count(program.threads, cluster, &Thread::cluster) == 0) {
                throw ProgramError(fmt::format(
                    "{}: {} need a thread on cluster {}; declare one with program.thread()",
                    program.name, user, cluster));
            }
        };
        if (program.messages && program.messages->x280_ranks != 0) {
            require_thread(program.messages->x280_cluster, "X280 ranks");
        }
        if (program.ports && program.threads.empty()) {
            require_thread(1, "ports");
        }
        for (const auto& [core, server] : program.ports.value_or(Ports()).serve) {
            require_thread(server.first, "ports");
        }
        if (!program.threads.empty() && std::exchange(owner, index)) {
            throw ProgramError(program.name + ": only one program of a run may declare threads");
        }
    }
    return owner;
}

Threads::Threads(const std::shared_ptr<Device>& device, ThreadSurroundings surroundings,
                 std::span<const PlacedProgram> placed, size_t owner)
    : around_(std::move(surroundings)) {
    const Program& program = placed[owner].program;
    if (device->options.islands && device->options.islands->split_one_card) {
        throw ProgramError(
            program.name +
            ": a card that is split into islands has no X280 cluster left for a thread");
    }
    const std::vector<jit::Binary> binaries = build_threads(*device, placed, owner);
    for (uint32_t island = 0; island < device->topology.cards; ++island) {
        const RegionStore& store = stores_.emplace_back(device, island, program);
        for (size_t index = 0; index < binaries.size(); ++index) {
            auto thread = std::make_unique<RunningThread>(around_, island, program.threads[index],
                                                          store, binaries[index]);
            around_.threads.emplace(thread->number, std::move(thread));
        }
        if (program.ports) {
            connect_ports(*program.ports, island);
        }
    }
    around_.dispatchers.add_follower(*this);
    if (around_.runs != nullptr) {
        around_.runs->on_change = [this](Cycles time) {
            std::ranges::for_each(running_, [&](RunningThread* thread) { thread->wake(time); });
        };
    }
}

void Threads::connect_ports(const Ports& ports, uint32_t island) {
    constexpr uint32_t kCores = blackhole::Cluster::kCores;
    const uint32_t ranks = around_.dispatchers[island].ranks.count;
    std::vector<RunningThread*> own = all();
    std::erase_if(own, [&](const RunningThread* thread) { return thread->island != island; });
    auto serve = ports.serve;
    for (uint32_t core = 0; core < ranks && ports.serve.empty(); ++core) {
        const uint32_t entry = core * kCores * own.size() / ranks;
        serve[core] = {own[entry / kCores]->cluster, entry % kCores};
    }
    for (RunningThread* thread : own) {
        std::vector<int> owners(ranks, -1);
        for (const auto& [core, server] : serve) {
            if (core >= ranks || server.second >= kCores) {
                throw ProgramError(fmt::format(
                    "ports: core {} is not one of {}, or its X280 core {} is not 0 to 3", core,
                    ranks, server.second));
            }
            owners[core] = server.first == thread->cluster ? static_cast<int>(server.second) : -1;
        }
        thread->ports.connect(owners, ports.noc);
    }
}

void Threads::initialise(const blackhole::Tensix& core) {
    const uint32_t index = core.rank - around_.dispatchers[core.card].ranks.first;
    for (const auto& [number, thread] : around_.threads) {
        if (thread->island == core.card && thread->ports.serves(index)) {
            thread->ports.forget(index);
            talk_of(core).x280.server = thread->cluster;
        }
    }
}

void Threads::start(Cycles time) {
    running_ = all();
    std::ranges::for_each(running_, [&](RunningThread* thread) { thread->begin(time); });
}

RunningThread& Threads::operator[](uint32_t number) const {
    RunningThread* const thread = around_.find(number);
    return thread != nullptr ? *thread
                             : throw std::out_of_range(
                                   fmt::format("the run has no thread on cluster {}", number));
}

std::vector<RunningThread*> Threads::all() const {
    std::vector<RunningThread*> threads;
    for (const auto& [number, thread] : around_.threads) {
        threads.push_back(thread.get());
    }
    return threads;
}

Cycles Threads::latest_return() const {
    Cycles latest = 0;
    for (const auto& [number, thread] : around_.threads) {
        latest = std::max(latest, thread->returned_at() != kNever ? thread->returned_at() : 0);
    }
    return latest;
}

void Threads::advance(Cycles end) {
    Device& device = around_.dispatchers.device;
    for (const auto& [number, thread] : around_.threads) {
        blackhole::X280& mailbox = device.card(thread->island).x280(thread->cluster);
        for (const blackhole::X280::Mail& mail : mailbox.mail()) {
            if (thread->ended_at() == kNever) {
                mail.address < km::detail::rank_mail(0) ? thread->ports.receive(mail)
                                                        : thread->ranks.receive(mail);
            }
        }
        mailbox.clear_mail();
    }
    if (!device.system().run_clusters(end, around_.dispatchers.next_time())) {
        return;
    }
    std::erase_if(running_, [](RunningThread* thread) {
        const bool has_ended = thread->ended_at() != kNever;
        if (has_ended) {
            thread->remove(false);
        }
        return has_ended;
    });
    around_.dispatchers.plan();
}

void Threads::on_end() {
    for (RunningThread* thread : std::exchange(running_, {})) {
        thread->remove(false);
    }
}

std::string Threads::whereabouts() const {
    std::string text;
    for (RunningThread* thread : running_) {
        text += thread->whereabouts();
    }
    return text;
}

}  // namespace sunfleck::detail
