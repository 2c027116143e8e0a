// The calls of the vector unit: one row for each, with all that the core knows about it. The list
// in docs/ascend.md is generated from the rows.
//
// A call that works lane by lane has its arithmetic, and so its types, in vector.simd.cpp. The
// decoder and the datapath handle its masks, repeats and strides. Any other is a Routine.
#pragma once

#include <string>
#include <vector>

#include "ascend/chip/instruction.hpp"
#include "ascendc/descriptors.h"
#include "sunfleck/export.hpp"

namespace sunfleck::ascend {

struct VectorRow {
    detail::VectorOp op;
    const char* names;   ///< for the docs
    const char* result;  ///< likewise
    /// No figure is published, so all are assumed.
    uint32_t cycles_per_repeat;

    /// The tensors that an elementwise call reads, and whether it also reads its target.
    size_t sources = 0;
    bool reads_target = false;

    Routine::Function routine = nullptr;
    uint32_t types = 0;  ///< A routine's: a bit for each Type.

    bool takes(Type type) const { return (types >> static_cast<int>(type) & 1) != 0; }
};

const VectorRow& vector_row(detail::VectorOp op);

/// For the docs: each call's names, result, types and cycles a repeat.
SUNFLECK_API std::vector<std::vector<std::string>> describe_vector_calls();

}  // namespace sunfleck::ascend
