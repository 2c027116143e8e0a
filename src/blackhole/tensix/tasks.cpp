// A runtime's tasks on a core, and what is left to do after one that was given up.
#include <algorithm>

#include "blackhole/tensix/calls.hpp"
#include "blackhole/tensix/tensix.hpp"

namespace sunfleck::blackhole {

void Tensix::begin_task(Processor& caller, uint32_t task, uint32_t local) {
    has_tasks_ = true;
    caller.task() = {task, &word(checked_word(caller, local))};
    caller.pushed_before_task.resize(buffers_.size());
    std::ranges::transform(buffers_, caller.pushed_before_task.begin(),
                           [](const CircularBuffer& buffer) { return buffer.back.count; });
}

bool Tensix::has_left(uint32_t task) const {
    return std::ranges::all_of(processors_, [&](const Processor& cpu) {
        const KernelCpu::Task& own = cpu.task();
        const bool is_quiet = std::ranges::all_of(cpu.transfers.nocs, &NocCounters::is_quiet);
        return !cpu.is_ahead() &&
               (own.number > task || (own.number == task && own.abort_word == nullptr && is_quiet));
    });
}

// A CPU that had ended the task before it was given up may be in the next one, but no further.
bool Tensix::discard_work_of(uint32_t task, uint32_t last_buffer, Cycles time) {
    const auto has_gone_on = [&](const Processor& cpu) { return cpu.task().number > task; };
    const auto compute = cpus().subspan<static_cast<size_t>(Role::kUnpack)>();
    const bool is_clean =
        std::ranges::any_of(compute, has_gone_on)
            ? std::ranges::none_of(compute,
                                   [](const Processor& cpu) { return cpu.task().has_left_a_wait; })
            : units_->is_at_rest() && mailbox.received == std::array{mailbox.sent, mailbox.sent};
    if (!is_clean) {
        return false;
    }
    for (uint32_t id = 0; id <= last_buffer; ++id) {
        CircularBuffer* const buffer = buffer_by_id_[id];
        if (buffer == nullptr) {
            continue;
        }
        CircularBuffer::End& front = buffer->front;
        const Processor* const producer = buffer->back.cpu;
        const bool is_in_use = producer != nullptr && has_gone_on(*producer);
        const uint32_t pushed =
            is_in_use ? producer->pushed_before_task[buffer - buffers_.data()] : buffer->back.count;
        if (const auto left = static_cast<int32_t>(pushed - front.count); left > 0) {
            front.count = pushed;
            front.page = front.turn = (front.page + left) % buffer->pages;
            front.granted = 0;
        }
        // The next task's items must not straddle the buffer's end.
        if (std::ranges::none_of(processors_, has_gone_on)) {
            front.page = front.turn = buffer->back.page = buffer->back.turn = 0;
            front.granted = buffer->back.granted = buffer->packed = 0;
        }
        for (unsigned waiting = buffer->back.waiting; waiting != 0; waiting &= waiting - 1) {
            processors_[std::countr_zero(waiting)].wake(time);
        }
    }
    std::ranges::for_each(processors_, &Processor::forget_give_up);

    return true;
}

uint32_t Tensix::switch_buffers(Processor& caller, uint32_t set) {
    if (set >= image_->buffer_sets.size()) {
        caller.fail("not-modelled", "this load has no set of buffers number {}", set);
    }
    for (uint32_t id = 0; id < device::kBuffers; ++id) {
        if (buffer_by_id_[id] != nullptr && buffer_by_id_[id]->filled() != 0) {
            return id;
        }
    }
    units_->settle();
    observers_of_card_->tell(&Observer::dropping_buffers, *this);
    image_->buffers = image_->buffer_sets[set];
    lay_out_buffers();
    units_->reset(*image_);
    return device::kBuffers;
}

const device::RuntimeCalls& runtime_calls() {
    static constexpr device::RuntimeCalls kCalls{
        [](uint32_t task, uint32_t local) {
            Processor& cpu = Processor::enter();
            cpu.tensix.begin_task(cpu, task, local);
        },
        [] { return Processor::enter().is_aborted(); },
        [] {
            Processor& cpu = Processor::enter();
            const bool was_aborted = cpu.is_aborted();
            cpu.task().abort_word = nullptr;
            return was_aborted;
        },
        [](uint32_t number, bool is_fresh, uint32_t first, uint32_t second) {
            return Processor::enter().call_overlay(number, is_fresh, first, second);
        },
        [](uint32_t set) {
            Processor& cpu = Processor::enter();
            return cpu.tensix.switch_buffers(cpu, set);
        },
        [](uint32_t local) -> uint32_t {
            return Processor::enter_ahead().tensix.word(local % device::kL1Bytes & ~3U);
        }};
    return kCalls;
}

}  // namespace sunfleck::blackhole
