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

/// Empty for the rule's own, which suits a count that goes past its value.
const char* fix_for_spoilt(bool adds, uint32_t value, uint32_t awaited) {
    return adds || value > awaited
               ? ""
               : "clear it only once every kernel that waits for it has said that it is through";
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
        const bool is_itself =
            change.stamp.on_route() && !change.adds && read.is_by_cpu_of(change.stamp);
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
        if (auto loaded = std::exchange(state_of(cpu).before_load, std::nullopt);
            loaded && loaded->first == address) {
            setting.before_load = std::move(loaded->second);
        }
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
    const Span& word = setting.word;
    const Change& change = setting.change;
    // A load and then a store of another count is an update, and the load does not order that.
    const bool updates =
        setting.before_load && change.value != 0 && change.value != setting.old_value;
    const Knowledge& knows = updates ? *setting.before_load : setting.knows;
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
    judge_sending(setting, is_current);
    judge_waits(semaphore, setting, is_current);
    semaphore.changes.assign(1, change);
    semaphore.carried = 0;
}

void RaceChecker::judge_sending(const Setting& setting, bool is_current) {
    const Change& change = setting.change;
    if (setting.sending.step != 0 && change.value != (change.adds ? 0 : setting.old_value) &&
        is_new("semaphore-race", change.stamp, setting.sending)) {
        report({"semaphore-race",
                fmt::format("{} changes while its {} may not have left: the NoC reads the word "
                            "some time after the call",
                            name_of(setting.word), setting.old_value),
                "call noc_async_writes_flushed() after sending it and before it can change, or "
                "send another word",
                action_of_change(change.stamp, change.adds)},
               change.stamp, setting.sending, is_current);
    }
}

bool RaceChecker::spoils(const Change& change, const Semaphore::Wait& wait) {
    return change.adds ? wait.test == device::Until::kEqual && change.value != 0
                       : !passes(change.value, wait.test, wait.value);
}

void RaceChecker::judge_waits(const Semaphore& semaphore, const Setting& setting, bool is_current) {
    const Change& change = setting.change;
    for (const Semaphore::Wait& wait : semaphore.waits) {
        if (wait.stamp.is_unknown_to(setting.knows) && spoils(change, wait) &&
            is_new("semaphore-overshoot", change.stamp, wait.stamp)) {
            report({"semaphore-overshoot",
                    fmt::format(
                        "nothing holds {} of {} back until the wait for {}{} is over; if it comes "
                        "first, that wait never ends",
                        change.adds ? "an increment" : fmt::format("a set to {}", change.value),
                        name_of(setting.word), wait.test == device::Until::kEqual ? "exactly " : "",
                        wait.value),
                    fix_for_spoilt(change.adds, change.value, wait.value),
                    action_of_change(change.stamp, change.adds), "waits for it"},
                   change.stamp, wait.stamp, is_current);
        }
    }
}

void RaceChecker::judge_addition(Semaphore& semaphore, const Setting& addition) {
    const Span& word = addition.word;
    const Change& change = addition.change;
    const Knowledge& knows = addition.knows;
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
    judge_sending(addition, true);
    judge_waits(semaphore, addition, true);
    const auto own = std::ranges::find_if(
        changes, [&](const Change& each) { return each.adds && each.stamp.actor == stamp.actor; });
    (own != changes.end() ? *own : changes.emplace_back()) = change;
}

void RaceChecker::signal_to_semaphores(Processor& cpu, const Request& request) {
    const CpuState& state = state_of(cpu);
    Change change{stamp_of(cpu, Use::kWriteTarget, cpu.site()), request.word,
                  request.kind == Request::Kind::kAdd, state.lane};
    const unsigned route = route_of(cpu);
    change.stamp.actor = cpu.tile() * Knowledge::kActorsPerCore + route;
    change.stamp.step = cores_[cpu.tile()].routes[route - kRoles].step + 2;  // See send_signal.
    for (const TileId target : targets_) {
        for (uint32_t offset = -request.remote % 4; offset + 4 <= request.bytes; offset += 4) {
            const Span word{target, request.remote + offset, sizeof(uint32_t)};
            Semaphore* const semaphore = semaphore_at(target, word.address, change.adds);
            if (semaphore != nullptr && change.adds) {
                judge_addition(*semaphore, begin_set(cpu, word, change));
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
    state.before_load.reset();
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
    const Stamp stamp = stamp_of(cpu, Use::kTest, cpu.site());
    const Semaphore::Wait& wait = semaphore->waits[cpu.number()] = {stamp, test, value};
    for (const Change& change : semaphore->changes) {
        if (change.stamp.is_unknown_to(state.knows) && spoils(change, wait) &&
            is_new("semaphore-overshoot", stamp, change.stamp)) {
            report({"semaphore-overshoot",
                    fmt::format("a change of {} is on its way while a kernel waits for {}; if it "
                                "lands first, that wait never ends",
                                name_of({cpu.tile(), address, sizeof value}), value),
                    fix_for_spoilt(change.adds, change.value, value), "waits for it",
                    action_of_change(change.stamp, change.adds)},
                   stamp, change.stamp);
        }
    }
}

}  // namespace sunfleck::blackhole::checker
