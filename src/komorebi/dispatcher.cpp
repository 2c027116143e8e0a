#include "komorebi/dispatcher.hpp"

#include <bit>
#include <cstring>

#include "base/assert.hpp"
#include "report/journal.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

namespace costs = blackhole::costs;

Dispatcher::Dispatcher(blackhole::Card& card, const Options& options)
    : cluster_(card.x280(km::detail::kDispatcherCluster)),
      first_core_(card.map().tile(blackhole::TileKind::kTensix, 0)),
      cores_(card.map().grid.cores()),
      journals_results_(options.journals_results),
      deadline_(options.deadline),
      grid_deadline_(options.start_limit),
      slots_(options.depth),
      sent_(cores_) {}

bool Dispatcher::runs_alone(const Job& job) const {
    return std::any_of(agents_.begin(), agents_.end(),
                       [&](const Agent* agent) { return agent->runs_alone(job); });
}

void Dispatcher::announce(const Job& job, const Event& event, Cycles time) {
    for (Agent* agent : agents_) {
        agent->on_event(job, event, time);
    }
}

void Dispatcher::submit(Job job) {
    incoming_.push_back(std::move(job));
    if (incoming_.size() == 1) {
        plan();
    }
}

void Dispatcher::advance(Cycles end) {
    if (!cluster_.mail().empty()) {
        read_mail();
        plan();
    }
    while (next_time_ < end) {
        act();
        plan();
    }
}

void Dispatcher::read_mail() {
    for (const blackhole::X280::Mail& mail : cluster_.mail()) {
        const uint32_t index = mail.address / sizeof(km::detail::Acknowledgement);
        if (mail.address == km::detail::kCheckInMail) {
            if (++checked_in_ == cores_) {
                grid_deadline_.reset();
            }
            free_at_ = std::max(free_at_, mail.time);
        } else if (index < slots_.size() && slots_[index] && mail.words.size() >= 2 &&
                   mail.words[0] == slots_[index]->sequence) {
            slots_[index]->acknowledged_at = mail.time + costs::kDispatchReceiveLatency;
            slots_[index]->result = mail.words[1];
        } else {
            for (Agent* agent : agents_) {
                agent->on_mail(mail);
            }
        }
    }
    cluster_.clear_mail();
}

// On a tie, whatever is considered first wins: acknowledgements before new work.
void Dispatcher::plan() {
    next_action_ = Action::kNone;
    next_time_ = next_deadline_ = kNever;
    if (missed_) {
        return;
    }
    Cycles oldest = kNever;
    const auto consider = [&](Action action, Cycles ready, uint32_t index = 0) {
        const Cycles time = std::max(ready, free_at_);
        if (time < next_time_ ||
            (time == next_time_ && action == Action::kRetire && ready < oldest)) {
            next_action_ = action;
            next_time_ = time;
            next_slot_ = index;
            oldest = ready;
        }
    };
    for (uint32_t index = 0; index < slots_.size(); ++index) {
        if (const std::optional<Slot>& slot = slots_[index]) {
            next_deadline_ = std::min(next_deadline_, slot->deadline);
            consider(slot->acknowledged_at <= slot->deadline ? Action::kRetire : Action::kMiss,
                     std::min(slot->acknowledged_at, slot->deadline), index);
        }
    }
    if (const std::optional<uint32_t> index = next_queued()) {
        consider(Action::kIssueQueued, 0, *index);
    }
    if (!incoming_.empty() &&
        ((incoming_.front().flags & KM_FLAG_QUEUE) != 0 || has_room_for(incoming_.front()))) {
        consider(Action::kTakeNext, incoming_.front().arrives_at);
    }
    for (uint32_t index = 0; index < agents_.size(); ++index) {
        consider(Action::kAgent, agents_[index]->ready_at(*this), index);
    }
}

bool Dispatcher::has_room_for(const Job& job) const {
    if ((job.flags & KM_FLAG_QUEUE) != 0) {
        return queued_.size() < kMostQueued;
    }
    const auto holds_one_alone = [&](const std::optional<Slot>& slot) {
        return slot && runs_alone(slot->job);
    };
    return in_flight_ < slots_.size() &&
           ((job.flags & KM_FLAG_EXCLUSIVE) == 0 || is_free(job.group)) &&
           (!runs_alone(job) || std::none_of(slots_.begin(), slots_.end(), holds_one_alone));
}

// A job that does not fit may be overtaken, but not for ever.
std::optional<uint32_t> Dispatcher::next_queued() const {
    constexpr size_t kScanned = 16;
    constexpr uint32_t kMostOvertakes = 1024;
    const size_t candidates = in_flight_ < slots_.size() ? std::min(queued_.size(), kScanned) : 0;
    for (uint32_t index = 0; index < candidates; ++index) {
        if (first_free_run(queued_[index].group.count)) {
            return index;
        }
        if (queued_[index].overtaken == kMostOvertakes) {
            break;
        }
    }
    return std::nullopt;
}

void Dispatcher::act() {
    const Cycles time = free_at_ = next_time_;
    if (next_action_ == Action::kRetire) {
        retire(next_slot_, time);
    } else if (next_action_ == Action::kMiss) {
        missed_ = next_slot_;
        const Slot& slot = *slots_[next_slot_];
        announce(slot.job,
                 {slot.job.handle, Event::Kind::kTimeout, next_slot_,
                  (slot.deadline - slot.issued_at) / costs::kCyclesPerTick},
                 time);
    } else if (next_action_ == Action::kIssueQueued) {
        issue_queued(next_slot_, time);
    } else if (next_action_ == Action::kAgent) {
        agents_[next_slot_]->act(*this, time);
    } else {
        take(std::move(incoming_.front()));
        incoming_.pop_front();
    }
}

