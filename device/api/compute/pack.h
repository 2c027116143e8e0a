// From Dst into a buffer.
#pragma once

#include "sunfleck_device/compute_types.h"

namespace ckernel {

/// Each pack then takes one tile, whose shape is that of its buffer.
ALWI void pack_init(uint32_t /*out*/, uint32_t /*line*/ = 0) {
    PACK((sunfleck::device::pack_unit().set_width(1)));
}

/// Writes the next reserved page, counted from the last push; with `true`, reserved page `page`.
template <bool kAtPage = false, bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_tile(uint32_t dst, uint32_t out, uint32_t page = 0) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    PACK((pack_unit().tile("pack_tile", dst, out, kAtPage ? page : kNotGiven)));
}

template <bool kIs32Bit = DST_ACCUM_MODE>
ALWI void pack_block(uint32_t dst, uint32_t out, uint32_t tiles) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    using namespace sunfleck::device;
    PACK(for (uint32_t tile = 0; tile < tiles;
              ++tile) { pack_unit().tile("pack_block", dst + tile, out, kNotGiven); });
}

/// While on, packing adds to what the page holds.
ALWI void pack_reconfig_l1_acc(uint32_t on) {
    PACK((sunfleck::device::pack_unit().set_accumulating(on != 0)));
}

/// A threshold is the bits of a bfloat16, or of a float16 in a program with float16 buffers.
class ReluConfig {
public:
    constexpr ReluConfig(uint32_t word) : word_(word) {}
    constexpr ReluConfig(ReluType type, uint32_t bits = 0)
        : word_(bits << 16 | static_cast<uint32_t>(type)) {}

    static constexpr ReluConfig from_packed(uint32_t word) { return word; }
    static constexpr ReluConfig none() { return ReluType::NO_RELU; }
    static constexpr ReluConfig zero() { return ReluType::ZERO_RELU; }
    /// Values up to the threshold become 0.
    static constexpr ReluConfig min_threshold(uint32_t bits) {
        return {ReluType::MIN_THRESHOLD_RELU, bits};
    }
    /// Values are kept between 0 and the threshold.
    static constexpr ReluConfig max_threshold(uint32_t bits) {
        return {ReluType::MAX_THRESHOLD_RELU, bits};
    }

    constexpr uint32_t word() const { return word_; }

private:
    uint32_t word_;
};

ALWI void pack_relu_config(ReluConfig config) {
    PACK((sunfleck::device::pack_unit().set_relu(config.word())));
}

// Older spellings.

ALWI void pack_tile_block(uint32_t dst, uint32_t out, uint32_t tiles) {
    pack_block(dst, out, tiles);
}
ALWI void matmul_pack_tile(uint32_t dst, uint32_t out, uint32_t tiles) {
    pack_block(dst, out, tiles);
}
ALWI void llk_pack_reconfig_l1_acc(uint32_t on) { pack_reconfig_l1_acc(on); }
ALWI void llk_pack_relu_config(ReluConfig config) { pack_relu_config(config); }

/// Only a later chip needs this between a reserve and a push.
ALWI void dummy_pack(uint32_t /*out*/) {}

}  // namespace ckernel
