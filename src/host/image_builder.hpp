// From sources and buffers to what the card loads. Komorebi programs and plain launches share it.
#pragma once

#include "host/kernel_recipe.hpp"

namespace sunfleck::detail {

struct ImagePlan {
    std::string name;
    /// The reader, the writer and compute.
    std::array<KernelPlan, 3> kernels;
    std::vector<Buffer> buffers;
    ComputeOptions compute;
    /// By their numbers in the system.
    std::vector<uint32_t> cores;
    Words semaphores;
    /// L1 to keep free after the buffers.
    uint64_t extra_bytes = 0;
    /// Buffers that have their places already.
    std::vector<blackhole::BufferLayout> layouts{};
    /// L1 to keep free before the buffers.
    uint64_t front_bytes = 0;
};

/// These throw ProgramError or std::invalid_argument, with `name` in front.
void validate_buffers(const std::string& name, const std::vector<Buffer>& buffers,
                      uint32_t last_index, const ComputeOptions& compute);
void validate_defines(const std::string& name, const std::map<std::string, std::string>& defines);

/// What a buffer of that size takes.
uint64_t footprint_of(uint64_t bytes);
/// Throws L1BudgetError, with `who` in front, unless so many bytes lie free below the tensors.
void require_free_l1(const std::string& who, uint64_t bytes, Device& device);

/// Where the buffers end, and `extra_bytes` begin. Throws L1BudgetError.
uint32_t end_of_buffers(const ImagePlan& plan, Device& device);

/// One after another, from `address` on.
std::vector<blackhole::BufferLayout> layouts_of(const std::vector<Buffer>& buffers,
                                                uint32_t address);
/// The least that a kernel's code and constants can take on the card.
size_t least_bytes_of(const jit::Binary& binary);

/// Builds the kernels, lays out the buffers and collects each core's arguments.
/// The plans are the parts of one program, on different cores.
std::vector<blackhole::CoreImage> build_images(std::span<const ImagePlan> plans, Device& device);

}  // namespace sunfleck::detail
