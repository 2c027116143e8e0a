// `matmul` on the software Atlas A2: builds the Block MMAD instance that a Tuning describes,
// through the kernel cache, and runs it. docs/block-mmad.md is the reference.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "sunfleck/ascend.hpp"
#include "sunfleck/matmul.hpp"

namespace sunfleck::ascend {

/// What is left unset gets a default that suits the element type and fits the memories.
struct Tuning {
    using Tile = std::array<std::int64_t, 3>;  ///< M, N, K

    /// "pingpong", "preload", "preload_async", "full_load_a", "split_k", "stream_k" or "sparse".
    std::string policy = "pingpong";
    std::optional<Tile> l1_tile;
    std::optional<Tile> l0_tile;
    std::optional<std::int64_t> cores;
    /// Buffers in L1, for "pingpong" (in L0 too), "preload_async" and "split_k".
    std::optional<std::int64_t> stages;
    /// The band's width in tiles, and the direction.
    std::optional<std::array<std::int64_t, 2>> swizzle;
    std::optional<bool> unit_flag;
    std::optional<bool> shuffle_k;
    /// "zN" or "nZ": B is put in that format beforehand, as weights often are.
    std::optional<std::string> b_format;
};

/// As sunfleck::matmul, but `out` may also be float16 or bfloat16 in place of float32, scales are
/// only for int8, and the vectors have no batch dimensions. Throws std::invalid_argument before it
/// writes anything (DoesNotFit for too large a tile), and ProgramError if there is no compiler.
SUNFLECK_API Report matmul(const ConstArrayView& a, const ConstArrayView& b, const ArrayView& out,
                           const MatmulOptions& options = {}, const Tuning& tuning = {},
                           const Settings& settings = ascend::settings());

}  // namespace sunfleck::ascend
