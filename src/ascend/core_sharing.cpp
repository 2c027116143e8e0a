// How a core waits for other cores: flags, mailboxes, and words of GM that it polls.
//
// A read that may be a poll takes a turn, so its value does not depend on the workers. Those are
// the reads past the data cache, and misses in a cache that the kernel has cleaned.
#include <fmt/format.h>

#include "ascend/core.hpp"
#include "base/assert.hpp"

namespace sunfleck::ascend {
namespace {

/// The reader's number of those who take posts from each other.
constexpr uint32_t kAnyCore = UINT32_MAX;

uintptr_t line_of(const Access& access) {
    return access.host_address() / kCacheLineBytes * kCacheLineBytes;
}

}  // namespace

const CardClock* Core::card_clock_of(const PipeClock& clock) const {
    SUNFLECK_DEBUG_ASSERT_THAT(clock[kEpoch], <=, epochs_.size());
    return clock[kEpoch] != 0 ? epochs_[clock[kEpoch] - 1].get() : nullptr;
}

CardClock Core::vouched_by(const PipeClock& clock) const {
    const CardClock* others = card_clock_of(clock);
    CardClock known = others != nullptr ? *others : CardClock{};
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        known[index_ * kPipes + pipe] = clock[pipe];
    }
    return known;
}

void Core::learn(CardClock known) {
    if (!epochs_.empty()) {
        known.join(*epochs_.back());
    }
    epochs_.push_back(std::make_unique<CardClock>(known));
    PipeClock learnt;
    for (size_t pipe = 0; pipe < kPipes; ++pipe) {
        learnt[pipe] = known[index_ * kPipes + pipe];
    }
    learnt[kEpoch] = epochs_.size();
    pipes_.scalar_clock().join(learnt);
}

void Core::send(Step cross_core_set, const Label& label, const PipeClock& clock) {
    outbox_.sets.push_back({cross_core_set.mode,
                            static_cast<uint16_t>(cross_core_set.flag),
                            {vouched_by(clock), label}});
}

void Core::receive(uint16_t id, const Signal& signal) {
    SUNFLECK_ASSERT(sim::Cpu::current() == nullptr);
    counters_[id].push(signal);
    if (counters_[id].size() > kCrossCoreCounterLimit) {
        findings_.keep(
            {.rule = "flag-overflow",
             .message = fmt::format(
                 "cross-core flag {} can be set more than {} times before it is waited for", id,
                 kCrossCoreCounterLimit),
             .sites = {site_of("a core", "sets it", signal.label)}});
    }
    if (state_ == State::kAwaitingFlag && id == awaited_id_) {
        state_ = State::kReady;
    }
}

void Core::wait_for_other_cores(const Sync& wait) {
    trace_.add({Issue::What::kCrossCoreWait, static_cast<uint8_t>(wait.flag)}, wait.label.site);
    Fifo<Signal>& counter = counters_[wait.flag];
    if (counter.empty()) {
        awaited_id_ = wait.flag;
        pause(State::kAwaitingFlag);
    }
    SUNFLECK_ASSERT(!counter.empty());
    learn(counter.pop().clock);
}

void Core::post(uintptr_t address, bool is_line) {
    outbox_.posts.push_back(
        {address, is_line, {index_, posts_made_++}, vouched_by(pipes_.all_done(PIPE_S))});
    trace_.add({Issue::What::kPost, 0}, decoder_.label().site);
}

void Core::mail(op::Mail::What what, uintptr_t mailbox) {
    if (what == op::Mail::What::kPost) {
        post(mailbox, false);
        return;
    }
    trace_.add({Issue::What::kAwaitPost, 0}, decoder_.label().site);
    awaited_mailbox_ = mailbox;
    mail_reader_ = what == op::Mail::What::kTake ? kAnyCore : index_;
    pause(State::kAwaitingPost);
}

void Core::look_for_post() {
    if (const Post* post = launch_.post_office.next(awaited_mailbox_, mail_reader_)) {
        trace_.awaited.push(post->id);
        learn(post->clock);
        state_ = State::kReady;
    }
}

void Core::submit_to_cache(Instruction instruction) {
    const Access& access = instruction.write ? instruction.write : instruction.reads[0];
    const bool is_direct = instruction.cache_use == CacheUse::kDirect;
    if (instruction.only_cleans()) {
        pipes_.issue(instruction);
        has_cleaned_ = true;
        auto line = access ? cached_lines_.lower_bound(line_of(access)) : cached_lines_.begin();
        const auto end = access ? cached_lines_.upper_bound(line_of(access)) : cached_lines_.end();
        for (; line != end; line = cached_lines_.erase(line)) {
            if (line->second) {
                post(line->first, true);
            }
        }
        return;
    }
    const uintptr_t line = line_of(access);
    if (instruction.write) {
        pipes_.issue(instruction);
        if (is_direct) {
            post(line, true);
        } else {
            cached_lines_[line] = true;
            // Were the round to end before the clean that publishes it, a poll would see it early.
            may_end_round_ = false;
        }
        return;
    }
    const bool misses = !is_direct && cached_lines_.try_emplace(line, false).second;
    if (!is_direct && !(misses && has_cleaned_)) {
        pipes_.issue(instruction);
        return;
    }
    pause(State::kAwaitingTurn);
    const Post* published = launch_.post_office.of_line(line);
    const auto [poll, is_first] = polled_.try_emplace(access.host_address(), UINT64_MAX);
    const uint64_t version = published != nullptr
                                 ? uint64_t{published->id.core} << 32 | published->id.number
                                 : UINT64_MAX;
    trace_.spins = !is_first && poll->second == version;
    if (published != nullptr && std::exchange(poll->second, version) != version) {
        trace_.add({Issue::What::kAwaitPost, 0}, instruction.label.site);
        trace_.awaited.push(published->id);
        learn(published->clock);
    }
    instruction.cache_use = is_direct ? CacheUse::kDirect : CacheUse::kRefill;
    pipes_.issue(instruction);
    pause(State::kReady);
}

report::Finding Core::deadlock() const {
    report::Finding finding = explain_wait();
    const uint32_t at_once =
        launch_.blocks * (launch_.entry.shape == detail::BlockShape::kVector ? 2 : 1);
    if (identity_.blocks > at_once) {
        finding.fix = fmt::format(
            "launch at most {} blocks: the {} take turns on the cores, so they cannot wait for "
            "each other",
            at_once, identity_.blocks);
    }
    return finding;
}

report::Finding Core::explain_wait() const {
    if (state_ != State::kAwaitingFlag) {
        const bool polls = state_ != State::kAwaitingPost;
        return {.rule = "deadlock",
                .message = polls ? "deadlock: a core polls a word of GM that no core will change"
                                 : "deadlock: a core waits for another, which will not come",
                .fix = polls ? "see that the other core reaches its store, and cleans that line"
                             : "each such wait needs the other core's call, with the same "
                               "workspace and numbers",
                .cores = {block()},
                .sites = {site_of("a core", "waits", decoder_.label())}};
    }
    report::Finding finding{
        .rule = "deadlock",
        .fix = "every core that a cross-core flag's mode names must set it, once for each wait",
        .cores = {block()}};
    const std::string blocked = pipes_.explain_blocked(finding);
    const char* kind = is_cube(index_) ? "the cube core" : "a vector core";
    finding.message =
        fmt::format("deadlock: {} waits for cross-core flag {}, which nothing more can set{}{}",
                    kind, awaited_id_, blocked.empty() ? "" : "; ", blocked);
    finding.sites.push_back(site_of(kind, "waits", decoder_.label()));
    return finding;
}

}  // namespace sunfleck::ascend
