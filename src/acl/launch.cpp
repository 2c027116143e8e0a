// Launches on device 0, under the calling thread's settings.
#include <array>
#include <optional>
#include <stdexcept>

#include "acl/device_zero.hpp"
#include "acl/kernel_name.hpp"
#include "acl/runtime.hpp"
#include "report/run_naming.hpp"

namespace sunfleck::ascend {
namespace {

/// What `settings()` and `last_report()` promise to each thread.
struct ThreadState {
    Settings settings;
    std::optional<Report> last_report;
};

ThreadState& thread_state() {
    thread_local ThreadState state;
    return state;
}

}  // namespace

void detail::launch_kernel(const KernelEntry& entry, uint32_t blocks) {
    ThreadState& state = thread_state();
    state.last_report.reset();
    const profile::RunNaming naming([&] { return kernel_name(entry); });
    state.last_report = Device(state.settings, blocks, device_zero()).launch(entry);
    note_card_time(state.last_report->microseconds);
}

Settings& settings() { return thread_state().settings; }

const Report& last_report() {
    const std::optional<Report>& report = thread_state().last_report;
    if (!report) {
        throw std::logic_error(
            "there is no report: this thread has launched no kernel, or its last one failed");
    }
    return *report;
}

Report launch(uint32_t cores, const std::function<void()>& cube,
              const std::function<void()>& vector) {
    using Parts = std::array<const std::function<void()>*, 2>;
    const Parts parts{&cube, &vector};
    detail::KernelEntry entry{nullptr, nullptr, &parts};
    if (cube) {
        entry.cube = [](const void* argument) {
            (*static_cast<const Parts*>(argument)->front())();
        };
    }
    if (vector) {
        entry.vector = [](const void* argument) {
            (*static_cast<const Parts*>(argument)->back())();
        };
    }
    detail::launch_kernel(entry, cores);
    return last_report();
}

}  // namespace sunfleck::ascend
