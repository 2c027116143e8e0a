// How a KernelCpu spends no time in a zone: see Change::free_zone.
//
// Metered code adds to the clock by itself. So the clock is put back at each call, and whenever it
// reaches a limit, before any other CPU can have seen it. Waits still count.
#include "blackhole/chip/kernel_cpu.hpp"

namespace sunfleck::blackhole {

void KernelCpu::enter_zone(const char* name) {
    tell(&Observer::entered_zone, name);
    if (is_in_free_zone()) {
        rare_->free_zone_depth += name != nullptr ? 1 : -1;
        charged_bits_ = rare_->free_zone_depth == 0 ? kAllBits : 0;
    } else if (name != nullptr && !rare_->free_zone.empty() && rare_->free_zone == name) {
        if (is_ahead()) {
            record({Step::Kind::kPass});
        }
        rare_->busy_before_free_zone = busy_cycles();
        rare_->free_zone_depth = 1;
        charged_bits_ = 0;
    }
}

void KernelCpu::waive_time() {
    now = is_ahead() ? tape_.marked_at
                     : std::min(now, rare_->busy_before_free_zone + effort_.not_busy);
}

// A loop that waits for the clock, or for another CPU's store, must still get somewhere.
void KernelCpu::keep_a_cycle() { ++rare_->busy_before_free_zone; }

bool KernelCpu::waives_limit(bool is_private) {
    if (!is_private) {
        keep_a_cycle();
    }
    waive_time();
    return now < (is_private ? private_limit : limit);
}

}  // namespace sunfleck::blackhole
