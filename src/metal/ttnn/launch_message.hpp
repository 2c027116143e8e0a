// What ttnn 0.81.1 writes into a core's mailbox before it sets the core's go byte. The layout is
// internal to that release.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace sunfleck::ttnn {

inline constexpr uint32_t kLaunchMessageAddress = 0x70;
inline constexpr uint32_t kGoByteAddress = 1267;
inline constexpr std::byte kGo{0x80};

/// Its CPUs are in the order BRISC, NCRISC, unpack, math, pack. Offsets count from `base[0]`.
struct LaunchMessage {
    static constexpr unsigned kCpus = 5;
    struct Arguments {
        uint16_t own;
        uint16_t common;
    };

    /// These two are by kind of core, of which Tensix is the first.
    std::array<uint32_t, 4> base;
    std::array<uint16_t, 4> semaphores;
    uint16_t buffers;
    uint16_t remote_buffers;
    std::array<Arguments, kCpus> arguments;
    uint16_t mode;
    uint16_t buffers_across_cores;
    std::array<uint32_t, kCpus> code;
    std::array<uint32_t, kCpus> code_bytes;
    /// A bit for each buffer.
    uint64_t buffer_mask;
    uint8_t brisc_noc;
    uint8_t noc_mode;
    uint8_t first_remote_buffer;
    uint8_t exits_ethernet_kernel;
    uint32_t program_number;
    /// A bit for each CPU.
    uint32_t enabled;
};
static_assert(offsetof(LaunchMessage, enabled) == 0x70);

struct BufferRecord {
    uint32_t address;
    uint32_t bytes;
    uint32_t pages;
    uint32_t page_bytes;
};

}  // namespace sunfleck::ttnn
