// Finds the pages of a tensor, interleaved or sharded, from the words of `accessor_args()`.
#pragma once

#include "api/dataflow/noc_address.h"
#include "api/tensor/pages.h"
#include "sunfleck_device/binding_tokens.h"

template <class Args>
struct TensorAccessor {
    static constexpr bool is_dram = Args::is_dram;
    static constexpr bool is_sharded = Args::is_sharded;

    using DSpec = Args;

    FORCE_INLINE TensorAccessor(const Args& args, uint32_t base_address, uint32_t page_bytes)
        : bank_base_address(base_address), page_size(page_bytes), args_(args) {}
    FORCE_INLINE TensorAccessor(const Args& args, uint32_t base_address)
        : TensorAccessor(args, base_address, args.get_aligned_page_size()) {}
    template <uint32_t kFirst, uint32_t kAddressOffset>
    FORCE_INLINE TensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
        : TensorAccessor(Args(), get_common_arg_val<uint32_t>(kAddressOffset / 4)) {}
    explicit TensorAccessor(const tensor_accessor::NullTensorBindingToken&)
        : TensorAccessor(Args(), 0, 0) {}

    const Args& dspec() const requires(!Args::is_static) { return args_; }
    static constexpr const Args& dspec() requires Args::is_static { return kStaticArgs; }
    uint32_t get_bank_base_address() const { return bank_base_address; }

    tensor_accessor::Pages<TensorAccessor> pages(uint32_t first = 0, uint32_t end = 0,
                                                 uint8_t noc = noc_index) const {
        if constexpr (is_sharded) {
            end = end != 0 ? end : args_.tensor_volume();
        }
        return {this, first, end, noc};
    }
    /// Those of the shard's pages that lie inside the tensor.
    tensor_accessor::ShardPages<TensorAccessor> shard_pages(uint32_t shard, uint32_t first = 0,
                                                            uint32_t end = 0,
                                                            uint8_t noc = noc_index) const {
        return {this, shard, first, end != 0 ? end : args_.shard_volume(), noc};
    }
    /// The number in the tensor of a shard's page, or tensor_accessor::kPadding.
    uint32_t page_at(uint32_t shard, uint32_t page) const {
        uint32_t id = 0;
        uint32_t step = 1;
        for (uint32_t axis = args_.rank(); axis-- > 0;) {
            const uint32_t side = args_.shard_shape()[axis];
            const uint32_t coordinate = shard % shards_along(axis) * side + page % side;
            if (coordinate >= args_.tensor_shape()[axis]) {
                return tensor_accessor::kPadding;
            }
            id += coordinate * step;
            step *= args_.tensor_shape()[axis];
            shard /= shards_along(axis);
            page /= side;
        }
        return id;
    }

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

    bool is_local_addr(uint64_t address, uint8_t noc = noc_index) const {
        return address >> 36 == ::get_noc_addr(0, noc) >> 36;
    }
    bool is_local_bank(uint32_t x, uint32_t y, uint8_t noc = noc_index) const {
        return x == my_x[noc] && y == my_y[noc];
    }
    bool is_local_page(uint32_t id, uint8_t noc = noc_index) const {
        return is_local_addr(get_noc_addr(id, 0, noc), noc);
    }
    bool is_local_shard(uint32_t shard, uint8_t noc = noc_index) const {
        return is_local_addr(get_shard_noc_addr(shard, 0, noc), noc);
    }

    uint32_t shard_bytes() const { return transfer_bytes() * args_.shard_volume(); }

    uint32_t bank_base_address;
    uint32_t page_size;

private:
    static constexpr Args kStaticArgs{};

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

template <uint32_t kFirst, uint32_t kAddressOffset>
TensorAccessor(tensor_accessor::TensorBindingToken<kFirst, kAddressOffset>)
    -> TensorAccessor<TensorAccessorArgs<kFirst, kAddressOffset / 4 + 1>>;
TensorAccessor(const tensor_accessor::NullTensorBindingToken&)
    ->TensorAccessor<tensor_accessor::InterleavedArgs<false>>;

template <class T>
inline constexpr bool has_get_aligned_page_size_v = requires(const T& tensor) {
    tensor.get_aligned_page_size();
};
