// The bytes of a card: every core's L1 and the DRAM banks. They cost memory only where touched.
#pragma once

#include <array>

#include "base/os/mapping.hpp"
#include "blackhole/chip/address_space.hpp"
#include "blackhole/chip/allocator.hpp"
#include "blackhole/chip/grid.hpp"

namespace sunfleck::blackhole {

class Memories {
public:
    static constexpr uint32_t kBankBytes = 4'278'190'080;
    /// Above every L1 address, so that a missing argument or an L1 address is in no DRAM tensor.
    static constexpr uint32_t kFirstDramAddress = 1 << 21;
    static constexpr uint32_t kDramAlignment = 64;
    static constexpr uint32_t kL1Alignment = 16;

    /// `first_data_address` is where L1's buffers begin. Throws std::runtime_error if the process
    /// has no room for another card.
    Memories(Grid grid, uint32_t first_data_address);

    /// `core` counts from the card's first.
    std::byte* l1(unsigned core) const { return cores_[core].base(); }
    AddressSpace& addresses(unsigned core) { return cores_[core]; }
    std::byte* bank(unsigned index) const { return banks_[index].data(); }

    /// Frees a DRAM tensor, and the memory that it used.
    void free_dram(uint32_t address);

    Allocator dram_tensors;
    Allocator l1_tensors;
    /// False if the host places its tensors without those two, so that nobody knows their bounds.
    bool knows_tensors = true;

private:
    std::vector<AddressSpace> cores_;
    std::array<os::Mapping, device::kDramBanks> banks_;
};

}  // namespace sunfleck::blackhole
