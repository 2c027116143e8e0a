// The steps that compute calls are made of. Each does its CPU's part and nothing on the other two.
#pragma once

#include "sunfleck_device/common_api.h"
#include "sunfleck_device/compute_calls.h"

#if !defined(COMPILE_FOR_TRISC)
#error \
    "The headers under api/compute/ are for compute kernels: a reader or writer has no tile units."
#endif

namespace sunfleck::device {

ALWI const UnpackCalls& unpacker() { return kHostCalls.compute.unpack; }
ALWI const MathCalls& math_unit() { return kHostCalls.compute.math; }
ALWI const PackCalls& pack_unit() { return kHostCalls.compute.pack; }

ALWI void start_up(uint32_t src_a, uint32_t src_b, uint32_t out, bool only_once = false) {
    UNPACK((unpacker().start_up(src_a, src_b, only_once)));
    MATH((math_unit().init()));
    PACK((pack_unit().start_up(out)));
}

ALWI void select(const char* name, Mode mode, uint32_t flags = 0, BlockShape shape = {}) {
    UNPACK((unpacker().init(name, mode, flags, shape)));
    MATH((math_unit().init()));
}

ALWI void deselect() { UNPACK((unpacker().uninit())); }

ALWI void on_one_tile(const char* name, Mode mode, uint32_t buffer, uint32_t tile, uint32_t dst) {
    UNPACK((unpacker().one_tile(name, mode, buffer, tile)));
    MATH((math_unit().matrix(name, mode, dst)));
}

ALWI void on_two_tiles(const char* name, Mode mode, uint32_t a, uint32_t b, uint32_t a_tile,
                       uint32_t b_tile, uint32_t dst, uint32_t row = 0) {
    UNPACK((unpacker().two_tiles(name, mode, a, a_tile, b, b_tile, row)));
    MATH((math_unit().matrix(name, mode, dst)));
}

constexpr uint32_t transpose_flags(bool faces, bool within_faces) {
    return (faces ? kTransposeFaces : 0U) | (within_faces ? kTransposeWithinFaces : 0U);
}

}  // namespace sunfleck::device
