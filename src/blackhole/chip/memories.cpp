#include "blackhole/chip/memories.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace sunfleck::blackhole {

Memories::Memories(Grid grid, uint32_t first_data_address)
    : dram_tensors(kFirstDramAddress, kBankBytes, Allocator::Direction::kUp),
      l1_tensors(first_data_address, device::kL1Bytes, Allocator::Direction::kDown) {
    const size_t need =
        size_t{kBankBytes} * banks_.size() + grid.cores() * AddressSpace::kUsualBytes;
    if (const size_t left = os::address_space_left(); left < need) {
        throw std::runtime_error(fmt::format(
            "a card needs {:.1f} GiB of address space, and `ulimit -v` leaves {:.1f}. Raise the "
            "limit: only what tensors and kernels touch takes memory",
            std::ceil(need / 0x1p30 * 10) / 10, left / 0x1p30));
    }
    for (unsigned core = 0; core < grid.cores(); ++core) {
        cores_.emplace_back(core);
    }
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
