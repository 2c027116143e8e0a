// The calls of the vector unit: one row for each, with all that the core knows about it. The list
// in docs/ascendc-api.md is generated from the rows.
//
// A call that works lane by lane has its arithmetic, and so its types, in vector.simd.cpp. The
// decoder and the datapath handle its masks, repeats and strides. Any other is a Routine.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ascend/chip/instruction.hpp"
#include "ascendc/descriptors.h"

namespace sunfleck::ascend {

/// The cycles of a repeat that meets no conflict in UB's banks, from Huawei's table of rates.
struct RepeatCycles {
    uint32_t narrow;         ///< for elements of up to 16 bits
    uint32_t wide = narrow;  ///< for larger ones

    uint32_t of(Type type) const { return facts(type).bits > 16 ? wide : narrow; }
};

struct VectorRow {
    detail::VectorOp op;
    const char* names;   ///< for the docs
    const char* result;  ///< likewise
    RepeatCycles cycles;

    /// The tensors that it reads lane by lane, and whether it also reads its target.
    size_t sources = 0;
    bool reads_target = false;

    Routine::Function routine = nullptr;
    uint32_t types = 0;  ///< A routine's: a bit for each Type.

    bool takes(Type type) const { return (types >> static_cast<int>(type) & 1) != 0; }
};

const VectorRow& vector_row(detail::VectorOp op);

}  // namespace sunfleck::ascend
