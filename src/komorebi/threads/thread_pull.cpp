// The library's server for a pull.
//
// Its log is a count, and then a word for each range that the cluster has handed out: the range in
// the low 24 bits, and the core above.
#include "komorebi/threads/running_thread.hpp"

namespace sunfleck::detail {
namespace {

constexpr uint32_t kLoggedRangeBits = 24;

}  // namespace

int ThreadPorts::run_pull(X280Cpu& cpu, Pointer command, Pointer pull, Pointer event) {
    if (!thread_.may_call(cpu, "kmx_pull_run")) {
        return KMX_STOPPED;
    }
    pull_ = cpu.load<kmx_pull>(pull);
    if ((pull_.pick != nullptr && pull_.pick_word != nullptr) || pull_.per == 0 ||
        pull_.mode > KMX_PULL_REPLAY ||
        (pull_.mode != KMX_PULL_COUNT &&
         (thread_.find_region(static_cast<int>(pull_.log)) == nullptr ||
          pull_.units / pull_.per >> kLoggedRangeBits != 0))) {
        return KMX_BAD;
    }
    return run_with(cpu, "kmx_pull_run", command, {ThreadCores::Task::Form::kPull}, event);
}

void ThreadPorts::prepare_pull(X280Cpu& cpu) {
    pull_ = thread_.lead().ports.pull_;
    handed_out_ = logged_ = 0;
    for (Port& port : ports_) {
        port.asks = 0;
        port.replay.clear();
    }
    const Pointer log = pull_.mode != KMX_PULL_COUNT ? thread_.regions().at(pull_.log).view : 0;
    if (pull_.mode == KMX_PULL_LOG) {
        cpu.store(log, logged_);
    }
    for (uint32_t index = 0; pull_.mode == KMX_PULL_REPLAY && index < cpu.load<uint32_t>(log);
         ++index) {
        const auto entry = cpu.load<uint32_t>(log + 4 + 4 * Pointer{index});
        if (serves(entry >> kLoggedRangeBits)) {
            ports_[entry >> kLoggedRangeBits].replay.push_back(entry % (1U << kLoggedRangeBits));
        }
    }
}

uint64_t ThreadPorts::pick(X280Cpu& cpu, uint32_t core) {
    Port& port = ports_[core];
    const uint32_t index = port.asks++;
    uint64_t picked = 0;
    if (pull_.pick_word != nullptr) {
        picked = cpu.call(reinterpret_cast<Pointer>(pull_.pick_word), core, index, pull_.arg);
    } else if (pull_.pick != nullptr) {
        picked = static_cast<uint32_t>(
            cpu.call(reinterpret_cast<Pointer>(pull_.pick), core, index, pull_.arg));
    } else {
        const std::vector<RunningThread*>& team = thread_.team();
        picked = (std::ranges::find(team, &thread_) - team.begin()) + handed_out_++ * team.size();
        cpu.spend(thread_.clock(2 * blackhole::x280_costs::kLocalWord));
    }
    return pull_.mode != KMX_PULL_REPLAY
               ? picked
               : KMX_PULL_WORD(index < port.replay.size() ? port.replay[index] : KMX_PULL_NONE,
                               picked >> 32);
}

void ThreadPorts::serve_pull(X280Cpu& cpu) {
    const auto next_ask = [&] {
        Cycles time = closes_at();
        for (Port& port : ports_) {
            if (port.owner == static_cast<int>(cpu.number())) {
                time = std::min(time, port.ask.has_news(cpu.now) ? 0 : port.ask.coming.next_time());
            }
        }
        return time;
    };
    while (thread_.sleep(cpu, {"a core to ask for a range"}, next_ask), is_open(cpu) != 0) {
        for (int core = 0; core < count(cpu); ++core) {
            Port* const port = own_port(cpu, core);
            cpu.spend(port != nullptr ? thread_.call_cycles : 0);
            if (port == nullptr || !look(cpu, port->ask)) {
                continue;
            }
            const uint64_t picked = pick(cpu, core);
            const auto range = static_cast<uint32_t>(picked);
            const uint64_t first = uint64_t{range} * pull_.per;
            if (range == KMX_PULL_NONE || first >= pull_.units) {
                answer(cpu, core, port->ask.message.sequence, 0, 0, 0);
                continue;
            }
            if (pull_.mode == KMX_PULL_LOG) {
                const Pointer log = thread_.regions()[pull_.log].view;
                cpu.store(log + 4 * Pointer{++logged_}, range | core << kLoggedRangeBits);
                cpu.store(log, logged_);
            }
            answer(cpu, core, port->ask.message.sequence, first,
                   std::min<uint64_t>(pull_.per, pull_.units - first), picked >> 32);
        }
    }
}

}  // namespace sunfleck::detail
