// Plain tt-metal kernels, run once to their end.
#include <fmt/format.h>

#include "metal/run_to_end.hpp"

namespace sunfleck::detail {
namespace {

const std::string kName = "launch";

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

/// tt-metal's build includes the API before a mover's source, and some movers rely on that.
KernelPlan mover(const std::optional<Kernel>& kernel, uint32_t noc) {
    return {.kernel = kernel,
            .opt = "O2",
            .noc = noc,
            .on_first_cpu = noc == 1,
            .last_lines = "#include \"api/dataflow/dataflow_api.h\"\n"};
}

LaunchReport launch_on(Device& device, const Launch& launch) {
    device.require_idle("a launch");
    validate(launch, device.topology.cores());
    limit_of(launch.deadline, "deadline");  // A bad one is refused before anything is built.
    Load load(
        device,
        {.name = kName,
         .kernels = {{mover(launch.reader, 0), mover(launch.writer, 1), {launch.compute, "O3"}}},
         .buffers = launch.buffers,
         .compute = launch.compute_options,
         .cores = launch.cores,
         .semaphores = launch.semaphores,
         .common_args = launch.common_args});
    const Cycles cycles = run_to_end(device, load, kName, launch.deadline);
    return {cycles, microseconds_of(cycles)};
}

}  // namespace
}  // namespace sunfleck::detail

sunfleck::LaunchReport sunfleck::Session::launch(const Launch& launch) {
    const detail::Device::Access access(*device_);
    return detail::launch_on(*device_, launch);
}
