// How a KernelCpu that tests something again and again is parked until that may have changed.
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {

void KernelCpu::await_activity(Cycles until, const device::WaitLabel& what) {
    if (polling_.since == kNever) {
        polling_.since = now;
        core().notify(now);
        set_observing(true);
        catch_up();
    } else if (polling_.changes_seen == core().changes()) {
        // Otherwise the condition yielded after it looked, and has to look again. One that reads
        // the clock is tried again after a small part of the time waited so far.
        constexpr Cycles kBackOff = 256;
        if (polling_.read_clock) {
            until = std::min(until, now + (now - polling_.since) / kBackOff);
        }
        label_ = what;
        park_on_activity({kWaitLabelled}, std::min(until, polling_.retry_at));
    }
    polling_ = {.since = polling_.since, .changes_seen = core().changes()};
}

void KernelCpu::end_polling() {
    set_observing(false);
    polling_ = {};
}

void KernelCpu::spin(uintptr_t loop_site, unsigned cycles) {
    end_batch();
    settle();
    poll_watch_.end();
    if (spin_site_ == loop_site && spin_time_ == now) {
        // The loop has come round with nothing in between, and can end only when memory changes.
        park_on_activity({kWaitSpin});
    } else {
        core().notify(now);
        catch_up();
    }
    // No yield from here to the next turn, or a change could fall between the test and the park.
    now += cycles;
    spin_site_ = loop_site;
    spin_time_ = now;
}

void KernelCpu::yield_from_acting(bool is_private) {
    if (is_in_free_zone() && waives_limit(is_private)) [[unlikely]] {
        return;
    }
    if (is_ahead()) {
        return settle();
    }
    const bool was_watching = poll_watch_.is_watching();
    poll_watch_.end();
    is_private && !was_watching ? yield_from_private_code() : yield();
}

void KernelCpu::yield_from_looking(const std::byte* state, bool is_private) {
    if (is_in_free_zone() && waives_limit(is_private)) [[unlikely]] {
        return;
    }
    if (is_ahead()) {
        return settle();
    }
    if (!poll_watch_.is_watching()) {
        is_private ? yield_from_private_code() : yield();
        if (is_private || !poll_watch_.is_due()) {
            return;
        }
        end_batch();
        poll_watch_.begin();
    }
    const std::span<const std::byte> all(state, rare_->kernel_frames);
    switch (poll_watch_.see(all)) {
        case PollWatch::Verdict::kWorks:
            return yield_from_acting(is_private);
        case PollWatch::Verdict::kPolls:
            spin_site_ = 0;
            park_on_activity({kWaitSpin});
            poll_watch_.begin();
            poll_watch_.see(all);
            break;
        default:
            break;
    }
    // Every block now calls, and nobody else runs in between.
    limit = private_limit = call_limit = 0;
}

}  // namespace sunfleck::blackhole
