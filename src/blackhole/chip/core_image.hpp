// What one Tensix core is loaded with: built kernels, buffers in L1, and words. Cores that run one
// program have images that differ only in their arguments, but nothing here depends on that.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/format.hpp"
#include "blackhole/chip/topology.hpp"
#include "jit/binary.hpp"
#include "report/rules.hpp"

namespace sunfleck::blackhole {

/// The five CPUs of a core. The reader uses NoC 0 and the writer NoC 1, unless a program swaps
/// them.
enum class Role : uint8_t { kReader, kWriter, kUnpack, kMath, kPack };
constexpr unsigned kRoles = 5;
constexpr std::array<const char*, kRoles> kRoleNames{"reader", "writer", "unpack", "math", "pack"};
/// As reports name them.
constexpr std::array<const char*, kRoles> kRoleTitles{"reader", "writer", "compute (unpack)",
                                                      "compute (math)", "compute (pack)"};
/// What a CPU has for its globals and its stack.
constexpr uint32_t private_bytes_of(Role role) { return role >= Role::kUnpack ? 4096 : 8192; }

struct BufferLayout {
    uint32_t index = 0;
    math::Format format = math::Format::kBfloat16;
    uint32_t address = 0;
    uint32_t page_bytes = 0;
    uint32_t pages = 0;
    math::TileShape tile{};
    /// False if the compute units do not know its format. `format` then means nothing.
    bool has_modelled_format = true;
    /// Whether it lies on a tensor, whose bytes are there before the program starts.
    bool is_on_tensor = false;

    bool operator==(const BufferLayout&) const = default;
};

/// Runtime arguments that the host has written into L1 itself.
struct PlacedArguments {
    uint32_t address = 0;
    uint32_t count = 0;
    uint32_t common_address = 0;
    uint32_t common_count = 0;
};

struct ComputeConfig {
    unsigned fidelity_phases = 4;  ///< 1 for LoFi to 4 for HiFi4.
    bool dst_32bit = false;
    bool dst_full_sync = false;
    bool approximate = false;
    bool bfp8_pack_precise = false;
    uint64_t unpack_to_dst_buffers = 0;  ///< A bit for each buffer in UnpackToDestFp32 mode.
    bool fast_numerics = false;
    bool is_checked = false;
};

struct Change;
struct KernelCode;
/// By role, and by the overlay's number. The host may add parts between rounds.
using Overlays =
    std::array<std::array<std::shared_ptr<const KernelCode>, device::kOverlays>, kRoles>;

struct CoreImage {
    TileId core = 0;
    /// Of the program, for a profile.
    std::string name;
    /// By role; a CPU whose binary has no image stays off.
    std::array<jit::Binary, kRoles> kernels;
    std::vector<BufferLayout> buffers;
    ComputeConfig compute;
    /// For the reader, the writer and compute.
    std::array<std::vector<uint32_t>, 3> arguments;
    std::vector<uint32_t> common_arguments;
    /// Which of those each of the three has: the first, and how many.
    std::array<std::pair<uint32_t, uint32_t>, 3> common_parts{};
    /// By role, in place of all that.
    std::optional<std::array<PlacedArguments, kRoles>> placed_arguments;
    std::vector<uint32_t> semaphores;
    /// Rules that its kernels break by habit and without harm.
    std::vector<report::Rule> excused;
    /// The core from which its kernels count their relative coordinates.
    uint8_t first_column = 0;
    uint8_t first_row = 0;
    /// Null, except under `sunfleck profile --what-if`.
    std::shared_ptr<const Change> change;

    // For a runtime: see device::RuntimeCalls.
    std::shared_ptr<const Overlays> overlays;
    std::vector<std::vector<BufferLayout>> buffer_sets;
    /// Where the part of L1 ends that only the runtime uses, and the checker leaves alone.
    uint32_t runtime_end = device::kFirmwareBytes;
    /// Where the runtime's part after the buffers begins and ends.
    std::pair<uint32_t, uint32_t> runtime_tail{};
};

}  // namespace sunfleck::blackhole