void Dispatcher::retire(uint32_t index, Cycles time) {
    SUNFLECK_ASSERT(slots_[index].has_value());
    const Slot slot = *std::exchange(slots_[index], std::nullopt);
    --in_flight_;
    free_at_ = time + costs::kDispatchRetire;
    Event event{slot.job.handle, Event::Kind::kDone, slot.job.group.first};
    if ((slot.job.flags & KM_FLAG_RESULT) != 0) {
        event.result = slot.result;
        if (journals_results_) {
            report::record_data(report::Data::kOutput, "a command's result",
                                std::as_bytes(std::span(&slot.result, 1)));
        }
    } else {
        event.ticks = (time - slot.issued_at + costs::kCyclesPerTick / 2) / costs::kCyclesPerTick;
    }
    announce(slot.job, event, free_at_);
}

void Dispatcher::take(Job job) {
    if ((job.flags & KM_FLAG_QUEUE) == 0) {
        issue(std::move(job), free_at_);
    } else if (runs_alone(job) || !has_room_for(job)) {
        const uint32_t reason = runs_alone(job) ? kReasonQueuedRun : kReasonQueueFull;
        announce(job, {job.handle, Event::Kind::kRejected, reason, 0}, free_at_);
    } else {
        queued_.push_back(std::move(job));
    }
}

void Dispatcher::issue_queued(uint32_t index, Cycles time) {
    Job job = std::move(queued_[index]);
    queued_.erase(queued_.begin() + index);
    std::for_each_n(queued_.begin(), index, [](Job& passed) { ++passed.overtaken; });
    job.group.first = *first_free_run(job.group.count);
    issue(std::move(job), time);
}

void Dispatcher::issue(Job job, Cycles time) {
    const auto index = static_cast<uint32_t>(std::find(slots_.begin(), slots_.end(), std::nullopt) -
                                             slots_.begin());
    SUNFLECK_ASSERT_THAT(index, <, slots_.size());
    send(job, index, time);
    free_at_ = time + costs::kDispatchIssue;
    most_in_flight_ = std::max(most_in_flight_, ++in_flight_);
    const Cycles deadline = job.deadline != 0 ? job.deadline : deadline_;
    const Slot& slot = slots_[index].emplace(
        Slot{std::move(job), sequence_, time, deadline == 0 ? kNever : time + deadline});
    for (Agent* agent : agents_) {
        agent->on_issue(slot);
    }
}

void Dispatcher::send(const Job& job, uint32_t slot_index, Cycles time) {
    const uint32_t sequence = ++sequence_;
    const uint32_t block_address = SUNFLECK_KM_CONTROL(blocks) + slot_index * KM_BLOCK_BYTES_MAX;
    std::vector<uint32_t> block((job.block.size() + 3) / 4);
    std::array<uint32_t, KM_COMMAND_ARGS> a = job.args;
    if (!block.empty()) {
        std::memcpy(block.data(), job.block.data(), job.block.size());
        a[7] = block_address;
        a[8] = job.block.size();
    }
    const auto words = std::bit_cast<std::array<uint32_t, 16>>(
        km_command_t{sequence,
                     job.handler | job.flags << 8 | slot_index << 16 |
                         (is_free(job.group) ? 0 : km::detail::kOverlapsBit),
                     job.group.first | job.group.count << 16, a[0], sequence, a[1], a[2], a[3],
                     sequence, a[4], a[5], a[6], sequence, a[7], a[8], a[9]});
    time += costs::kDispatchSendLatency;
    for (uint32_t core = job.group.first; core < job.group.first + job.group.count; ++core) {
        if (!block.empty()) {
            write(time, core, block_address, block);
        }
        write(time, core, SUNFLECK_KM_CONTROL(ring) + sent_[core]++ % KM_RING_SLOTS * sizeof words,
              words);
    }
}

void Dispatcher::send_exit(Cycles time, Cycles limit) {
    SUNFLECK_ASSERT_THAT(in_flight_, ==, 0U);
    grid_deadline_ = time + limit;
    send({.handler = KM_HANDLER_EXIT, .group = {0, cores_}}, 0, std::max(time, free_at_));
}

void Dispatcher::send_stop(Cycles time, uint32_t reason) {
    for (uint32_t core = 0; core < cores_; ++core) {
        write(time, core, SUNFLECK_KM_CONTROL(stop), {&reason, 1});
    }
}

bool Dispatcher::is_free(layout::Group group) const {
    return std::none_of(slots_.begin(), slots_.end(), [&](const std::optional<Slot>& slot) {
        return slot && slot->job.group.overlaps(group);
    });
}

std::optional<uint32_t> Dispatcher::first_free_run(uint32_t count) const {
    for (uint32_t first = 0; first + count <= cores_; ++first) {
        if (is_free({first, count})) {
            return first;
        }
    }
    return std::nullopt;
}

// The core may be in any of its commands, so only the last deadline is certain.
std::optional<Peer::Deadline> Dispatcher::deadline_of(unsigned core) const {
    if (grid_deadline_) {
        return Deadline{*grid_deadline_, {0, cores_}};
    }
    std::optional<Deadline> latest;
    for (const std::optional<Slot>& slot : slots_) {
        if (slot && slot->job.group.overlaps({core, 1}) &&
            (!latest || slot->deadline > latest->time)) {
            latest = {slot->deadline, slot->job.group};
        }
    }
    return latest;
}

}  // namespace sunfleck::detail
