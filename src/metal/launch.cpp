#include "metal/launch.hpp"

#include "blackhole/observe/whereabouts.hpp"
#include "host/image_builder.hpp"
#include "komorebi/live_run.hpp"
#include "komorebi/program.hpp"
#include "report/journal.hpp"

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
                                    std::to_string(grid_cores));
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

Cycles run_to_end(Device& device, const Launch& launch, Cycles limit) {
    Driver driver(device, kName);
    OneDeadline deadline({limit, {0, device.grid.cores()}});
    driver.advance(deadline, limit, [] { return false; });

    Cycles end = 0;
    std::vector<unsigned> stuck;
    for (const unsigned index : driver.all_cores()) {
        const blackhole::Tensix& core = device.card().core(index);
        if (!core.has_finished()) {
            stuck.push_back(index);
        }
        for (unsigned role = 0; role < blackhole::kRoles; ++role) {
            end = std::max(end, core.cpu(static_cast<blackhole::Role>(role)).effect_time());
        }
    }
    if (!stuck.empty()) {
        const blackhole::Whereabouts whereabouts(device.card(), stuck);
        const std::string message =
            kName +
            (whereabouts.is_deadlock() ? ": the kernels hang in a deadlock:"
                                       : ": the kernels missed the deadline of " +
                                             number_text(launch.deadline) + " s of card time:") +
            whereabouts.text();
        check::record({.rule = "hang", .message = message, .cores = stuck});
        throw KernelFailed(message, stuck);
    }
    warn_of_leftover_pages(device);
    return end;
}

}  // namespace

LaunchReport launch_on(Device& device, const Launch& launch) {
    device.require_idle("a launch");
    validate(launch, device.grid.cores());
    const Cycles limit = limit_of(launch.deadline, "deadline");
    blackhole::ProgramImage image = build_image({.name = kName,
                                                 .kernels = {{{launch.reader, "O2", 0, false},
                                                              {launch.writer, "O2", 1, true},
                                                              {launch.compute, "O3"}}},
                                                 .buffers = launch.buffers,
                                                 .compute = launch.compute_options,
                                                 .cores = launch.cores},
                                                device);
    image.semaphores = launch.semaphores;
    image.common_arguments = launch.common_args;
    device.card().load(image);
    Cycles cycles = 0;
    try {
        cycles = run_to_end(device, launch, limit);
    } catch (...) {
        device.unload();
        throw;
    }
    device.unload();
    return {cycles, static_cast<double>(cycles) / blackhole::costs::kCyclesPerMicrosecond};
}

}  // namespace sunfleck::detail
