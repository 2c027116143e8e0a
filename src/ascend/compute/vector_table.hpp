// The calls of the vector unit: one row for each, with all that the core knows about it. The
// decoder and the datapath handle masks, repeats and strides, so a row's arithmetic sees only
// adjacent elements. The list in docs/ascend.md is generated from the rows.
#pragma once

#include <string>
#include <vector>

#include "ascend/chip/instruction.hpp"
#include "ascendc/descriptors.h"
#include "sunfleck/export.hpp"

namespace sunfleck::ascend {

struct VectorRow {
    struct Variant {
        Type to;
        Type from;  ///< the same as `to` if it reads no tensor
        Arithmetic compute;
    };
    struct Forms {
        size_t sources;  ///< the tensors that it reads
        std::vector<Variant> variants;
    };
    struct Time {
        uint32_t cycles_per_repeat;
        const char* source;  ///< as in chip/costs.hpp
    };

    detail::VectorOp op;
    const char* name;
    const char* result;  ///< for the docs
    Forms forms;
    Time time;

    /// Null if the call is not modelled for these types.
    Arithmetic arithmetic_for(Type to, Type from) const;
};

const VectorRow& vector_row(detail::VectorOp op);

/// For the docs: each call's name, result, types, cycles a repeat, and their source.
SUNFLECK_API std::vector<std::vector<std::string>> describe_vector_calls();

}  // namespace sunfleck::ascend
