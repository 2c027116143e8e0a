// The low-level calls that ttnn's kernels make. Each is one CPU's part of a call of api/compute/.
#pragma once

#include "api/compute/common.h"
#include "ckernel_defs.h"

enum class p_dim_stride_target { IGNORE, FACE_ROW_MAJOR };

template <EltwiseBinaryType kType, BroadcastType kDim, MathFidelity kFidelity = MATH_FIDELITY>
ALWI void llk_math_eltwise_binary_init(uint32_t /*a*/, uint32_t /*b*/, uint32_t acc_to_dest = 0) {
    using namespace sunfleck::device;
    static_assert(kType != EltwiseBinaryType::ELWMUL || kFidelity == MATH_FIDELITY,
                  "Sunfleck multiplies at the program's fidelity");
    math_unit().own_init(binary_mode(kType, kDim), acc_to_dest != 0 ? kAddToDst : 0U);
}

template <BroadcastType kDim = BroadcastType::NONE>
ALWI void llk_unpack_AB_init(uint32_t /*a*/, uint32_t /*b*/) {
    using namespace sunfleck::device;
    unpacker().init("llk_unpack_AB_init", {Operation::kAnyOfTwo, static_cast<uint8_t>(kDim)},
                    kMathHasItsOwnInit, {});
}

template <BroadcastType kDim, bool kAddsToDst, EltwiseBinaryReuseDestType kReuse,
          bool kMayBypassSources>
ALWI void llk_unpack_A_init(uint32_t transpose_faces, uint32_t transpose_within_faces,
                            uint32_t /*in*/) {
    using namespace sunfleck::device;
    static_assert(!kAddsToDst && kReuse == EltwiseBinaryReuseDestType::NONE && kMayBypassSources,
                  "Sunfleck models llk_unpack_A_init only as a part of copy_init");
    unpacker().init("llk_unpack_A_init", {Operation::kCopy, static_cast<uint8_t>(kDim)},
                    transpose_flags(transpose_faces != 0, transpose_within_faces != 0), {});
}
template <DataCopyType kFrom, bool kIs32Bit, BroadcastType kDim = BroadcastType::NONE,
          bool kIntegers = false, PackMode kMode = PackMode::Default>
ALWI void llk_math_eltwise_unary_datacopy_init(uint32_t /*in*/) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    sunfleck::device::math_unit().init();
}

/// Each later pack takes `tiles` tiles. The flags say which parts of the card's set-up to skip.
template <PackMode kMode = PackMode::Default, bool kWritesZeros = false, bool... kSkipped>
ALWI void llk_pack_init(uint32_t /*out*/, uint32_t tiles = 1) {
    static_assert(kMode == PackMode::Default && !kWritesZeros,
                  "Sunfleck models llk_pack_init only for plain tiles");
    sunfleck::device::pack_unit().set_width(tiles);
}
template <bool kIs32Bit, bool kAtPage, PackMode kMode>
ALWI void llk_pack(uint32_t dst, uint32_t out, uint32_t page = 0) {
    static_assert(kMode == PackMode::Default, "Sunfleck models llk_pack only for plain tiles");
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    pack_tile<kAtPage>(dst, out, page);
}
template <bool kIs32Bit, bool kAtPage = false, PackMode kMode = PackMode::Default>
ALWI void llk_matmul_pack(uint32_t dst, uint32_t out, uint32_t tiles, uint32_t page = 0) {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
        llk_pack<kIs32Bit, kAtPage, kMode>(dst + tile, out, page + tile);
    }
}

template <PoolType kPool, ReduceDim kDim>
ALWI void llk_unpack_AB_reduce_init(uint32_t /*in*/, uint32_t /*scaler*/) {
    using namespace sunfleck::device;
    unpacker().init("llk_unpack_AB_reduce_init", reduce_mode(kPool, kDim), 0, {});
}
template <PoolType kPool, ReduceDim kDim, bool kIs32Bit, MathFidelity kFidelity>
ALWI void llk_math_reduce_init(uint32_t /*in*/, uint32_t /*scaler*/) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    static_assert(kFidelity == MATH_FIDELITY, "Sunfleck reduces at the program's fidelity");
    sunfleck::device::math_unit().init();
}
template <ReduceDim kDim, PackMode kMode = PackMode::Default>
ALWI void llk_pack_reduce_mask_config(uint32_t /*out*/) {
    using namespace sunfleck::device;
    pack_unit().set_reduction(reduce_mode(PoolType::SUM, kDim).reduction | kMaskOfAnyTile);
}
ALWI void llk_pack_reduce_mask_clear() { sunfleck::device::pack_unit().set_reduction(0); }

// Here only unpack keeps the formats, and each tile's shape comes with its buffer.
template <bool kIs32Bit, p_dim_stride_target = p_dim_stride_target::IGNORE>
ALWI void llk_unpack_reconfig_data_format_srca(uint32_t old, uint32_t cb) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    reconfig_data_format_srca(old, cb);
}
template <bool kIs32Bit>
ALWI void llk_math_reconfig_data_format_srca(uint32_t /*old*/, uint32_t /*cb*/) {
    sunfleck::device::require_width_of_dst<kIs32Bit>();
    sunfleck::device::math_unit().init();
}
ALWI void llk_unpack_reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b) {
    reconfig_data_format(old_a, a, old_b, b);
}
ALWI void llk_math_reconfig_data_format(uint32_t /*old_a*/, uint32_t /*a*/, uint32_t /*old_b*/,
                                        uint32_t /*b*/) {
    sunfleck::device::math_unit().init();
}
/// The card reorders Dst's rows for untilizing. Our packer needs no such order.
ALWI void llk_math_reconfig_remap(bool /*on*/) { sunfleck::device::math_unit().init(); }
