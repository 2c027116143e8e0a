// Plain tt-metal kernels, run once to their end.
#include <fmt/format.h>

#include "host/card_driver.hpp"
#include "host/load.hpp"

namespace sunfleck::detail {
namespace {

const std::string kName = "launch";

class OneDeadline final : public Peer {
public:
    explicit OneDeadline(Deadline deadline) : deadline_(deadline) {}
    std::optional<Deadline> deadline_of(unsigned /*core*/) const override { return deadline_; }

private:
    Deadline deadline_;
};

void validate(const Launch& launch, unsigned grid_cores) {
    const std::set distinct(launch.cores.begin(), launch.cores.end());
    if (distinct.empty() || distinct.size() != launch.cores.size() ||
        *distinct.rbegin() >= grid_cores) {
        throw std::invalid_argument("a launch needs one or more different cores, each below " +
                                    fmt::to_string(grid_cores));
    }
    if (!launch.reader && !launch.compute && !launch.writer) {
        throw std::invalid_argument("a launch needs a reader, a compute kernel or a writer");
    }
    if (launch.semaphores.size() > device::kSemaphores ||
        launch.common_args.size() > device::kArgumentWords) {
        throw std::invalid_argument("a launch has at most 16 semaphores and 342 common arguments");
    }
    validate_buffers(kName, launch.buffers, device::kBuffers - 1, launch.compute_options);
    for (const std::optional<Kernel>* kernel : {&launch.reader, &launch.compute, &launch.writer}) {
        if (std::error_code error;
            *kernel && !std::filesystem::is_regular_file((*kernel)->source, error)) {
            throw SourceNotFound(kName + ": no kernel source " + (*kernel)->source.string());
        }
        validate_defines(kName, *kernel ? (*kernel)->defines : decltype(Kernel::defines){});
    }
}

LaunchReport launch_on(Device& device, const Launch& launch) {
    device.require_idle("a launch");
    validate(launch, device.topology.cores());
    const Cycles limit = limit_of(launch.deadline, "deadline");
    Load load(device, {.name = kName,
                       .kernels = {{{launch.reader, "O2", 0, false},
                                    {launch.writer, "O2", 1, true},
                                    {launch.compute, "O3"}}},
                       .buffers = launch.buffers,
                       .compute = launch.compute_options,
                       .cores = launch.cores,
                       .semaphores = launch.semaphores,
                       .common_args = launch.common_args});
    const Cycles until = load.start_time() + limit;
    OneDeadline deadline({until, {0, device.topology.cores()}});
    CardDriver(device, kName).advance(deadline, until, [] { return false; });

    if (const std::vector<unsigned> stuck = load.unfinished_cores(); !stuck.empty()) {
        const blackhole::Whereabouts whereabouts = whereabouts_of(device, stuck);
        const std::string message = fmt::format(
            "{}: the kernels {}:{}", kName,
            whereabouts.is_deadlock()
                ? "hang in a deadlock"
                : fmt::format("missed the deadline of {:.10g} s of card time", launch.deadline),
            whereabouts.text());
        device.note_error({.rule = "hang", .message = message, .cores = stuck});
        throw KernelFailed(message, stuck);
    }
    load.report_leftover_pages();
    const Cycles cycles = load.end_time() - load.start_time();
    return {cycles, microseconds_of(cycles)};
}

}  // namespace
}  // namespace sunfleck::detail

sunfleck::LaunchReport sunfleck::Session::launch(const Launch& launch) {
    const detail::Device::Access access(*device_);
    return detail::launch_on(*device_, launch);
}
