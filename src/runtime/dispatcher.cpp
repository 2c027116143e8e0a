#include "runtime/dispatcher.hpp"

#include "sunfleck_device/km_control.h"

namespace sunfleck::detail {

namespace costs = blackhole::costs;

Dispatcher::Dispatcher(blackhole::Card& card, Listener& listener, uint32_t depth, Cycles deadline,
                       Cycles start_limit)
    : card_(card),
      listener_(listener),
      deadline_(deadline),
      grid_deadline_(start_limit),
      slots_(depth),
      sent_(card.grid().cores()) {}

void Dispatcher::submit(Job job) {
    incoming_.push_back(std::move(job));
    if (incoming_.size() == 1) {
        plan();
    }
}

void Dispatcher::advance(Cycles end) {
    if (!card_.network().dispatcher_mail.empty()) {
        read_mail();
        plan();
    }
    while (next_time_ < end) {
        act();
        plan();
    }
}

void Dispatcher::read_mail() {
    for (const blackhole::DispatcherMail& mail : card_.network().dispatcher_mail) {
        const uint32_t index = mail.address / sizeof(km::detail::Acknowledgement);
        if (mail.address == km::detail::kCheckInMail) {
            if (++checked_in_ == card_.grid().cores()) {
                grid_deadline_.reset();
            }
            free_at_ = std::max(free_at_, mail.time);
        } else if (index < slots_.size() && slots_[index] && mail.words.size() >= 2 &&
                   mail.words[0] == slots_[index]->sequence) {
            slots_[index]->acknowledged_at = mail.time + costs::kDispatchReceiveLatency;
            slots_[index]->result = mail.words[1];
        }
    }
    card_.network().dispatcher_mail.clear();
}

// On a tie, whatever is considered first wins: acknowledgements before new work.
void Dispatcher::plan() {
    next_action_ = Action::kNone;
    next_time_ = kNever;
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
            consider(slot->acknowledged_at <= slot->deadline ? Action::kRetire : Action::kMiss,
                     std::min(slot->acknowledged_at, slot->deadline), index);
        }
    }
    const bool has_slot = in_flight_ < slots_.size();
    if (has_slot && !queued_.empty() && first_free_run(queued_.front().group.count)) {
        consider(Action::kIssueQueued, 0);
    }
    if (!incoming_.empty()) {
        const Job& job = incoming_.front();
        if ((job.flags & KM_FLAG_QUEUE) != 0 ||
            (has_slot && ((job.flags & KM_FLAG_EXCLUSIVE) == 0 || is_free(job.group)))) {
            consider(Action::kTakeNext, job.arrives_at);
        }
    }
}

void Dispatcher::act() {
    const Cycles time = free_at_ = next_time_;
    if (next_action_ == Action::kRetire) {
        retire(next_slot_, time);
    } else if (next_action_ == Action::kMiss) {
        missed_ = next_slot_;
        listener_.on_event({slots_[next_slot_]->job.handle, Event::Kind::kTimeout, next_slot_,
                            deadline_ / costs::kCyclesPerTick},
                           time);
    } else if (next_action_ == Action::kIssueQueued) {
        Job job = std::move(queued_.front());
        queued_.pop_front();
        job.group.first = *first_free_run(job.group.count);
        issue(std::move(job), time);
    } else {
        take_next(time);
    }
}

void Dispatcher::retire(uint32_t index, Cycles time) {
    const Slot slot = *std::exchange(slots_[index], std::nullopt);
    --in_flight_;
    free_at_ = time + costs::kDispatchRetire;
    Event event{slot.job.handle, Event::Kind::kDone, slot.job.group.first};
    if ((slot.job.flags & KM_FLAG_RESULT) != 0) {
        event.result = slot.result;
    } else {
        event.ticks = (time - slot.issued_at + costs::kCyclesPerTick / 2) / costs::kCyclesPerTick;
    }
    listener_.on_event(event, free_at_);
}

void Dispatcher::take_next(Cycles time) {
    Job job = std::move(incoming_.front());
    incoming_.pop_front();
    if ((job.flags & KM_FLAG_QUEUE) == 0) {
        issue(std::move(job), time);
    } else if (queued_.size() < kMostQueued) {
        queued_.push_back(std::move(job));
    } else {
        listener_.on_event({job.handle, Event::Kind::kRejected, kReasonQueueFull, 0}, time);
    }
}

void Dispatcher::issue(Job job, Cycles time) {
    const auto index = static_cast<uint32_t>(std::find(slots_.begin(), slots_.end(), std::nullopt) -
                                             slots_.begin());
    send(job, index, time);
    free_at_ = time + costs::kDispatchIssue;
    most_in_flight_ = std::max(most_in_flight_, ++in_flight_);
    listener_.on_issue(slots_[index].emplace(
        Slot{std::move(job), sequence_, time, deadline_ == 0 ? kNever : time + deadline_}));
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
        km_command_t{sequence, job.handler | job.flags << 8 | slot_index << 16,
                     job.group.first | job.group.count << 16, a[0], sequence, a[1], a[2], a[3],
                     sequence, a[4], a[5], a[6], sequence, a[7], a[8], a[9]});
    time += costs::kDispatchSendLatency;
    for (uint32_t core = job.group.first; core < job.group.first + job.group.count; ++core) {
        if (!block.empty()) {
            card_.network().write_from_dispatcher(time, core, block_address, block);
        }
        card_.network().write_from_dispatcher(
            time, core, SUNFLECK_KM_CONTROL(ring) + sent_[core]++ % KM_RING_SLOTS * sizeof words,
            words);
    }
}

void Dispatcher::send_exit(Cycles time, Cycles limit) {
    grid_deadline_ = time + limit;
    send({.handler = KM_HANDLER_EXIT, .group = {0, card_.grid().cores()}}, 0,
         std::max(time, free_at_));
}

void Dispatcher::send_stop(Cycles time, uint32_t reason) {
    for (uint32_t core = 0; core < card_.grid().cores(); ++core) {
        card_.network().write_from_dispatcher(time, core, SUNFLECK_KM_CONTROL(stop), {&reason, 1});
    }
}

bool Dispatcher::is_free(layout::Group group) const {
    return std::none_of(slots_.begin(), slots_.end(), [&](const std::optional<Slot>& slot) {
        return slot && slot->job.group.overlaps(group);
    });
}

std::optional<uint32_t> Dispatcher::first_free_run(uint32_t count) const {
    for (uint32_t first = 0; first + count <= card_.grid().cores(); ++first) {
        if (is_free({first, count})) {
            return first;
        }
    }
    return std::nullopt;
}

// The core may be in any of its commands, so only the last deadline is certain.
std::optional<Peer::Deadline> Dispatcher::deadline_of(unsigned core) const {
    if (grid_deadline_) {
        return Deadline{*grid_deadline_, {0, card_.grid().cores()}};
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
