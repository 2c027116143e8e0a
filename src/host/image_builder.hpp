// From sources and buffers to what the card loads. Komorebi programs and plain launches share it.
#pragma once

#include "blackhole/chip/core_image.hpp"
#include "sunfleck/launch.hpp"

namespace sunfleck::detail {

class Device;

struct KernelPlan {
    std::optional<Kernel> kernel;
    std::string opt;
    /// For a mover: its NoC, and whether it runs on RISCV_0.
    uint32_t noc = 0;
    bool on_first_cpu = false;
};

struct ImagePlan {
    std::string name;
    /// The reader, the writer and compute.
    std::array<KernelPlan, 3> kernels;
    std::vector<Buffer> buffers;
    ComputeOptions compute;
    std::vector<uint32_t> cores;
    /// L1 to keep free after the buffers.
    uint64_t extra_bytes = 0;
};

/// Where the buffers end, and `extra_bytes` begin. Throws L1BudgetError.
uint32_t end_of_buffers(const ImagePlan& plan, Device& device);

/// Builds the kernels, lays out the buffers and collects each core's arguments.
blackhole::ProgramImage build_image(const ImagePlan& plan, Device& device);

}  // namespace sunfleck::detail
