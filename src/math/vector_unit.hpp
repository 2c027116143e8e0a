// What the card's vector unit (the SFPU) computes. It works on Dst, in float32.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "math/tile.hpp"

namespace sunfleck::math {

/// One of the unit's functions of up to three values x, y and z: "exp", "add", "where".
enum class VectorFunction : uint8_t {};

std::optional<VectorFunction> vector_function(std::string_view name);

struct VectorCall {
    /// x, y and z. Where there is no tile, the value is `parameter`.
    std::array<DstTile, 3> in;
    /// May be one of the inputs.
    DstTile out;
    /// The bits of a float, or an integer. For "typecast", the two formats: from << 8 | to.
    uint32_t parameter = 0;
    /// Bit f set: compute face f. The others keep what `out` holds.
    uint8_t faces = 0xF;
    bool integers_in = false;
    bool integers_out = false;
};

void apply(VectorFunction function, const VectorCall& call);

}  // namespace sunfleck::math
