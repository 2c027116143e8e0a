// What `Noc` can move bytes from and to. Part of api/dataflow/noc.h.
#pragma once

#include "api/dataflow/noc.h"

struct UnicastEndpoint {
    FORCE_INLINE uint64_t get_noc_unicast_addr(uint32_t x, uint32_t y, uint32_t address,
                                               uint8_t noc) const {
        return get_noc_addr(x, y, address, noc);
    }
};

struct PrecomposedUnicastEndpoint {};

struct MulticastEndpoint {
    FORCE_INLINE uint64_t get_noc_multicast_addr(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                                 uint32_t address, uint8_t noc) const {
        return ::get_noc_multicast_addr(x0, y0, x1, y1, address, noc);
    }
};

enum class AllocatorBankType { L1, DRAM };

template <AllocatorBankType kMemory>
struct AllocatorBank {
    FORCE_INLINE uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t address,
                                                    uint8_t noc) const {
        return ::get_noc_addr_from_bank_id<kMemory == AllocatorBankType::DRAM>(bank, address, noc);
    }
};

namespace sunfleck::device {

// The numbers that go with an end. Each kind makes the address.

struct AtOffset {
    FORCE_INLINE uint64_t in(const tensor_accessor::Page& page, uint8_t /*noc*/) const {
        return page.noc_addr() + offset_bytes;
    }
    uint32_t offset_bytes = 0;
};

struct AtPage {
    FORCE_INLINE uint64_t in(const auto& tensor, uint8_t noc) const {
        return tensor.get_noc_addr(page_id, offset_bytes, noc);
    }
    uint32_t page_id = 0;
    uint32_t offset_bytes = 0;
};

struct AtShard {
    FORCE_INLINE uint64_t in(const auto& view, uint8_t noc) const {
        return view.get_noc_addr(shard_id, offset_bytes, noc);
    }
    uint32_t shard_id = 0;
    uint32_t offset_bytes = 0;
};

struct AtCore {
    FORCE_INLINE uint64_t in(UnicastEndpoint /*any*/, uint8_t noc) const {
        return get_noc_addr(noc_x, noc_y, addr, noc);
    }
    uint32_t noc_x = 0;
    uint32_t noc_y = 0;
    uint32_t addr = 0;
};

struct AtAddress {
    FORCE_INLINE uint64_t in(PrecomposedUnicastEndpoint /*any*/, uint8_t /*noc*/) const {
        return noc_addr;
    }
    uint64_t noc_addr = 0;
};

struct AtBank {
    FORCE_INLINE uint64_t in(const auto& memory, uint8_t noc) const {
        return memory.get_noc_addr_from_bank_id(bank_id, addr, noc);
    }
    uint32_t bank_id = 0;
    uint32_t addr = 0;
};

/// For an end that may be on any tile. As the local end, it gives the address within its tile.
template <class End, class Place>
struct AnywhereTraits {
    using src_args_type = Place;
    using dst_args_type = Place;

    template <Noc::AddressType kType>
    static FORCE_INLINE uint64_t src_addr(const End& end, const Noc& noc, const Place& place) {
        const uint64_t address = place.in(end, noc.get_noc_id());
        return kType == Noc::AddressType::NOC ? address : static_cast<uint32_t>(address);
    }
    template <Noc::AddressType kType>
    static FORCE_INLINE uint64_t dst_addr(const End& end, const Noc& noc, const Place& place) {
        return src_addr<kType>(end, noc, place);
    }
};

/// For an end in this core's L1, which has `source_address()` and `target_address()`.
template <class End>
struct LocalTraits {
    using src_args_type = AtOffset;
    using dst_args_type = AtOffset;
    struct dst_args_mcast_type {
        uint32_t noc_x_start = 0;
        uint32_t noc_y_start = 0;
        uint32_t noc_x_end = 0;
        uint32_t noc_y_end = 0;
        uint32_t offset_bytes = 0;
    };

    template <Noc::AddressType kType>
    static FORCE_INLINE uint32_t src_addr(const End& end, const Noc& /*noc*/,
                                          const AtOffset& place) {
        static_assert(kType == Noc::AddressType::LOCAL_L1, "this source is local: write from it");
        return end.source_address() + place.offset_bytes;
    }
    template <Noc::AddressType kType>
    static FORCE_INLINE uint32_t dst_addr(const End& end, const Noc& /*noc*/,
                                          const AtOffset& place) {
        static_assert(kType == Noc::AddressType::LOCAL_L1, "this target is local: read into it");
        return end.target_address() + place.offset_bytes;
    }
    /// The same address in other cores.
    template <Noc::AddressType kType>
    static FORCE_INLINE uint64_t dst_addr_mcast(const End& end, const Noc& noc,
                                                const dst_args_mcast_type& place) {
        return get_noc_multicast_addr(place.noc_x_start, place.noc_y_start, place.noc_x_end,
                                      place.noc_y_end, end.target_address() + place.offset_bytes,
                                      noc.get_noc_id());
    }
};

}  // namespace sunfleck::device

using DataflowBufferArgs = sunfleck::device::AtOffset;

#define SUNFLECK_END(End, Place) \
    struct noc_traits_t<End> : sunfleck::device::AnywhereTraits<End, sunfleck::device::Place> {}
// clang-format off
template <class Args> SUNFLECK_END(TensorAccessor<Args>, AtPage);
template <class Accessor> SUNFLECK_END(PageView<Accessor>, AtPage);
template <class Accessor> SUNFLECK_END(ShardView<Accessor>, AtShard);
template <AllocatorBankType kMemory> SUNFLECK_END(AllocatorBank<kMemory>, AtBank);
template <> SUNFLECK_END(AbstractTensorAccessorWrapper, AtPage);
template <> SUNFLECK_END(tensor_accessor::Page, AtOffset);
template <> SUNFLECK_END(UnicastEndpoint, AtCore);
template <> SUNFLECK_END(PrecomposedUnicastEndpoint, AtAddress);
// clang-format on
#undef SUNFLECK_END

template <class End>
requires requires(const End& end) { end.source_address(); }
struct noc_traits_t<End> : sunfleck::device::LocalTraits<End> {};

template <>
struct noc_traits_t<MulticastEndpoint> {
    struct dst_args_mcast_type {
        uint32_t noc_x_start = 0;
        uint32_t noc_y_start = 0;
        uint32_t noc_x_end = 0;
        uint32_t noc_y_end = 0;
        uint32_t addr = 0;
    };

    template <Noc::AddressType kType>
    static FORCE_INLINE uint64_t dst_addr_mcast(const MulticastEndpoint& /*any*/, const Noc& noc,
                                                const dst_args_mcast_type& place) {
        return get_noc_multicast_addr(place.noc_x_start, place.noc_y_start, place.noc_x_end,
                                      place.noc_y_end, place.addr, noc.get_noc_id());
    }
};
