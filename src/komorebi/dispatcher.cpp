#include "komorebi/dispatcher.hpp"

#include <bit>
#include <cstring>

#include "base/assert.hpp"
#include "report/journal.hpp"
#include "sunfleck_device/km_talk.h"

namespace sunfleck::detail {

namespace costs = blackhole::costs;

Dispatcher::Dispatcher(Device& device, uint32_t index, const Options& options, Holdings& holdings)
    : island(index),
      ranks{device.topology.first_rank(index), device.topology.ranks_on(index)},
      cluster_(device.card(index).x280(km::detail::kDispatcherCluster)),
      first_core_(device.card(index).map().tile(blackhole::TileKind::kTensix, 0)),
      clock_(device.x280_clock),
      holdings_(holdings),
      journals_results_(options.journals_results),
      deadline_(options.deadline),
      grid_deadline_(options.start_limit),
      slots_(options.depth),
      sent_(ranks.count) {}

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

void Dispatcher::submit_from_afar(Job job) {
    const auto later = std::ranges::upper_bound(from_afar_, job.arrives_at, {}, &Job::arrives_at);
    from_afar_.insert(later, std::move(job));
}

Dispatcher::Agent* Dispatcher::claimant_of(const Job& job) const {
    const auto found = std::ranges::find_if(
        agents_, [&](const Agent* agent) { return agent->claims(*this, job); });
    return found != agents_.end() ? *found : nullptr;
}

bool Dispatcher::read_mail() {
    if (cluster_.mail().empty()) {
        return false;
    }
    for (const blackhole::X280::Mail& mail : cluster_.mail()) {
        const uint32_t index = mail.address / sizeof(km::detail::Acknowledgement);
        if (mail.address == km::detail::kCheckInMail) {
            if (++checked_in_ == ranks.count) {
                grid_deadline_.reset();
            }
            free_at_ = std::max(free_at_, mail.time);
        } else if (index < slots_.size() && slots_[index] && mail.words.size() >= 2 &&
                   mail.words[0] == slots_[index]->sequence) {
            slots_[index]->acknowledged_at = mail.time + receive_latency();
            slots_[index]->result = mail.words[1];
        } else {
            for (Agent* agent : agents_) {
                agent->on_mail(mail);
            }
        }
    }
    cluster_.clear_mail();
    return true;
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
        if (const std::optional<Slot>& slot = slots_[index]; slot && !slot->is_given_up) {
            next_deadline_ = std::min(next_deadline_, slot->deadline);
            consider(slot->acknowledged_at <= slot->deadline ? Action::kRetire : Action::kMiss,
                     std::min(slot->acknowledged_at, slot->deadline), index);
        }
    }
    if (const std::optional<uint32_t> index = next_queued()) {
        consider(Action::kIssueQueued, 0, *index);
    }
    if (!from_afar_.empty() && has_room_for(from_afar_.front())) {
        consider(Action::kTakeFromAfar, from_afar_.front().arrives_at);
    }
    if (!incoming_.empty() && (incoming_.front().is_queued() || has_room_for(incoming_.front()))) {
        consider(Action::kTakeNext, incoming_.front().arrives_at);
    }
    for (uint32_t index = 0; index < agents_.size(); ++index) {
        consider(Action::kAgent, agents_[index]->ready_at(*this), index);
    }
}

bool Dispatcher::has_room_for(const Job& job) const {
    if (claimant_of(job) != nullptr) {
        return true;
    }
    if (job.is_queued()) {
        return queued_.size() < kMostQueued;
    }
    const auto shares_a_core = [&](const std::optional<Slot>& slot) {
        return slot && slot->job.group.overlaps(common_part(job.group, ranks));
    };
    return in_flight_ < slots_.size() &&
           ((job.flags & KM_FLAG_EXCLUSIVE) == 0 || is_free(job.group)) &&
           (in_flight_ < km::detail::kRingCommands ||
            (std::ranges::count_if(slots_, shares_a_core) < km::detail::kRingCommands &&
             (job.block.empty() || free_block()))) &&
           std::ranges::all_of(agents_, [&](const Agent* agent) { return agent->may_issue(job); });
}

