// `matmul` on the cores of a software Blackhole card. docs/workloads.md is the reference.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "sunfleck/matmul.hpp"
#include "sunfleck/session.hpp"

namespace sunfleck::blackhole {

/// What trades the result's accuracy for card time. The sums are always float32.
struct Precision {
    Fidelity fidelity = Fidelity::kHiFi4;
    /// How `a` and `b` are stored on the card: bfloat16, bfp8_b, bfp4_b or float32. By default
    /// bfloat16 for bfloat16, and otherwise float32.
    std::optional<DType> format{};
};

struct MatmulReport {
    /// Card time: each command from its issue to its event, added up.
    double microseconds = 0;
    /// For "reader", "writer", "unpack", "math" and "pack": the card microseconds in which that CPU
    /// or its unit worked, from the load to the stop, as the mean over the cores that share
    /// the product.
    std::map<std::string, double> busy{};
    /// How long this computer took, from the first submit to the last event.
    double wall_seconds = 0;
};

/// As sunfleck::matmul, but for one product of float32, bfloat16 or float16, with at most a bias.
/// The session must be idle, and its settings apply: so `options.threads` must be 0. Throws
/// std::invalid_argument before it writes anything, and whatever the session's calls throw.
SUNFLECK_API MatmulReport matmul(Session& session, const ConstArrayView& a, const ConstArrayView& b,
                                 const ArrayView& out, const MatmulOptions& options = {},
                                 const Precision& precision = {});

/// A matrix that stays on the card, in one of the formats above.
struct TiledMatrix {
    Tensor tensor;  ///< In DRAM, as tiles, padded with zeros.
    /// Rows and columns, without the padding. Only columns for a vector, whose tensor has the same
    /// values in each of 32 rows.
    Shape shape;
};

/// The shape that `out` must have below. Throws std::invalid_argument if there is no product.
SUNFLECK_API Shape matmul_result(const TiledMatrix& a, const TiledMatrix& b);

/// out = a b + add, where `add` has the shape of `out` or is a vector. `out` is none of the others.
SUNFLECK_API MatmulReport matmul(Session& session, const TiledMatrix& a, const TiledMatrix& b,
                                 const TiledMatrix& out, const std::optional<TiledMatrix>& add = {},
                                 Fidelity fidelity = Fidelity::kHiFi4);

}  // namespace sunfleck::blackhole
