// Finds the pages of a tensor, interleaved or sharded, from the words of `accessor_args()`.
#pragma once

#include "api/dataflow/noc_address.h"

/// The words: flags, aligned page bytes and, for a sharded tensor, rank, bank count, the tensor's
/// and a shard's shape in pages, and the banks' coordinates. A flag can move each of those five
/// fields to the common runtime arguments, where they keep their order.
template <uint32_t CTA_OFFSET, uint32_t CRTA_OFFSET = 0>
struct TensorAccessorArgs {
private:
    static constexpr uint32_t kFlags = get_compile_time_arg_val(CTA_OFFSET);

public:
    enum Field : uint32_t { kRank, kBanks, kTensorShape, kShardShape, kCoordinates, kEnd };

    static constexpr bool is_sharded = (kFlags & 1) != 0;
    static constexpr bool is_dram = (kFlags & 2) != 0;

    constexpr TensorAccessorArgs() = default;
    constexpr explicit TensorAccessorArgs(uint32_t common_offset) : common_offset_(common_offset) {}

    static constexpr uint32_t get_aligned_page_size() {
        return get_compile_time_arg_val(CTA_OFFSET + 1);
    }
    static constexpr uint32_t num_compile_time_args() {
        return 2 + (is_sharded ? TensorAccessorArgs().words_before(kEnd, false) : 0);
    }
    static constexpr uint32_t next_compile_time_args_offset() {
        return CTA_OFFSET + num_compile_time_args();
    }
    constexpr uint32_t num_common_runtime_args() const {
        return is_sharded ? words_before(kEnd, true) : 0;
    }
    constexpr uint32_t next_common_runtime_args_offset() const {
        return common_offset_ + num_common_runtime_args();
    }

    constexpr uint32_t word(Field field, uint32_t index = 0) const {
        const uint32_t place = words_before(field, is_common(field)) + index;
        return is_common(field) ? get_common_arg_val<uint32_t>(common_offset_ + place)
                                : get_compile_time_arg_val(CTA_OFFSET + 2 + place);
    }
    constexpr uint32_t bank_count() const { return word(kBanks) & 0x7FFFFFFF; }

private:
    static constexpr bool is_common(uint32_t field) { return (kFlags >> (2 + field) & 1) != 0; }

    constexpr uint32_t words_before(Field field, bool common) const {
        uint32_t words = 0;
        for (uint32_t earlier = 0; earlier < field; ++earlier) {
            if (is_common(earlier) == common) {
                words += earlier <= kBanks         ? 1
                         : earlier == kCoordinates ? (bank_count() + 1) / 2
                                                   : word(kRank);
            }
        }
        return words;
    }

    uint32_t common_offset_ = CRTA_OFFSET;
};

template <class Args>
struct TensorAccessor {
    static constexpr bool is_dram = Args::is_dram;
    static constexpr bool is_sharded = Args::is_sharded;

    FORCE_INLINE TensorAccessor(const Args& args, uint32_t base_address,
                                uint32_t page_bytes = Args::get_aligned_page_size())
        : bank_base_address(base_address), page_size(page_bytes), args_(args) {}

    FORCE_INLINE uint32_t get_aligned_page_size() const {
        return sunfleck::device::round_up(page_size, is_dram ? DRAM_ALIGNMENT : L1_ALIGNMENT);
    }
    FORCE_INLINE uint32_t transfer_bytes() const { return get_aligned_page_size(); }

    FORCE_INLINE uint64_t get_noc_addr(uint32_t id, uint32_t offset = 0,
                                       uint8_t noc = noc_index) const {
        if constexpr (is_sharded) {
            const Place place = place_of(id);
            return get_shard_noc_addr(place.shard, place.page * transfer_bytes() + offset, noc);
        } else {
            return sunfleck::device::interleaved_address<is_dram>(bank_base_address, page_size, id,
                                                                  offset, noc);
        }
    }

    uint64_t get_shard_noc_addr(uint32_t shard, uint32_t offset = 0,
                                uint8_t noc = noc_index) const {
        static_assert(is_sharded, "only a sharded tensor has shards");
        const uint32_t banks = args_.bank_count();
        uint32_t bank = shard % banks;
        uint32_t round = shard / banks;
        if (args_.word(Args::kBanks) != banks) {  // Shards are placed contiguously.
            const uint32_t per_bank = (shard_count() + banks - 1) / banks;
            bank = shard / per_bank;
            round = shard % per_bank;
        }
        const uint32_t xy = args_.word(Args::kCoordinates, bank / 2) >> (bank % 2 * 16);
        const uint32_t x = xy >> 8 & 0xFF;
        const uint32_t address = bank_base_address + round * shard_bytes() + offset;
        return is_dram ? get_noc_addr_from_bank_id<true>(x, address, noc)
                       : ::get_noc_addr(x, xy & 0xFF, address);
    }

    bool is_local_page(uint32_t id, uint8_t noc = noc_index) const {
        return get_noc_addr(id, 0, noc) >> 36 == ::get_noc_addr(0) >> 36;
    }

    uint32_t shard_bytes() const {
        uint32_t bytes = transfer_bytes();
        for (uint32_t axis = 0; axis < args_.word(Args::kRank); ++axis) {
            bytes *= args_.word(Args::kShardShape, axis);
        }
        return bytes;
    }

    uint32_t bank_base_address;
    uint32_t page_size;

private:
    struct Place {
        uint32_t shard = 0;
        uint32_t page = 0;
    };

    uint32_t shards_along(uint32_t axis) const {
        const uint32_t side = args_.word(Args::kShardShape, axis);
        return (args_.word(Args::kTensorShape, axis) + side - 1) / side;
    }

    uint32_t shard_count() const {
        uint32_t count = 1;
        for (uint32_t axis = 0; axis < args_.word(Args::kRank); ++axis) {
            count *= shards_along(axis);
        }
        return count;
    }

    Place place_of(uint32_t id) const {
        Place place;
        uint32_t rest = id;
        uint32_t shard_step = 1;
        uint32_t page_step = 1;
        for (uint32_t axis = args_.word(Args::kRank); axis-- > 0;) {
            const uint32_t extent = args_.word(Args::kTensorShape, axis);
            const uint32_t side = args_.word(Args::kShardShape, axis);
            const uint32_t coordinate = rest % extent;
            rest /= extent;
            place.shard += coordinate / side * shard_step;
            place.page += coordinate % side * page_step;
            shard_step *= shards_along(axis);
            page_step *= side;
        }
        if (rest != 0) {
            sunfleck::device::fail("outside-tensor", {"page {} is outside its sharded tensor", id});
        }
        return place;
    }

    Args args_;
};
