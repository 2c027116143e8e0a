// The bytes of a card: every core's L1 and the DRAM banks. They cost memory only where touched.
#pragma once

#include <array>

#include "base/os/mapping.hpp"
#include "blackhole/chip/allocator.hpp"
#include "blackhole/chip/grid.hpp"

namespace sunfleck::blackhole {

class Memories {
public:
    static constexpr uint32_t kBankBytes = 4'278'190'080;
    /// Above every L1 address, so that a missing argument or an L1 address is in no DRAM tensor.
    static constexpr uint32_t kFirstDramAddress = device::kL1Stride;
    static constexpr uint32_t kDramAlignment = 64;
    static constexpr uint32_t kL1Alignment = 16;

    /// `first_data_address` is where L1's buffers begin. Throws std::runtime_error if the process
    /// has no room for another card below 2 GiB.
    Memories(Grid grid, uint32_t first_data_address);

    std::byte* l1(unsigned core) const { return l1_views_[core].data(); }
    /// The pointer that kernels have to the same bytes. These are all 2 MiB apart, and so fall into
    /// the same few sets of the TLB; the card's own copies use `l1`, which does not.
    uint32_t l1_pointer(unsigned core) const {
        return reinterpret_cast<uintptr_t>(l1_.data()) + core * device::kL1Stride;
    }
    std::byte* bank(unsigned index) const { return banks_[index].data(); }

    /// Whether `address` is a pointer into some core's L1, or into the gap after one.
    bool is_l1_pointer(uintptr_t address) const {
        return address - reinterpret_cast<uintptr_t>(l1_.data()) < l1_.size();
    }
    /// Shows a core's L1, from kFirstAliased on, at the card's own addresses.
    os::Mapping alias_l1(unsigned core) const;
    static constexpr uint32_t kFirstAliased = 1 << 16;

    /// Frees a DRAM tensor, and the memory that it used.
    void free_dram(uint32_t address);

    Allocator dram_tensors;
    Allocator l1_tensors;

private:
    os::Mapping l1_;
    std::vector<os::Mapping> l1_views_;
    std::array<os::Mapping, device::kDramBanks> banks_;
};

}  // namespace sunfleck::blackhole
