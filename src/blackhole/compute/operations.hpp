// The matrix unit's operations: decoding what unpack delivered, and computing on it.
#pragma once

#include "blackhole/compute/compute_engine.hpp"

namespace sunfleck::blackhole::compute {

/// Any operation but a matmul. Returns how long the card takes over it.
Cycles run_on_one_tile(const SourceBank& bank, math::DstTile dst, math::Precision precision);

/// `upcoming` is as for math::matmul.
void run_matmul(const OwedProduct& product, math::Precision precision,
                std::span<const std::byte* const> upcoming);

}  // namespace sunfleck::blackhole::compute
