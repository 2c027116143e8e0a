// What a Tensix core's kernels find at each of their 32-bit addresses. Every core has this layout,
// in a window of its own, so an address always means the memory of the core that uses it.
//
//     0x0000'1000  L1, at the card's own addresses. The page before it catches null pointers.
//     0x2000'0000  For each CPU, those constants and globals of the overlays that it has called.
//     0x7000'0000  For each CPU, its kernel's constants and globals.
//     0xFF00'0000  For each CPU, its stack, at a place that differs a little between cores.
//
// An X280 cluster has the last two parts as well, and some of its own: see x280/cluster.hpp.
//
// All else is a hole, and so a store that runs off either end of one of these faults.
#pragma once

#include <array>
#include <map>
#include <optional>

#include "blackhole/chip/core_image.hpp"
#include "jit/metered_library.hpp"
#include "sim/fiber.hpp"
#include "sim/window.hpp"
#include "sunfleck_device/l1_map.h"

namespace sunfleck::blackhole {

class AddressSpace {
public:
    /// The most that one kernel's code, constants and globals may take.
    static constexpr uint32_t kKernelSpan = (32 << 20) + (64 << 10);
    static constexpr uint32_t kOverlaySpan = 2 << 20;
    /// How much of the process's address space a core takes, with kernels of the usual size.
    static constexpr size_t kUsualBytes =
        device::kL1Bytes + kRoles * (sim::Stack::kBytes + (64 << 10));

    /// Throws std::runtime_error if the process has no room for it.
    explicit AddressSpace(unsigned core, uint32_t first_part_end = device::kL1Bytes)
        : window_(device::kZerosAddress, first_part_end),
          first_part_end_(first_part_end),
          core_(core) {}

    const sim::Window& window() const { return window_; }
    std::byte* base() const { return window_.base(); }
    /// Between rounds, before a program that uses much of L1.
    void fill_l1() { window_.fill_first_part(); }

    /// Where the kernel of a CPU sees itself.
    static constexpr uint32_t home_of(unsigned cpu) { return kFirstHome + cpu * kKernelSpan; }
    /// The same for a part of an overlay, which may take kOverlaySpan.
    static constexpr uint32_t home_of(unsigned cpu, unsigned overlay) {
        return kFirstOverlay + (cpu * device::kOverlays + overlay) * kOverlaySpan;
    }
    sim::Stack make_stack(unsigned cpu) const;
    /// Maps the pages that hold these addresses, unless they are mapped by an earlier call.
    void add_part(uint32_t first, uint32_t end);
    void drop_parts() { parts_.clear(); }
    /// Maps room for the data of the CPU's next kernel, in place of its last one's.
    void make_room(unsigned cpu, const jit::MeteredLibrary& kernel);

    /// How many bytes from `address` on are mapped.
    uint32_t room_at(uint32_t address) const;
    /// Whether it is in a stack or among a kernel's globals.
    bool is_private(uint32_t address) const {
        return address >= device::kL1Bytes && room_at(address) != 0;
    }
    /// For an address in a hole. Goes on from "address 0x...", and is safe in a signal handler.
    static const char* explain(uint32_t address);

private:
    static constexpr uint32_t kFirstOverlay = 0x2000'0000;
    static constexpr uint32_t kFirstHome = 0x7000'0000;
    static constexpr uint32_t kFirstStack = 0xFF00'0000;
    static constexpr uint32_t kStackSpan = 2 << 20;

    uint32_t stack_of(unsigned cpu) const;

    struct Data {
        uint32_t first = 0;
        uint32_t end = 0;
        os::Mapping memory;
    };

    sim::Window window_;
    uint32_t first_part_end_;
    unsigned core_;
    std::array<Data, kRoles> data_;
    /// By their ends.
    std::map<uint32_t, Data> parts_;
};

}  // namespace sunfleck::blackhole
