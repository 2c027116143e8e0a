// The words that describe where a tensor's pages are.
#pragma once

#include "sunfleck_device/common_api.h"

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
    static constexpr bool is_interleaved = !is_sharded;
    /// Only for an interleaved tensor.
    static constexpr bool page_size_is_crta = (kFlags & 128) != 0;
    static constexpr bool tensor_shape_static = is_sharded && (kFlags & (4 | 16)) == 0;
    /// Whether no part of it is among the common arguments.
    static constexpr bool is_static = kFlags < 4;
    static constexpr uint32_t AlignedPageSize =
        page_size_is_crta ? 0 : get_compile_time_arg_val(CTA_OFFSET + 1);

    constexpr TensorAccessorArgs() = default;
    constexpr explicit TensorAccessorArgs(uint32_t common_offset) : common_offset_(common_offset) {}

    static constexpr uint32_t get_aligned_page_size() requires(!page_size_is_crta) {
        return AlignedPageSize;
    }
    uint32_t get_aligned_page_size() const requires page_size_is_crta {
        return get_common_arg_val<uint32_t>(common_offset_);
    }
    static constexpr uint32_t num_compile_time_args() {
        return (page_size_is_crta ? 1 : 2) +
               (is_sharded ? TensorAccessorArgs().words_before(kEnd, false) : 0);
    }
    static constexpr uint32_t next_compile_time_args_offset() {
        return CTA_OFFSET + num_compile_time_args();
    }
    constexpr uint32_t num_common_runtime_args() const {
        return is_sharded ? words_before(kEnd, true) : page_size_is_crta ? 1 : 0;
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

    /// In pages.
    struct Shape {
        constexpr uint32_t operator[](uint32_t axis) const { return args.word(field, axis); }
        constexpr uint32_t size() const { return args.rank(); }
        constexpr uint32_t volume() const {
            uint32_t pages = 1;
            for (uint32_t axis = 0; axis < size(); ++axis) {
                pages *= (*this)[axis];
            }
            return pages;
        }

        const TensorAccessorArgs& args;
        Field field;
    };
    constexpr uint32_t rank() const { return word(kRank); }
    constexpr uint32_t num_banks() const { return bank_count(); }
    constexpr Shape tensor_shape() const { return {*this, kTensorShape}; }
    constexpr Shape shard_shape() const { return {*this, kShardShape}; }
    constexpr uint32_t tensor_volume() const { return tensor_shape().volume(); }
    constexpr uint32_t shard_volume() const { return shard_shape().volume(); }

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

namespace tensor_accessor {

/// Stands for the arguments of an interleaved tensor, which need say no more than this.
template <bool kDram>
struct InterleavedArgs {
    static constexpr bool is_sharded = false;
    static constexpr bool is_interleaved = true;
    static constexpr bool tensor_shape_static = false;
    static constexpr bool is_static = false;
    static constexpr bool is_dram = kDram;
};

template <bool kDram>
constexpr InterleavedArgs<kDram> make_interleaved_dspec() {
    return {};
}

}  // namespace tensor_accessor
