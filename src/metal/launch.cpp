// Plain tt-metal kernels, run once to their end.
#include <fmt/format.h>

#include "base/spelling.hpp"
#include "metal/kernel_entry.hpp"
#include "metal/kernel_names.hpp"
#include "metal/run_to_end.hpp"
#include "metal/wheel_build.hpp"
#include "report/run_naming.hpp"

namespace sunfleck::detail {
namespace {

const std::string kName = "launch";

/// In the order of ImagePlan::kernels.
enum Kind : uint8_t { kReader, kWriter, kCompute, kKinds };
constexpr const char* kKindNames[] = {"reader", "writer", "compute kernel"};

void validate(const Launch& launch, unsigned grid_cores) {
    const std::set distinct(launch.cores.begin(), launch.cores.end());
    if (distinct.empty() || distinct.size() != launch.cores.size() ||
        *distinct.rbegin() >= grid_cores) {
        throw std::invalid_argument("a launch needs one or more different cores, each below " +
                                    fmt::to_string(grid_cores));
    }
    if (launch.semaphores.size() > device::kSemaphores ||
        launch.common_args.size() > device::kArgumentWords) {
        throw std::invalid_argument("a launch has at most 16 semaphores and 342 common arguments");
    }
    validate_buffers(kName, launch.buffers, device::kBuffers - 1, launch.compute_options);
}

void validate(const Kernel& kernel, Kind kind, const Launch& launch) {
    if (std::error_code error; !std::filesystem::is_regular_file(kernel.source, error)) {
        throw SourceNotFound(kName + ": no kernel source " + kernel.source.string() +
                             advice_on_missing(kernel.source));
    }
    validate_defines(kName, kernel.defines);
    const std::string which =
        fmt::format("{}: the {} {}", kName, kKindNames[kind], kernel.source.string());
    require_among(which, kernel.cores.value_or(launch.cores), launch);
    if (kernel.noc && (kind == kCompute || *kernel.noc > 1)) {
        throw std::invalid_argument(which + " names a NoC; only a reader or writer can, 0 or 1");
    }
    if (kernel.compute_options && kind != kCompute) {
        throw std::invalid_argument(which + " has compute options, which only compute can use");
    }
    for (const std::filesystem::path& folder : kernel.include_paths) {
        if (std::error_code error; !std::filesystem::is_directory(folder, error)) {
            throw SourceNotFound(which + " includes from " + folder.string() +
                                 ", which is no folder");
        }
    }
}

KernelPlan plan_of(const Kernel& kernel, Kind kind, const Launch& launch, BufferPlan& buffers) {
    validate(kernel, kind, launch);
    KernelPlan plan{.kernel = kernel,
                    .opt = kind == kCompute ? "O3" : "O2",
                    .noc = kernel.noc.value_or(kind == kWriter ? 1 : 0),
                    .on_first_cpu = kind == kWriter};
    plan.kernel->cores = kernel.cores.value_or(launch.cores);
    plan.kernel->common_args = kernel.common_args.value_or(launch.common_args);
    plan.closing_lines = entry_for(kernel.source);
    if (!plan.closing_lines.empty() && !kernel.names) {
        plan.kernel->names.emplace();
    }
    for (const std::filesystem::path& folder : kernel.include_paths) {
        plan.flags.push_back("-I" + std::filesystem::absolute(folder).string());
    }
    if (!launch.ttnn_root.empty()) {
        build_with_wheel(plan, launch.ttnn_root);
    } else if (plan.kernel->names || !kernel.include_paths.empty()) {
        plan.last_lines = kAsTtMetalBuilds;
    } else if (kind != kCompute) {
        // The rest of that would take names that a kernel of ours may have defined for itself.
        plan.last_lines = "#include \"api/dataflow/dataflow_api.h\"\n";
    }
    if (plan.kernel->names) {
        bind_names(plan, launch, buffers);
    }
    return plan;
}

/// Each core's kernels, with null for a kind that it lacks.
using Assignment = std::map<uint32_t, std::array<const KernelPlan*, kKinds>>;

Assignment assign(const std::array<std::vector<KernelPlan>, kKinds>& kernels,
                  const Launch& launch) {
    Assignment cores;
    for (const Kind kind : {kReader, kWriter, kCompute}) {
        for (const KernelPlan& plan : kernels[kind]) {
            for (const uint32_t core : *plan.kernel->cores) {
                if (std::exchange(cores[core][kind], &plan) != nullptr) {
                    throw std::invalid_argument(
                        fmt::format("{}: core {} has more than one {}; give each its own cores",
                                    kName, core, kKindNames[kind]));
                }
            }
        }
    }
    if (cores.empty()) {
        throw std::invalid_argument("a launch needs a reader, a compute kernel or a writer");
    }
    for (const uint32_t core : launch.cores) {
        cores.try_emplace(core);  // With no kernel, it still has its buffers and semaphores.
    }
    return cores;
}

/// One plan for each set of cores that have the same kernels and buffers.
std::vector<ImagePlan> groups_of(const Assignment& cores, const Launch& launch,
                                 const BufferPlan& buffers) {
    std::vector<ImagePlan> groups;
    for (const auto& assigned : cores) {
        const uint32_t core = assigned.first;
        auto group = std::ranges::find_if(groups, [&](const ImagePlan& each) {
            return cores.at(each.cores.front()) == assigned.second &&
                   each.layouts == buffers.on(core);
        });
        if (group == groups.end()) {
            group = groups.insert(group, {.name = kName,
                                          .compute = launch.compute_options,
                                          .semaphores = launch.semaphores,
                                          .layouts = buffers.on(core)});
            for (const Kind kind : {kReader, kWriter, kCompute}) {
                if (const KernelPlan* plan = assigned.second[kind]) {
                    group->kernels[kind] = *plan;
                    group->compute = plan->kernel->compute_options.value_or(group->compute);
                }
            }
            validate_buffers(kName, buffers.declared_on(core), device::kBuffers - 1,
                             group->compute);
        }
        group->cores.push_back(core);
    }
    return groups;
}

std::string name_of(const std::array<std::vector<KernelPlan>, kKinds>& kernels) {
    std::vector<std::filesystem::path> files;
    for (const Kind kind : {kReader, kCompute, kWriter}) {
        for (const KernelPlan& plan : kernels[kind]) {
            files.push_back(plan.kernel->source);
        }
    }
    return profile::name_from_files(files);
}

LaunchReport launch_on(Device& device, const Launch& launch) {
    device.require_idle("a launch");
    validate(launch, device.topology.cores());
    limit_of(launch.deadline, "deadline");  // A bad one is refused before anything is built.

    BufferPlan buffers(kName, launch, device);
    const std::array single{&launch.reader, &launch.writer, &launch.compute};
    const std::array more{&launch.readers, &launch.writers, &launch.computes};
    std::array<std::vector<KernelPlan>, kKinds> kernels;
    for (const Kind kind : {kReader, kWriter, kCompute}) {
        if (*single[kind]) {
            kernels[kind].push_back(plan_of(**single[kind], kind, launch, buffers));
        }
        for (const Kernel& kernel : *more[kind]) {
            kernels[kind].push_back(plan_of(kernel, kind, launch, buffers));
        }
    }
    const profile::RunNaming naming(
        [&] { return launch.name.empty() ? name_of(kernels) : launch.name; });
    Load load(device, kName,
              build_images(groups_of(assign(kernels, launch), launch, buffers), device));
    const Cycles cycles = run_to_end(device, load, kName, launch.deadline);
    return {cycles, microseconds_of(cycles)};
}

}  // namespace
}  // namespace sunfleck::detail

sunfleck::LaunchReport sunfleck::Session::launch(const Launch& launch) {
    const detail::Device::Access access(*device_);
    return detail::launch_on(*device_, launch);
}
