// How kernels' pointers reach L1. Nothing else on the host's side knows this.
//
// Kernels keep L1 addresses in 32 bits and cast them to pointers. So each core's L1 is mapped below
// 2 GiB, kL1Stride apart, and a local address has two forms: the card's number, and the pointer,
// whose low bits are that number. Calls take either. A cast of the card's form faults, and the
// core then borrows the process's lowest addresses until its step ends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/os/mapping.hpp"
#include "sunfleck_device/l1_map.h"

namespace sunfleck::blackhole {

/// The L1s of one card.
class AddressSpace {
public:
    /// Throws std::runtime_error if the process has no room for another card.
    explicit AddressSpace(unsigned cores);

    /// Held while kernels run. The process has one set of lowest addresses, so the systems of
    /// different threads take turns: hold it for milliseconds, not minutes.
    class Turn {
    public:
        Turn();

    private:
        std::lock_guard<std::mutex> lock_;
    };

    /// One core's view.
    class Window {
    public:
        Window(const AddressSpace& space, unsigned core);

        /// What a kernel gets for an address of the card.
        uint32_t pointer_to(uint32_t address) const { return base_ + address; }
        /// The card's form of what a kernel passes as its own address. Quick, and wrong only in
        /// giving an address outside L1 where `shared_address` would not.
        uint32_t own_address(uint32_t local) const {
            return local >= base_ ? local - base_ : local;
        }
        /// The card's form of an address that any core of the card may have made.
        uint64_t shared_address(uint64_t local) const {
            return space_.holds(local) ? local % device::kL1Stride : local;
        }
        /// The card's address that a load or store touches, if it is in this core's L1.
        std::optional<uint32_t> touched_address(uintptr_t pointer, uint64_t bytes) const {
            const uintptr_t address = pointer < device::kL1Bytes ? pointer : pointer - base_;
            return address < device::kL1Bytes && bytes <= device::kL1Bytes - address
                       ? std::optional<uint32_t>(address)
                       : std::nullopt;
        }

        // For a pointer that has faulted. These are safe in a signal handler.

        bool borrowing_helps(uintptr_t pointer) const;
        /// No other core may run until `give_back`. False if the system refuses.
        bool borrow_lowest_addresses();
        void give_back() { borrowed_ = {}; }
        /// Goes on from "address 0x...".
        const char* explain(uintptr_t pointer) const;

    private:
        const AddressSpace& space_;
        const uint32_t base_;
        os::Mapping borrowed_;
    };

    /// The host's way to a core's L1. Kernels' pointers are all kL1Stride apart, and so fall into
    /// the same few sets of the TLB; these do not.
    std::byte* bytes_of(unsigned core) const { return views_[core].data(); }

private:
    uintptr_t base() const { return reinterpret_cast<uintptr_t>(low_.data()); }
    /// Whether it points into some core's L1, or into the gap after one.
    bool holds(uintptr_t pointer) const { return pointer - base() < low_.size(); }

    os::Mapping low_;
    std::vector<os::Mapping> views_;
};

}  // namespace sunfleck::blackhole
