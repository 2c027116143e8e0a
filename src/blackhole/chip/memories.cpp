#include "blackhole/chip/memories.hpp"

namespace sunfleck::blackhole {

Memories::Memories(Grid grid, uint32_t first_data_address)
    : dram_tensors(kFirstDramAddress, kBankBytes, Allocator::Direction::kUp),
      l1_tensors(first_data_address, device::kL1Bytes, Allocator::Direction::kDown),
      addresses(grid.cores()) {
    for (os::Mapping& bank : banks_) {
        bank = os::Mapping::anonymous(kBankBytes);
        bank.prefer_huge_pages();
    }
}

void Memories::free_dram(uint32_t address) {
    if (const Region* region = dram_tensors.find(address)) {
        for (const os::Mapping& bank : banks_) {
            bank.discard(region->address, region->bank_bytes);
        }
        dram_tensors.free(address);
    }
}

}  // namespace sunfleck::blackhole
