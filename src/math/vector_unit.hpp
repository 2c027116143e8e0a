// What the card's vector unit (the SFPU) computes. It works on Dst, in float32.
#pragma once

#include <array>

#include "math/tile.hpp"
#include "sunfleck_device/compute_vector_table.h"

namespace sunfleck::math {

using device::VectorFunction;

struct VectorCall {
    /// The first of x, y, z and w. The parameters are those after the last tile.
    std::array<DstTile, 3> in;
    /// May be one of the inputs.
    DstTile out;
    /// The bits of floats, or integers. For kTypecast, the two formats: from << 8 | to.
    std::array<uint32_t, 3> parameters{};
    /// Bit f set: compute face f. The others keep what `out` holds.
    uint8_t faces = 0xF;
    bool integers_in = false;
    bool integers_out = false;
    bool is_signed = false;
    /// Of each of those faces: see device::kStepsOfAFace.
    uint32_t steps = 8;
};

void apply(VectorFunction function, const VectorCall& call);

}  // namespace sunfleck::math
