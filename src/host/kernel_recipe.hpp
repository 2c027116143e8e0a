// How one CPU's kernel is compiled: what its source is told about the program and the card.
#pragma once

#include "blackhole/chip/core_image.hpp"
#include "jit/builder.hpp"
#include "sunfleck/launch.hpp"
#include "sunfleck_device/l1_map.h"

namespace sunfleck::detail {

class Device;

struct KernelPlan {
    std::optional<Kernel> kernel;
    std::string opt;
    /// For a mover: its NoC, and whether it runs on RISCV_0.
    uint32_t noc = 0;
    bool on_first_cpu = false;
    /// More for the compiler.
    std::vector<std::string> flags{};
    /// Source that comes before Sunfleck's own, and just before the kernel's.
    std::string first_lines{};
    std::string last_lines{};
    /// Source that follows the kernel's.
    std::string closing_lines{};
    /// See jit::Recipe.
    std::filesystem::path first_header{};
    /// For a float's division or square root. With 0, those are refused.
    unsigned software_float_cycles = 0;
};

/// By the buffers' numbers.
struct BufferFacts {
    BufferFacts() { formats.fill(UINT8_MAX); }

    /// Values of the kernel API's DataFormat.
    std::array<uint8_t, device::kBuffers> formats{};
    std::array<math::TileShape, device::kBuffers> tiles{};
};

jit::Recipe recipe_of(const KernelPlan& plan, blackhole::Role role, const BufferFacts& buffers,
                      const ComputeOptions& compute, const Device& device);

/// Logs those of the compiler's warnings that the session has not seen.
void show_warnings(std::span<const jit::Binary> binaries, const Device& device);

/// Shows their warnings. Throws ProgramError, with `name` in front, if one cannot be built.
std::vector<jit::Binary> build_recipes(const std::string& name,
                                       std::span<const jit::Recipe> recipes, const Device& device);

blackhole::ComputeConfig config_of(const ComputeOptions& compute, const Device& device);

}  // namespace sunfleck::detail
