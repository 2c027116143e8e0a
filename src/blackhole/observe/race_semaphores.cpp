// Races on semaphores. Additions may come in any order, and a wait may see any of them. But a set
// must be ordered with every other change, and with a write that sends the word; and nothing may
// change the word again until a wait for an exact value is over.
//
// A wait learns only what was known when the word first met it: the later increments might as well
// have been slower.
#include <fmt/format.h>

#include <cstring>

#include "blackhole/observe/race_checker.hpp"

namespace sunfleck::blackhole::checker {
namespace {

/// A wait that is met by an older level than these learns more than it should.
constexpr size_t kMostLevels = 128;

const char* action_of_change(Stamp stamp, bool adds) {
    return adds ? "increments it" : stamp.is(Use::kStore) ? "sets it" : "sets it over the NoC";
}

}  // namespace

RaceChecker::Semaphore* RaceChecker::semaphore_at(TileId tile, uint32_t address, bool is_certain) {
    if (tile >= tensix_.size()) {
        return nullptr;
    }
    if (CoreState& core = cores_[tile]; is_in_semaphores(address)) {
        is_certain = true;
    } else if (address < core.runtime_end || !(core.has_own_semaphores |= is_certain)) {
        return nullptr;
    }
    if (const Word* word = l1s_[tile].words.find(address);
        word != nullptr && word->semaphore != nullptr) {
        return word->semaphore.get();
    }
    if (!is_certain) {
        return nullptr;
    }
    Semaphore& semaphore = *(word_at(tile, address).semaphore = std::make_unique<Semaphore>());
    const uint32_t value = tensix_[tile]->word(address);
    if (const Stamp write = shadows_[tile].at(address).write; write.step == 0) {
        semaphore.carried = value;
    } else if (write.is(Use::kStore)) {
        semaphore.changes.push_back({write, value});
        semaphore.version = 1;
    } else {
        semaphore.version = 1;
    }
    return &semaphore;
}

void RaceChecker::note_old_level(Word& word, uint32_t old_value, uint32_t value) {
    auto& levels = word.semaphore->levels;
    if (value <= old_value || (!levels.empty() && levels.back().value != old_value)) {
        levels.clear();
    }
    if (levels.empty() && value > old_value) {
        levels.push_back({old_value, word.semaphore->version, word.knows});
    }
}

void RaceChecker::note_level(Word& word, uint32_t value) {
    auto& levels = word.semaphore->levels;
    if (levels.size() == kMostLevels) {
        levels.erase(levels.begin(), levels.begin() + kMostLevels / 2);
    }
    levels.push_back({value, ++word.semaphore->version, word.knows});
}

RaceChecker::Setting RaceChecker::begin_set(const KernelCpu& cpu, const Span& word, Change change) {
    Setting setting{word, change, state_of(cpu).knows, tensix_[word.tile]->word(word.address), {}};
    for (const Stamp read : shadows_[word.tile].at(word.address).reads) {
        // A multicast with loopback writes its own source.
        const bool is_itself = change.stamp.on_route() && read.is_by_cpu_of(change.stamp);
        if (read.is(Use::kWriteSource) && read.is_unknown_to(setting.knows) && !is_itself) {
            setting.sending = read;
        }
    }
    return setting;
}

void RaceChecker::store_to_semaphore(Processor& cpu, uint32_t address,
                                     std::optional<uint32_t> value, uintptr_t site) {
    settle_store();
    Semaphore* const semaphore = semaphore_at(cpu.tile(), address, true);
    Word& word = word_at(cpu.tile(), address);
    if (semaphore != nullptr) {
        Setting setting = begin_set(cpu, {cpu.tile(), address, sizeof(uint32_t)},
                                    {stamp_of(cpu, Use::kStore, site), value.value_or(0)});
        note_old_level(word, setting.old_value, value.value_or(0));
        if (value) {
            judge_set(setting, true);
        } else {
            unsettled_store_ = std::move(setting);
        }
    }
    word.is_flag = true;
    if (address >= cores_[cpu.tile()].runtime_end) {
        write(cpu, {cpu.tile(), address, sizeof(uint32_t)}, stamp_of(cpu, Use::kStore, site));
    }
    word.knows = share(cpu);
    if (semaphore != nullptr) {
        note_level(word, value.value_or(0));
        semaphore->seen[cpu.number()] = semaphore->version;
    }
}

void RaceChecker::judge_unsettled_store() {
    Setting setting = *std::exchange(unsettled_store_, std::nullopt);
    const Span& word = setting.word;
    setting.change.value = tensix_[word.tile]->word(word.address);
    semaphore_at(word.tile, word.address, true)->levels.back().value = setting.change.value;
    judge_set(setting, false);
}

void RaceChecker::judge_set(const Setting& setting, bool is_current) {
    const auto& [word, change, knows, old_value, sending] = setting;
    Semaphore& semaphore = *semaphore_at(word.tile, word.address, true);
    const Stamp stamp = change.stamp;
    const char* const action = action_of_change(stamp, false);
    for (const Change& other : semaphore.changes) {
        const bool follows = stamp.on_route() && other.stamp.on_route() &&
                             other.stamp.is_by_cpu_of(stamp) && other.lane == change.lane;
        if (other.stamp.is_unknown_to(knows) && !follows &&
            (other.adds || other.value != change.value) &&
            is_new("semaphore-race", stamp, other.stamp)) {
            report(
                {"semaphore-race",
                 fmt::format("nothing orders a set of {} to {} and {}, so one can undo the other",
                             name_of(word), change.value,
                             other.adds ? "an increment" : fmt::format("one to {}", other.value)),
                 "", action, action_of_change(other.stamp, other.adds)},
                stamp, other.stamp, is_current);
        }
    }
    if (sending.step != 0 && change.value != old_value &&
        is_new("semaphore-race", stamp, sending)) {
        report({"semaphore-race",
                fmt::format("{} is set to {} while its {} may not have left: the NoC reads the "
                            "word some time after the call",
                            name_of(word), change.value, old_value),
                "call noc_async_writes_flushed() after sending it, or send another word", action},
               stamp, sending, is_current);
    }
    if (const Stamp wait = semaphore.exact_wait; wait.is_unknown_to(knows) &&
                                                 change.value != semaphore.awaited &&
                                                 is_new("semaphore-overshoot", stamp, wait)) {
        report({"semaphore-overshoot",
                fmt::format("nothing holds a set of {} to {} back until the wait for exactly {} is "
                            "over; if it comes first, that wait never ends",
                            name_of(word), change.value, semaphore.awaited),
                "", action, "waits for it"},
               stamp, wait, is_current);
    }
    semaphore.changes.assign(1, change);
    semaphore.carried = 0;
}

void RaceChecker::judge_addition(Semaphore& semaphore, const Span& word, Change change,
                                 const Knowledge& knows) {
    const Stamp stamp = change.stamp;
    auto& changes = semaphore.changes;
    if (!changes.empty() && !changes.front().adds) {
        const Change& set = changes.front();
        const bool follows =
            set.stamp.on_route() && set.stamp.is_by_cpu_of(stamp) && set.lane == change.lane;
        if (set.stamp.is_unknown_to(knows) && !follows &&
            is_new("semaphore-race", stamp, set.stamp)) {
            report({"semaphore-race",
                    fmt::format("nothing orders a set of {} to {} and the next increment; if that "
                                "lands first, it is lost",
                                name_of(word), set.value),
                    "", "increments it", action_of_change(set.stamp, false)},
                   stamp, set.stamp);
        }
    }
    if (const Stamp wait = semaphore.exact_wait; wait.is_unknown_to(knows) && change.value != 0 &&
                                                 is_new("semaphore-overshoot", stamp, wait)) {
        report({"semaphore-overshoot",
                fmt::format("nothing holds an increment of {} back until the wait for exactly {} "
                            "is over; if it lands first, that wait never ends",
                            name_of(word), semaphore.awaited),
                "", "increments it", "waits for it"},
               stamp, wait);
    }
    const auto own = std::ranges::find_if(
        changes, [&](const Change& each) { return each.adds && each.stamp.actor == stamp.actor; });
    (own != changes.end() ? *own : changes.emplace_back()) = change;
}

void RaceChecker::signal_to_semaphores(Processor& cpu, const Request& request) {
    const CpuState& state = state_of(cpu);
    Change change{stamp_of(cpu, Use::kWriteTarget, cpu.site()), request.word,
                  request.kind == Request::Kind::kAdd, state.lane};
    change.stamp.actor += kRoles;
    change.stamp.step = state.route_step + 1;
    for (const TileId target : targets_) {
        for (uint32_t offset = -request.remote % 4; offset + 4 <= request.bytes; offset += 4) {
            const Span word{target, request.remote + offset, sizeof(uint32_t)};
            Semaphore* const semaphore = semaphore_at(target, word.address, change.adds);
            if (semaphore != nullptr && change.adds) {
                judge_addition(*semaphore, word, change, state.knows);
            } else if (semaphore != nullptr) {
                if (request.kind == Request::Kind::kWrite) {
                    std::memcpy(&change.value, cpu.tensix.l1(request.local + offset),
                                sizeof change.value);
                }
                judge_set(begin_set(cpu, word, change), true);
            }
        }
    }
}

void RaceChecker::awaited_word(Processor& cpu, uint32_t address, device::Until test,
                               uint32_t value) {
    settle_store();
    Semaphore* const semaphore =
        test != device::Until::kDifferent ? semaphore_at(cpu.tile(), address, true) : nullptr;
    if (semaphore == nullptr) {
        return saw_word(cpu, address);
    }
    CpuState& state = state_of(cpu);
    auto& levels = semaphore->levels;
    uint32_t version = semaphore->version;
    if (levels.empty() || levels.back().value != cpu.tensix.word(address)) {
        saw_word(cpu, address);
    } else {
        levels.erase(levels.begin(), std::find_if(levels.begin(), levels.end() - 1,
                                                  [&](const Semaphore::Level& level) {
                                                      return passes(level.value, test, value);
                                                  }));
        state.knows.join(levels.front().knows);
        version = levels.front().version;
    }
    const bool has_news = version > std::exchange(semaphore->seen[cpu.number()], version);
    const bool is_doubtful = value != 0 && (!has_news || semaphore->carried != 0);
    state.doubtful_wait =
        is_doubtful ? DoubtfulWait{cpu.site(), semaphore->carried} : DoubtfulWait{};
    if (test != device::Until::kEqual) {
        return;
    }
    const Stamp stamp = semaphore->exact_wait = stamp_of(cpu, Use::kTest, cpu.site());
    semaphore->awaited = value;
    for (const Change& change : semaphore->changes) {
        if (change.stamp.is_unknown_to(state.knows) && change.value != (change.adds ? 0 : value) &&
            is_new("semaphore-overshoot", stamp, change.stamp)) {
            report({"semaphore-overshoot",
                    fmt::format("a change of {} is on its way while a kernel waits for exactly {}; "
                                "if it lands first, that wait never ends",
                                name_of({cpu.tile(), address, sizeof value}), value),
                    "", "waits for it", action_of_change(change.stamp, change.adds)},
                   stamp, change.stamp);
        }
    }
}

}  // namespace sunfleck::blackhole::checker
