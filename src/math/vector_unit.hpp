// What the card's vector unit (the SFPU) computes. It works on Dst, in float32.
#pragma once

#include <array>

#include "math/tile.hpp"
#include "sunfleck_device/compute_vector_table.h"

namespace sunfleck::math {

using device::VectorFunction;

struct VectorCall {
    /// x, y and z. Where there is no tile, the value is `parameter`.
    std::array<DstTile, 3> in;
    /// May be one of the inputs.
    DstTile out;
    /// The bits of a float, or an integer. For kTypecast, the two formats: from << 8 | to.
    uint32_t parameter = 0;
    /// Bit f set: compute face f. The others keep what `out` holds.
    uint8_t faces = 0xF;
    bool integers_in = false;
    bool integers_out = false;
};

void apply(VectorFunction function, const VectorCall& call);

}  // namespace sunfleck::math