std::optional<uint32_t> Dispatcher::free_block() const {
    uint32_t taken = 0;
    for (const std::optional<Slot>& slot : slots_) {
        taken |= slot && !slot->job.block.empty() ? 1U << slot->block : 0;
    }
    const uint32_t first = std::countr_one(taken);
    return first < km::detail::kBlocks ? std::optional(first) : std::nullopt;
}

// A job that does not fit may be overtaken, but not for ever.
std::optional<uint32_t> Dispatcher::next_queued() const {
    constexpr size_t kScanned = 16;
    constexpr uint32_t kMostOvertakes = 1024;
    const size_t candidates = in_flight_ < slots_.size() ? std::min(queued_.size(), kScanned) : 0;
    for (uint32_t index = 0; index < candidates; ++index) {
        if (first_free_run(queued_[index]) && (queued_[index].block.empty() || free_block())) {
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
        pass_deadline(next_slot_, time);
    } else if (next_action_ == Action::kIssueQueued) {
        issue_queued(next_slot_, time);
    } else if (next_action_ == Action::kAgent) {
        agents_[next_slot_]->act(*this, time);
    } else {
        std::deque<Job>& waiting = next_action_ == Action::kTakeNext ? incoming_ : from_afar_;
        Job job = std::move(waiting.front());
        waiting.pop_front();
        take(std::move(job));
    }
}

void Dispatcher::pass_deadline(uint32_t index, Cycles time) {
    if (std::ranges::none_of(agents_,
                             [&](Agent* agent) { return agent->gives_up(*this, index, time); })) {
        miss(index, time);
    }
}

Event Dispatcher::timeout_of(uint32_t index) const {
    const Slot& slot = *slots_[index];
    return {slot.job.handle, Event::Kind::kTimeout, index,
            (slot.deadline - slot.issued_at) / costs::kCyclesPerTick};
}

void Dispatcher::miss(uint32_t index, Cycles time) {
    missed_ = index;
    announce(slots_[index]->job, timeout_of(index), time);
}

void Dispatcher::release(uint32_t index, std::exception_ptr failure, Cycles time) {
    const Event event = timeout_of(index);
    Job job = std::exchange(slots_[index], std::nullopt)->job;
    job.failure = std::move(failure);
    --in_flight_;
    free_at_ = std::max(free_at_, time) + clock_.scaled(costs::kDispatchRetire);
    announce(job, event, free_at_);
}

void Dispatcher::retire(uint32_t index, Cycles time) {
    SUNFLECK_ASSERT(slots_[index].has_value());
    const Slot slot = *std::exchange(slots_[index], std::nullopt);
    --in_flight_;
    free_at_ = time + clock_.scaled(costs::kDispatchRetire);
    Event event{slot.job.handle, Event::Kind::kDone, common_part(slot.job.group, ranks).first};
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
    job.island = island;
    if (Agent* claimant = claimant_of(job)) {
        claimant->take(*this, job);
    } else if (job.thread() || (job.is_queued() && job.group.count > ranks.count)) {
        reject(job, kRefusedGroup);
    } else if (job.is_queued() && (runs_alone(job) || !has_room_for(job))) {
        reject(job, runs_alone(job) ? kRefusedQueuedRun : kRefusedQueueFull);
    } else if (job.is_queued()) {
        queued_.push_back(std::move(job));
    } else if (holdings_.suit(job, common_part(job.group, ranks))) {
        issue(std::move(job), free_at_);
    } else {
        reject(job, kRefusedProgram);
    }
}

void Dispatcher::issue_queued(uint32_t index, Cycles time) {
    Job job = std::move(queued_[index]);
    queued_.erase(queued_.begin() + index);
    std::for_each_n(queued_.begin(), index, [](Job& passed) { ++passed.overtaken; });
    job.group.first = *first_free_run(job);
    issue(std::move(job), time);
}

void Dispatcher::issue(Job job, Cycles time) {
    const auto index = static_cast<uint32_t>(std::find(slots_.begin(), slots_.end(), std::nullopt) -
                                             slots_.begin());
    SUNFLECK_ASSERT_THAT(index, <, slots_.size());
    const uint32_t block = job.block.empty() ? 0 : free_block().value();
    send(job, index, block, time);
    if (job.handler == KM_HANDLER_LOAD) {
        holdings_.give(common_part(job.group, ranks), job.args[0]);
    }
    free_at_ = time + clock_.scaled(costs::kDispatchIssue);
    most_in_flight_ = std::max(most_in_flight_, ++in_flight_);
    const Cycles deadline = job.deadline != 0 ? time + job.deadline : deadline_from(time);
    const Slot& slot = slots_[index].emplace(Slot{.job = std::move(job),
                                                  .sequence = sequence_,
                                                  .issued_at = time,
                                                  .deadline = deadline,
                                                  .block = block});
    for (Agent* agent : agents_) {
        agent->on_issue(slot);
    }
}

void Dispatcher::send(const Job& job, uint32_t slot_index, uint32_t block_index, Cycles time) {
    const uint32_t sequence = ++sequence_;
    const uint32_t block_address = SUNFLECK_KM_CONTROL(blocks) + block_index * KM_BLOCK_BYTES_MAX;
    std::vector<uint32_t> block((job.block.size() + 3) / 4);
    km_command_t command = command_of(job, sequence);
    command.hdr |= slot_index << 16 | (is_free(job.group) ? 0 : km::detail::kOverlapsBit);
    if (!block.empty()) {
        std::memcpy(block.data(), job.block.data(), job.block.size());
        command.a7 = block_address;
        command.a8 = job.block.size();
    }
    const auto words = std::bit_cast<std::array<uint32_t, 16>>(command);
    time += send_latency();
    const layout::Group part = common_part(job.group, ranks);
    for (uint32_t core = part.first; core < part.first + part.count; ++core) {
        if (!block.empty()) {
            write(time, core, block_address, block);
        }
        write(time, core,
              SUNFLECK_KM_CONTROL(ring) +
                  sent_[core - ranks.first]++ % km::detail::kRingCommands * sizeof words,
              words);
    }
}

void Dispatcher::send_exit(Cycles time, Cycles limit) {
    SUNFLECK_ASSERT_THAT(in_flight_, ==, 0U);
    grid_deadline_ = time + limit;
    send({.handler = KM_HANDLER_EXIT, .group = ranks}, 0, 0, std::max(time, free_at_));
}

void Dispatcher::send_stop(Cycles time, uint32_t reason) {
    for (uint32_t core = ranks.first; core < ranks.first + ranks.count; ++core) {
        write(time, core, SUNFLECK_KM_CONTROL(stop), {&reason, 1});
    }
}

bool Dispatcher::is_free(layout::Group group) const {
    return std::none_of(slots_.begin(), slots_.end(), [&](const std::optional<Slot>& slot) {
        return slot && slot->job.group.overlaps(common_part(group, ranks));
    });
}

std::optional<uint32_t> Dispatcher::first_free_run(const Job& job) const {
    for (layout::Group run{ranks.first, job.group.count};
         run.first + run.count <= ranks.first + ranks.count; ++run.first) {
        if (is_free(run) && holdings_.suit(job, run)) {
            return run.first;
        }
    }
    return std::nullopt;
}

layout::Group Dispatcher::tiles_of(layout::Group group) const {
    const layout::Group part = common_part(group, ranks);
    return {tile_of(part.first), part.count};
}

// The core may be in any of its commands, so only the last deadline is certain.
std::optional<Peer::Deadline> Dispatcher::deadline_of(unsigned core) const {
    if (grid_deadline_) {
        return Peer::Deadline{*grid_deadline_, tiles_of(ranks)};
    }
    std::optional<Peer::Deadline> latest;
    for (const std::optional<Slot>& slot : slots_) {
        if (!slot || !tiles_of(slot->job.group).overlaps({core, 1})) {
            continue;
        }
        if (const Cycles time = slot->deadline + (slot->is_given_up ? kTimeToLeave : 0);
            !latest || time > latest->time) {
            latest = {time, tiles_of(slot->job.group)};
        }
    }
    return latest;
}

}  // namespace sunfleck::detail
