// NoC addresses, and the generators that find a page of an interleaved tensor.
#pragma once

#include "sunfleck_device/common_api.h"

constexpr uint8_t noc_index = NOC_INDEX;
constexpr uint32_t NOC_MAX_BURST_SIZE = sunfleck::device::kPacketBytes;
constexpr uint32_t NOC_UNICAST_WRITE_VC = 1;
constexpr uint32_t NOC_MULTICAST_WRITE_VC = 4;
constexpr uint32_t NUM_DRAM_BANKS = sunfleck::device::kDramBanks;
#ifdef SUNFLECK_L1_BANKS
namespace sunfleck::device {
/// ttnn shuffles the banks. Each is x | y << 6.
inline constexpr uint16_t kL1Banks[] = {SUNFLECK_L1_BANKS};
}  // namespace sunfleck::device
constexpr uint32_t NUM_L1_BANKS = sizeof sunfleck::device::kL1Banks / sizeof(uint16_t);
#else
constexpr uint32_t NUM_L1_BANKS = SUNFLECK_COLUMNS * SUNFLECK_ROWS;
#endif
constexpr uint32_t DRAM_ALIGNMENT = 64;
constexpr uint32_t L1_ALIGNMENT = 16;
constexpr uint32_t MEM_ZEROS_BASE = sunfleck::device::kZerosAddress;
constexpr uint32_t MEM_ZEROS_SIZE = sunfleck::device::kZerosBytes;

namespace sunfleck::device {

/// `my_x` and `my_y`: translated coordinates, which are the same on both NoCs.
struct OwnX {
    FORCE_INLINE uint8_t operator[](uint32_t /*noc*/) const { return tensix_x(this_cpu().column); }
};
struct OwnY {
    FORCE_INLINE uint8_t operator[](uint32_t /*noc*/) const { return tensix_y(this_cpu().row); }
};

constexpr uint64_t noc_address(uint32_t x, uint32_t y, uint32_t address) {
    return uint64_t{y} << 42 | uint64_t{x} << 36 | address;
}

constexpr uint64_t core_address(uint32_t core, uint32_t address) {
    return noc_address(tensix_x(core % SUNFLECK_COLUMNS), tensix_y(core / SUNFLECK_COLUMNS),
                       address);
}

template <bool kDram>
constexpr uint64_t bank_address(uint32_t bank, uint32_t address, uint32_t noc) {
#ifdef SUNFLECK_L1_BANKS
    if constexpr (!kDram) {
        return uint64_t{kL1Banks[bank]} << 36 | address;
    }
#endif
    return kDram ? noc_address(dram_x(bank), dram_y(bank, noc), address)
                 : core_address(bank, address);
}

constexpr uint32_t round_up(uint32_t value, uint32_t step) {
    return (value + step - 1) / step * step;
}

template <bool kDram>
FORCE_INLINE uint64_t interleaved_address(uint32_t base, uint32_t page_bytes, uint32_t page,
                                          uint32_t offset, uint32_t noc) {
    constexpr uint32_t kBanks = kDram ? NUM_DRAM_BANKS : NUM_L1_BANKS;
    const uint32_t stride = round_up(page_bytes, kDram ? DRAM_ALIGNMENT : L1_ALIGNMENT);
    return bank_address<kDram>(page % kBanks, base + page / kBanks * stride + offset, noc);
}

/// What the page calls need from every generator.
template <class T>
concept PageSource = requires(const T& source) {
    source.bank_base_address;
    source.transfer_bytes();
};

}  // namespace sunfleck::device

inline constexpr sunfleck::device::OwnX my_x;
inline constexpr sunfleck::device::OwnY my_y;

FORCE_INLINE uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address,
                                   uint8_t /*noc*/ = noc_index) {
    return sunfleck::device::noc_address(x, y, address);
}
FORCE_INLINE uint64_t get_noc_addr(uint32_t address, uint8_t noc = noc_index) {
    return get_noc_addr(my_x[noc], my_y[noc], address);
}
FORCE_INLINE uint64_t get_noc_multicast_addr(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                             uint32_t address, uint8_t /*noc*/ = noc_index) {
    return uint64_t{y0} << 54 | uint64_t{x0} << 48 | get_noc_addr(x1, y1, address);
}
template <bool DRAM>
FORCE_INLINE uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address,
                                                uint8_t noc = noc_index) {
    return sunfleck::device::bank_address<DRAM>(bank, address, noc);
}
template <sunfleck::device::PageSource Generator>
FORCE_INLINE uint64_t get_noc_addr(uint32_t id, const Generator& generator, uint32_t offset = 0,
                                   uint8_t noc = noc_index) {
    return generator.get_noc_addr(id, offset, noc);
}

// The generators are aggregates that kernels build with designated initialisers, so they can have
// no base class to share this in.
#define SUNFLECK_INTERLEAVED_METHODS(page_bytes)                                                  \
    FORCE_INLINE uint32_t transfer_bytes() const { return (page_bytes); }                         \
    FORCE_INLINE uint64_t get_noc_addr(uint32_t id, uint32_t offset = 0, uint8_t noc = noc_index) \
        const {                                                                                   \
        return sunfleck::device::interleaved_address<DRAM>(bank_base_address, transfer_bytes(),   \
                                                           id, offset, noc);                      \
    }

template <bool DRAM>
struct InterleavedAddrGen {
    uint32_t bank_base_address;
    uint32_t page_size;
    SUNFLECK_INTERLEAVED_METHODS(page_size)
};

template <bool DRAM, uint32_t tile_hw = 1024>
struct InterleavedAddrGenFast {
    uint32_t bank_base_address;
    uint32_t page_size;
    DataFormat data_format;

    FORCE_INLINE uint32_t transfer_bytes() const { return page_size; }
    FORCE_INLINE uint64_t get_noc_addr(uint32_t id, uint32_t offset = 0,
                                       uint8_t noc = noc_index) const {
        return sunfleck::device::interleaved_address<DRAM>(
            bank_base_address, sunfleck::device::tile_bytes(data_format, tile_hw), id, offset, noc);
    }
};

template <bool DRAM>
struct InterleavedPow2AddrGen {
    uint32_t bank_base_address;
    uint32_t log_base_2_of_page_size;
    SUNFLECK_INTERLEAVED_METHODS(1U << log_base_2_of_page_size)
};

template <bool DRAM>
using InterleavedPow2AddrGenFast = InterleavedPow2AddrGen<DRAM>;

#undef SUNFLECK_INTERLEAVED_METHODS
