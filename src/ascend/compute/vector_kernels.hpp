// The arithmetic of the vector unit on adjacent elements, compiled for each instruction set.
#pragma once

#include "ascend/chip/instruction.hpp"
#include "ascendc/descriptors.h"
#include "math/isa.hpp"

namespace sunfleck::ascend {

/// An operation for one pair of types. The target may be a source.
struct Variant {
    Type to;
    Type from;  ///< the same as `to` if it reads no tensor
    Arithmetic compute;
    /// For a Cast, a bit for each RoundMode that the card has.
    uint8_t modes = UINT8_MAX;
};

/// No std::span: the instruction sets must share no template.
struct Variants {
    const Variant* first = nullptr;
    size_t count = 0;

    const Variant* begin() const { return first; }
    const Variant* end() const { return first + count; }
    /// Null if there is none.
    const Variant* find(Type to, Type from) const {
        for (const Variant& variant : *this) {
            if (variant.to == to && variant.from == from) {
                return &variant;
            }
        }
        return nullptr;
    }
};

/// Each works on the 256 bytes of one repeat. Bit i of a mask is lane i.
struct RepeatKernels {
    /// The bits beyond the repeat's lanes mean nothing.
    LaneMask (*compare)(const std::byte* a, const std::byte* b, AscendC::CMPMODE mode);
    /// Takes from `other` where a bit is 0.
    void (*select)(std::byte* chosen, const std::byte* other, LaneMask bits) = nullptr;
    /// Gives an element for each `width` lanes, and leaves others in the rest of `results`. Sums
    /// are made pairwise, and rounded at each step. Of extremes, NaN wins. With `saturates`, each
    /// step does.
    void (*reduce)(std::byte* results, const std::byte* values, LaneMask working, int64_t width,
                   AscendC::ReduceType how, bool saturates) = nullptr;
    /// The lanes that hold `wanted` or NaN.
    LaneMask (*find)(const std::byte* values, float wanted) = nullptr;
};

struct VectorKernels {
    /// Empty for an operation that is a Routine.
    Variants (*of_call)(detail::VectorOp op);
    Variants (*of_atomic)(detail::op::SetAtomic::How how);
    /// For half, float or int32, which can only be compared.
    const RepeatKernels& (*of_repeat)(Type type);
    /// In place, on float, half or bfloat16: see Instruction::saturates.
    void (*saturate)(Type type, std::byte* values, int64_t count);
    /// A hash that continues from `seed`. It may differ between instruction sets.
    uint64_t (*digest)(uint64_t seed, const std::byte* data, int64_t bytes);
    /// A memcpy to or from GM, which also has the host fetch what follows there: a kernel's next
    /// tile usually does, and arrives while this one is checked.
    void (*stream)(std::byte* to, const std::byte* from, int64_t bytes, const std::byte* in_gm);
};

SUNFLECK_FOR_EACH_ISA(const VectorKernels& vector_kernels())

inline const VectorKernels& active_vector_kernels() {
    const math::Isa isa = math::active_isa();
    return SUNFLECK_FOR_ISA(isa, vector_kernels)();
}

/// A Cast that exists, rounding to nearest even.
Arithmetic conversion(Type to, Type from);

}  // namespace sunfleck::ascend
