#include "ascend/hang.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <tuple>

namespace sunfleck::ascend {
namespace {

using AllCores = std::span<const std::unique_ptr<Core>>;

struct Waiter {
    uint32_t index;
    report::Finding finding;
    /// The cores that it waits for, at first only directly.
    std::bitset<size_t{kMaxBlocks} * kCoresPerBlock> awaited{};
    bool is_cause = false;
    int64_t victims = 0;
};

/// A core sets the flags of modes 0 and 1 itself, so one that nobody has set is of mode 2.
std::vector<uint32_t> other_kind_in_block(AllCores cores, uint32_t index) {
    std::vector<uint32_t> others;
    const uint32_t cube = index - index % kCoresPerBlock;
    for (uint32_t other = cube; other < cube + kCoresPerBlock; ++other) {
        if (is_cube(other) != is_cube(index) && cores[other]->trace().takes_part) {
            others.push_back(other);
        }
    }
    return others;
}

std::string name_of_core(AllCores cores, uint32_t index) {
    return is_cube(index) ? fmt::format("the cube of core {}", cores[index]->block())
                          : fmt::format("a vector core of core {}", cores[index]->block());
}

/// Points to a flag that nothing waits for, and that may have been meant for this wait.
void suggest_stray_set(AllCores cores, const std::vector<uint32_t>& senders, Waiter& waiter) {
    const Core& core = *cores[waiter.index];
    const auto suggest = [&](const Core& receiver, uint16_t id, const char* fix) {
        if (receiver.counter(id).empty()) {
            return false;
        }
        waiter.finding.sites.push_back(
            site_of("a core", fmt::format("sets flag {}", id), receiver.counter(id).front().label));
        waiter.finding.fix = fix;
        return true;
    };
    for (const uint32_t sender : senders) {
        if (suggest(*cores[sender], core.awaited_id(),
                    "that set's mode sends it to its own kind of core; between a cube and its "
                    "vector cores it is 2")) {
            return;
        }
    }
    for (uint16_t id = 0; id < kCrossCoreIds; ++id) {
        if (suggest(core, id,
                    "if that set is meant for this wait, give both the same id; if not, the wait "
                    "needs a set of its own")) {
            return;
        }
    }
}

void follow_flag(AllCores cores, const FlagNetwork<Signal>& network, Waiter& waiter) {
    std::vector<uint32_t> senders =
        network.missing_senders(waiter.index, cores[waiter.index]->awaited_id());
    const bool is_partly_set = !senders.empty();
    if (!is_partly_set) {
        senders = other_kind_in_block(cores, waiter.index);
    }
    for (const uint32_t sender : senders) {
        waiter.awaited.set(sender);
    }
    const auto ended = std::find_if(senders.begin(), senders.end(), [&](uint32_t sender) {
        return cores[sender]->state() == Core::State::kEnded;
    });
    if (ended != senders.end()) {
        waiter.finding.message +=
            fmt::format("; {} has ended without setting it", name_of_core(cores, *ended));
    } else if (is_partly_set) {
        waiter.finding.message +=
            fmt::format("; {} is held up before it sets it", name_of_core(cores, senders.front()));
    }
    waiter.is_cause = waiter.is_cause || ended != senders.end() || senders.empty();
    if (!is_partly_set) {
        suggest_stray_set(cores, senders, waiter);
    }
}

}  // namespace

std::vector<report::Finding> explain_hang(AllCores cores, const FlagNetwork<Signal>& network) {
    std::vector<Waiter> waiters;
    for (uint32_t index = 0; index < cores.size(); ++index) {
        const Core& core = *cores[index];
        if (core.state() != Core::State::kEnded) {
            waiters.push_back(
                {.index = index, .finding = core.deadlock(), .is_cause = core.holds_a_set_back()});
            if (core.state() == Core::State::kAwaitingFlag) {
                follow_flag(cores, network, waiters.back());
            }
        }
    }
    for (const Waiter& through : waiters) {
        for (Waiter& waiter : waiters) {
            if (waiter.awaited[through.index]) {
                waiter.awaited |= through.awaited;
            }
        }
    }
    for (Waiter& waiter : waiters) {
        waiter.victims = std::count_if(waiters.begin(), waiters.end(), [&](const Waiter& other) {
            return other.awaited[waiter.index];
        });
    }
    // In a ring all have as many victims. A stray set then tells the one that is mistaken.
    const auto rank = [&](const Waiter& waiter) {
        return std::tuple(waiter.is_cause, waiter.victims, waiter.finding.sites.size(),
                          cores[waiter.index]->state() == Core::State::kAwaitingFlag);
    };
    std::stable_sort(waiters.begin(), waiters.end(),
                     [&](const Waiter& a, const Waiter& b) { return rank(a) > rank(b); });
    std::vector<report::Finding> findings;
    findings.reserve(waiters.size());
    for (Waiter& waiter : waiters) {
        findings.push_back(std::move(waiter.finding));
    }
    return findings;
}

}  // namespace sunfleck::ascend
