// How a KernelCpu goes ahead of the card's time, and comes back: see blackhole/run_ahead.hpp.
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {

void KernelCpu::open_tape() {
    tape_.is_open = true;
    tape_.opened_at = tape_.marked_at = now;
    opened_at_position_ = tape_.written;
    opening_tape();
}

void KernelCpu::go_ahead() {
    open_tape();
    rare_->output.is_new = rare_->output.has_gone_ahead = true;
    Cpu::go_ahead();
}

void KernelCpu::note_streaming() {
    if (++streak_ >= patience_ && may_go_ahead_ != nullptr && *may_go_ahead_) {
        go_ahead();
    }
}

void KernelCpu::wait_for_room(uint32_t steps) {
    while (tape_.pause_at - tape_.written < steps ||
           now - tape_.marked_at > Tape::kMostCyclesBefore) {
        if (tape_.pause_at - tape_.written < steps) {
            pause();
        } else {
            tape_[tape_.written++] = {.cycles_before = Tape::kMostCyclesBefore,
                                      .kind = static_cast<uint8_t>(Step::Kind::kPass)};
            tape_.marked_at += Tape::kMostCyclesBefore;
        }
    }
}

void KernelCpu::yield_from_call() {
    if (is_in_free_zone()) [[unlikely]] {
        waive_time();
    }
    if (is_ahead()) {
        make_room_on_tape(1);
    }
    yield();
}

void KernelCpu::wait_for_replay() {
    // Going ahead for a few steps costs more than it saves, so it is tried more and more seldom.
    constexpr uint32_t kWorthwhileSteps = 32;
    constexpr uint16_t kMostPatience = 1 << 12;
    patience_ = tape_.written - opened_at_position_ >= kWorthwhileSteps
                    ? kLeastPatience
                    : std::min<uint16_t>(4 * patience_, kMostPatience);
    tape_.is_settling = true;
    park_ahead({kWaitReplay}, false);
}

void KernelCpu::fall_in_step(Cycles time, const Effort& effort) {
    effort_ = effort;
    tape_.is_open = tape_.is_settling = false;
    streak_ = 0;
    Cpu::fall_in_step(time + (is_in_free_zone() ? 0 : now - tape_.marked_at));
    if (is_in_free_zone()) [[unlikely]] {
        rare_->busy_before_free_zone = busy_cycles();
    }
}

void KernelCpu::park_for_sibling(const sim::Wait& wait, Cycles until) {
    if (is_ahead()) {
        return park_ahead(wait, true);
    }
    const Cycles start = now;
    park_until_either(wait, until);
    if (is_ahead()) {
        open_tape();
    } else {
        count_wait(wait, nullptr, start, now);
    }
}

}  // namespace sunfleck::blackhole
