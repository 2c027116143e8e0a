#include "blackhole/chip/memories.hpp"

#include <stdexcept>

namespace sunfleck::blackhole {

using device::kL1Bytes;
using device::kL1Stride;

Memories::Memories(Grid grid, uint32_t first_data_address)
    : dram_tensors(kFirstDramAddress, kBankBytes, Allocator::Direction::kUp),
      l1_tensors(first_data_address, kL1Bytes, Allocator::Direction::kDown),
      l1_(os::Mapping::below_2gib(size_t{grid.cores()} * kL1Stride, kL1Stride)) {
    if (!l1_) {
        throw std::runtime_error(
            "no room for another card: each open Session needs 240 MiB of addresses below 2 GiB. "
            "Close a Session first, or use another process");
    }
    for (unsigned core = 0; core < grid.cores(); ++core) {
        constexpr size_t kSkew = 11 * 4096;
        if (!l1_views_.emplace_back(l1_.alias(size_t{core} * kL1Stride, kL1Bytes + kSkew, 0))) {
            throw std::runtime_error("cannot map the cores' L1 (is vm.max_map_count too low?)");
        }
        l1_.forbid(size_t{core} * kL1Stride + kL1Bytes, kL1Stride - kL1Bytes);
    }
    for (os::Mapping& bank : banks_) {
        bank = os::Mapping::anonymous(kBankBytes);
        bank.prefer_huge_pages();
    }
}

os::Mapping Memories::alias_l1(unsigned core) const {
    return l1_.alias(size_t{core} * kL1Stride + kFirstAliased, kL1Bytes - kFirstAliased,
                     kFirstAliased);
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
